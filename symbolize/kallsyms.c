#include "symbolize/kallsyms.h"

#include "base/text.h"

/* No function is this long. It keeps the last symbol from claiming all that lies above it. */
#define LONGEST_FUNCTION (256 * KIB)
#define TYPICAL_LINE_SIZE 32

void kallsyms_deinit(struct kallsyms *kallsyms)
{
    out_deinit(&kallsyms->text);
    symtab_deinit(&kallsyms->core);
    vec_deinit(&kallsyms->modules);
    vec_deinit(&kallsyms->section_ends);
}

/* Data, and the marks at the end of code, end the symbol before them and name nothing. */
static bool names_code(char type, const char *name)
{
    return strchr("TtWw", type) && !text_equal(name, "_etext") && !text_equal(name, "_einittext");
}

static bool parse_line(struct kallsyms *kallsyms, char *line)
{
    u64 addr;
    if (!text_hex_field(&line, &addr) || (line[1] != ' ' && line[1] != '\t'))
        return false;
    char type = line[0];
    char *name = line + 1 + strspn(line + 1, " \t");
    char *name_end = name + strcspn(name, " \t");
    const char *module = name_end + strspn(name_end, " \t");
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
        vec_push(&kallsyms->modules, {module, symbol});
    else
        symtab_add(&kallsyms->core, symbol);
    if (!in_module && (text_equal(name, "_etext") || text_equal(name, "_edata")))
        vec_push(&kallsyms->section_ends, addr);
    return true;
}

void kallsyms_parse(struct kallsyms *kallsyms)
{
    text_decode_utf16(&kallsyms->text);
    char *end = out_room(&kallsyms->text, 1), *rest = kallsyms->text.bytes;
    vec_reserve(&kallsyms->core.symbols, kallsyms->text.size / TYPICAL_LINE_SIZE);
    size_t number = 1;
    for (char *line; (line = text_next_line(&rest, end)); number++) {
        if (*line && *line != '#' && !parse_line(kallsyms, line) && !kallsyms->first_bad_line)
            kallsyms->first_bad_line = number;
    }
    symtab_finish(&kallsyms->core);
}
