#include "symbolize/kernel/kallsyms.h"

#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "base/io/lines.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* No function is this long. The limit keeps the last symbol from covering all higher addresses. */
#define LONGEST_FUNCTION (256 * KIB)
#define TYPICAL_LINE_SIZE 32
#define TYPICAL_SIZE (6 * MIB)
#define SPARE_ROOM (128 * KIB) /* for the read that finds the end */

void kallsyms_destroy(struct kallsyms *kallsyms)
{
    if (!kallsyms)
        return;
    out_deinit(&kallsyms->text);
    symtab_deinit(&kallsyms->core);
    vec_deinit(&kallsyms->modules);
    vec_deinit(&kallsyms->section_ends);
    free(kallsyms);
}

/* A kernel has over 100,000 symbols, so most are told from these by two bytes. */
static bool is_end_marker(const char *name, const char *one, const char *other)
{
    return name[0] == '_' && name[1] == 'e' && (text_equal(name, one) || text_equal(name, other));
}

/* Data symbols and end-of-text markers end the previous symbol, but give no name themselves. */
static bool names_code(char type, const char *name)
{
    return (type == 'T' || type == 't' || type == 'W' || type == 'w') &&
           !is_end_marker(name, "_etext", "_einittext");
}

static char *skip_blanks(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* Returns the first blank, or else the end. This takes a third of the time of strcspn(). */
static char *find_blank(char *text)
{
    char *space = strchrnul(text, ' '), *tab = strchrnul(text, '\t');
    return MIN(space, tab);
}

static bool parse_line(struct kallsyms *kallsyms, char *line)
{
    u64 addr;
    if (!text_hex_field(&line, &addr) || (line[1] != ' ' && line[1] != '\t'))
        return false;
    char type = line[0];
    char *name = skip_blanks(line + 1);
    char *name_end = find_blank(name);
    const char *module = skip_blanks(name_end);
    bool in_module = *module == '[';
    *name_end = '\0';

    kallsyms->restricted = !addr && !kallsyms->core.symbols.count;
    if (!addr || *name == '$' || type == 'A' || type == 'a')
        return true;
    struct symbol symbol = {
        .start = addr,
        .end = add_saturating(addr, LONGEST_FUNCTION),
        .name = names_code(type, name) ? name : NULL,
    };
    if (in_module)
        vec_push(&kallsyms->modules, {.module = module, .symbol = symbol});
    else
        symtab_add(&kallsyms->core, symbol);
    if (!in_module && is_end_marker(name, "_etext", "_edata"))
        vec_push(&kallsyms->section_ends, addr);
    return true;
}

static void parse(struct kallsyms *kallsyms)
{
    struct lines lines = lines_of(&kallsyms->text);
    vec_reserve(&kallsyms->core.symbols, kallsyms->text.size / TYPICAL_LINE_SIZE);
    for (char *line; (line = lines_next(&lines));) {
        if (*line && *line != '#' && !parse_line(kallsyms, line) && !kallsyms->first_bad_line)
            kallsyms->first_bad_line = lines.number;
    }
    symtab_finish(&kallsyms->core);
}

static int read_text(struct kallsyms *kallsyms, int fd)
{
    u64 size = kallsyms->status.st_size; /* /proc gives 0 */
    if (size > KALLSYMS_LIMIT)
        return EFBIG;
    out_room(&kallsyms->text, (size ? size : TYPICAL_SIZE) + SPARE_ROOM);
    return file_read_rest(fd, &kallsyms->text, KALLSYMS_LIMIT);
}

struct kallsyms *kallsyms_read(const char *path, bool may_be_stream, int *failure)
{
    struct kallsyms *kallsyms = NEW(struct kallsyms);
    kallsyms->opened = file_clock_now();
    int fd = may_be_stream ? open(path, O_RDONLY | O_CLOEXEC)
                           : file_open_regular(path, &kallsyms->status);
    *failure = fd < 0 || fstat(fd, &kallsyms->status) != 0 ? errno : read_text(kallsyms, fd);
    if (fd >= 0)
        close(fd);
    if (!*failure)
        parse(kallsyms);
    return kallsyms;
}
