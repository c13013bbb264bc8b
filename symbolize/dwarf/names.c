#include "symbolize/dwarf/names.h"

#include "base/text.h"
#include "symbolize/dwarf/die.h"

struct named_die {
    u64 die;
    struct function_name name;
};

void dwarf_names_init(struct dwarf_names *names, enum demangle_style style, struct arena *arena)
{
    *names = (struct dwarf_names){.style = style, .arena = arena};
    dwarf_scopes_init(&names->scopes, arena);
}

void dwarf_names_deinit(struct dwarf_names *names)
{
    table_deinit(&names->functions);
    dwarf_scopes_deinit(&names->scopes);
}

/*
 * A partial unit, which dwz makes, has no language. Treating it as C++ is harmless, because C has
 * no scopes to add to a name.
 */
static bool may_be_cxx(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C;
    return language < 0 || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static struct function_name read_name(struct dwarf_names *names, Dwarf_Die *die)
{
    const char *linkage = die_linkage_name(die);
    const char *plain = linkage ? linkage : die_string(die, DW_AT_name);
    if (!plain || !*plain)
        return (struct function_name){0};

    struct function_name name = {.linkage = arena_strdup(names->arena, plain)};
    if (!linkage && names->style != NAMES_MANGLED && may_be_cxx(die))
        name.shown = dwarf_qualified_name(&names->scopes, die);
    else
        name.shown = demangle(name.linkage, names->style, names->arena);
    return name;
}

struct function_name dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Die origin = die_origin(die);
    u64 key = die_position(&origin);
    u32 entry = table_find(&names->functions, &key);
    if (entry == NO_ID) {
        entry = table_intern(&names->functions, &key);
        names->functions.items[entry].name = read_name(names, &origin);
    }
    return names->functions.items[entry].name;
}

void dwarf_names_adopt(struct dwarf_names *names, Dwarf_Die *die, struct function_name symbol)
{
    Dwarf_Die origin = *die;
    if (!symbol.linkage || !text_starts(symbol.linkage, "_Z") ||
        !die_follow(&origin, DW_AT_abstract_origin) || die_linkage_name(&origin))
        return;
    u64 key = die_position(&origin);
    struct named_die *entry = table_entry(&names->functions, &key);
    if (!entry->name.shown)
        entry->name = symbol;
}
