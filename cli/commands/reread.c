#include "cli/commands/reread.h"

#include "base/io/file.h"
#include "cli/commands/commands.h"
#include "cli/terminal/messages.h"

#define READING_LIMIT 3

static bool has_stream(const text_list *paths)
{
    vec_foreach (path, paths) {
        if (path_is_stream(*path))
            return true;
    }
    return false;
}

void reread_allow(struct request *request, unsigned reading)
{
    const char *kallsyms = request->load.symbols.kallsyms;
    request->load.may_read_again = reading + 1 < READING_LIMIT && !request->command->streams &&
                                   !has_stream(&request->inputs) && !has_stream(&request->bases) &&
                                   !(kallsyms && path_is_stream(kallsyms));
}

bool reread_is_needed(const struct request *request, const struct error *error)
{
    bool is_needed = error && error->kind == ERROR_CHANGED;
    if (is_needed && !request->quiet)
        log_message("%s; starting again", error->message);
    return is_needed;
}
