/* `describe man` and `describe bash` write the man page and the completion. The build runs it. */
#include "base/io/file.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/packaging/completion.h"
#include "cli/packaging/man_page.h"

#include <stdio.h>
#include <unistd.h>

void out_of_descriptors(const char *path, int failure)
{
    fprintf(stderr, "describe: %s: %s\n", path, strerror(failure));
    _exit(STATUS_FAILED);
}

void out_of_memory(void)
{
    fputs("describe: out of memory\n", stderr);
    _exit(STATUS_FAILED);
}

int main(int count, char **arguments)
{
    const char *what = count == 2 ? arguments[1] : "";
    if (!text_equal(what, "man") && !text_equal(what, "bash")) {
        fputs("usage: describe man|bash\n", stderr);
        return STATUS_USAGE;
    }
    struct out out;
    out_init_file(&out, STDOUT_FILENO);
    if (text_equal(what, "man"))
        write_man_page(&out);
    else
        write_completion(&out);
    int failure = out_flush(&out);
    out_deinit(&out);
    if (failure)
        fprintf(stderr, "describe: cannot write: %s\n", strerror(failure));
    return failure ? STATUS_FAILED : STATUS_DONE;
}
