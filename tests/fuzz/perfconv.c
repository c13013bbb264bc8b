/* perfconv without its process. This stands in for cli/main.c and cli/terminal/status_line.c. */
#include "base/io/file.h"
#include "base/text.h"
#include "cli/args/arguments.h"
#include "cli/commands/commands.h"
#include "cli/commands/convert.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/status_line.h"
#include "tests/fuzz/fuzz.h"

#include <expat.h>
#include <locale.h>
#include <unistd.h>
#include <wchar.h>

bool status_line_is_possible(void)
{
    return false;
}

size_t status_line_width(void)
{
    return 0;
}

void status_line_draw(const char *text)
{
    check_is_plain_text((struct span){(const u8 *)text, strlen(text)});
}

void status_line_replace(int fd, const char *bytes, size_t size)
{
    (void)fd;
    check_is_plain_text((struct span){(const u8 *)bytes, size});
}

void status_line_abandon(void)
{
}

/* The C library decodes it, so that base/text.c is not its own judge. */
__attribute__((no_sanitize("coverage", "address", "undefined"))) void
check_is_plain_text(struct span text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    for (size_t at = 0, size; at < text.size; at += size) {
        wchar_t code = text.bytes[at];
        size = code < 0x80
                   ? 1
                   : mbrtowc(&code, (const char *)text.bytes + at, text.size - at, &(mbstate_t){0});
        CHECK(size <= 4);
        CHECK(code >= ' ' || code == '\n' || code == '\t');
        CHECK(code < 0x7f || code > 0x9f);
        CHECK((code < 0x202a || code > 0x202e) && (code < 0x2066 || code > 0x2069));
    }
    uselocale(before);
}

static void check_is_xml(struct span text)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    CHECK(XML_Parse(parser, (const char *)text.bytes, (int)text.size, true) == XML_STATUS_OK);
    XML_ParserFree(parser);
}

/* Standard output is a file in memory, which this leaves empty. */
static void check_output(const struct options *options)
{
    struct out bytes = {0};
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    CHECK(file_read_rest(STDOUT_FILENO, &bytes, SIZE_MAX) == 0);
    CHECK(ftruncate(STDOUT_FILENO, 0) == 0 && lseek(STDOUT_FILENO, 0, SEEK_SET) == 0);

    struct span output = {(const u8 *)bytes.bytes, bytes.size};
    if (!options->command->is_binary)
        check_is_plain_text(output);
    if (output.size && (options->command == &commands[COMMAND_FLAMEGRAPH] ||
                        options->exporter.layout.format == FORMAT_SVG))
        check_is_xml(output);
    out_deinit(&bytes);
}

void run_perfconv(const char *line)
{
    /* What a recording names is looked for beneath this folder, and not all over the machine. */
    char *words = mem_printf("perfconv %s -j 1 --symfs root", line);
    VEC(char *) arguments = {0};
    for (char *rest = words; rest;)
        vec_push(&arguments, strsep(&rest, " "));

    struct command_line parsed = {0};
    enum exit_status status;
    CHECK(!parse_arguments(&parsed, (int)arguments.count, arguments.items));
    struct error *error = convert(&parsed.options, &status);
    if (error)
        log_message("%s", error->message);
    check_output(&parsed.options);

    error_destroy(error);
    command_line_deinit(&parsed);
    vec_deinit(&arguments);
    free(words);
}
