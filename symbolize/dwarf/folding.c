#include "symbolize/dwarf/folding.h"

#include "base/text.h"
#include "symbolize/dwarf/die.h"

struct codeless_function {
    u64 name_hash;
    u64 size; /* of the code that the linker discarded, or 0 if the compiler emitted none */
    u64 unit; /* set only if the compiler emitted none, since it folds only within a unit */
};

void dwarf_folding_init(struct dwarf_folding *folding, const struct symtab *symbols,
                        struct dwarf_names *names, const struct dwarf_units *units)
{
    *folding = (struct dwarf_folding){.symbols = symbols, .names = names, .units = units};
}

void dwarf_folding_deinit(struct dwarf_folding *folding)
{
    table_deinit(&folding->codeless);
}

static bool is_mangled(const char *name)
{
    return text_starts(name, "_Z") || text_starts(name, "_R");
}

/* Compilers add suffixes such as ".cold" and ".isra.0" to symbols, and linkers add "@VERSION". */
static bool is_symbol_of(const char *name, const char *symbol)
{
    return name && text_starts(symbol, name) && strchr(".@", symbol[strlen(name)]);
}

bool die_has_symbol_name(Dwarf_Die *function, const char *symbol)
{
    return is_symbol_of(die_linkage_name(function), symbol) ||
           is_symbol_of(die_string(function, DW_AT_name), symbol);
}

bool die_matches_symbol(struct dwarf_scopes *scopes, Dwarf_Die *function, const char *symbol)
{
    if (die_has_symbol_name(function, symbol))
        return true;
    Dwarf_Die origin = die_origin(function);
    if (!is_mangled(symbol) || !die_string(&origin, DW_AT_name))
        return false;

    /* The variants of a constructor have different linkage names, which demangle alike. */
    struct arena scratch = {0};
    const char *linkage = die_linkage_name(function);
    const char *own =
        linkage ? demangle(linkage, NAMES_SHORT, &scratch) : dwarf_qualified_name(scopes, &origin);
    bool matches = text_equal(own, demangle(symbol, NAMES_SHORT, &scratch));
    arena_deinit(&scratch);
    return matches;
}

static u64 hash_name(const char *name)
{
    return XXH3_64bits(name, strcspn(name, ".@"));
}

static void list_codeless(struct dwarf_folding *folding, Dwarf_Die *parent, u64 unit, int depth)
{
    die_foreach_child (die, parent, depth) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_namespace)
            list_codeless(folding, &die, unit, depth + 1);
        if (tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        const char *linkage = die_linkage_name(&die);
        const char *name = linkage ? linkage : die_string(&die, DW_AT_name);
        Dwarf_Addr start, end;
        if (!name)
            continue;
        if (dwarf_lowpc(&die, &start) != 0)
            table_intern(&folding->codeless,
                         &(struct codeless_function){.name_hash = hash_name(name), .unit = unit});
        else if (start < LOWEST_CODE_ADDRESS && dwarf_highpc(&die, &end) == 0)
            table_intern(
                &folding->codeless,
                &(struct codeless_function){.name_hash = hash_name(name), .size = end - start});
    }
}

static bool is_discarded(void *unused, u64 start, u64 end)
{
    (void)unused, (void)end;
    return start < LOWEST_CODE_ADDRESS;
}

static void list_discarded(struct dwarf_folding *folding)
{
    struct dwarf_units units = *folding->units;
    struct dwarf_unit unit;
    Dwarf_Die root;
    for (units.next = 0; dwarf_units_next(&units, is_discarded, NULL, &unit);) {
        if (dwarf_units_open_tree(&units, &unit, &root))
            list_codeless(folding, &root, die_position(&root), 0);
    }
}

static bool is_listed(const struct dwarf_folding *folding, const struct symbol *symbol, u64 unit)
{
    struct codeless_function by_compiler = {.name_hash = hash_name(symbol->name), .unit = unit};
    struct codeless_function by_linker = {.name_hash = by_compiler.name_hash,
                                          .size = symbol->end - symbol->start};
    return table_find(&folding->codeless, &by_compiler) != NO_ID ||
           table_find(&folding->codeless, &by_linker) != NO_ID;
}

/* A folded function was defined in the source, and so has a DIE. An alias has none. */
static bool has_own_definition(struct dwarf_folding *folding, const struct symbol *symbol,
                               Dwarf_Die *kept)
{
    Dwarf_Die root;
    bool is_versioned_alias = strchr(symbol->name, '@');
    if (is_versioned_alias || !dwarf_diecu(kept, &root, NULL, NULL))
        return false;
    u64 unit = die_position(&root);
    if (folding->listed_unit != unit)
        list_codeless(folding, &root, unit, 0);
    folding->listed_unit = unit;
    if (!folding->has_listed_discarded && !is_listed(folding, symbol, unit)) {
        list_discarded(folding);
        folding->has_listed_discarded = true;
    }
    return is_listed(folding, symbol, unit);
}

static const struct symbol *own_symbol(struct dwarf_folding *folding, Dwarf_Die *function,
                                       struct symbol_range aliases)
{
    for (size_t i = 0; i < aliases.count; i++) {
        const char *name = aliases.items[i].name;
        if (name && die_has_symbol_name(function, name))
            return &aliases.items[i];
    }
    for (size_t i = 0; i < MIN(aliases.count, ALIAS_LIMIT); i++) {
        const char *name = aliases.items[i].name;
        if (name && die_matches_symbol(&folding->names->scopes, function, name))
            return &aliases.items[i];
    }
    return NULL;
}

struct function_name dwarf_folding_name(struct dwarf_folding *folding, Dwarf_Die *function,
                                        struct function_name symbol, u64 elf_vaddr)
{
    const struct symbol *shown = symtab_find(folding->symbols, elf_vaddr);
    if (!shown || shown->name != symbol.linkage)
        return symbol;
    struct symbol_range aliases = symtab_aliases(folding->symbols, shown);
    if (aliases.count < 2 || die_matches_symbol(&folding->names->scopes, function, shown->name))
        return symbol;

    /*
     * Plain aliases are rare outside C, so C++ and Rust symbols at one address are taken as folded.
     */
    const struct symbol *own = own_symbol(folding, function, aliases);
    bool is_folded = is_mangled(shown->name) && (!own || is_mangled(own->name));
    if (!is_folded && !(own && has_own_definition(folding, shown, function)))
        return symbol;

    struct dwarf_names *names = folding->names;
    struct function_name name =
        own ? (struct function_name){.shown = demangle(own->name, names->style, names->arena),
                                     .linkage = own->name}
            : dwarf_function_name(names, function);
    return name.shown ? name : symbol;
}
