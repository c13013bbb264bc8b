#include "symbolize/dwarf_names.h"

#include "base/text.h"

#include <dwarf.h>

/* References and scopes nest this deep only in a file that loops on purpose. */
#define DEPTH_LIMIT 32

/* A DIE is known by its address in memory, which also rises in the order of the file. */
struct named_die {
    u64 die;
    struct function_name name;
};

struct inner_scope {
    u64 position;
    Dwarf_Die die;
};

struct listed_scope {
    u64 die;
    bool listed;
    VEC(struct inner_scope) inner; /* its children */
};

void dwarf_names_deinit(struct dwarf_names *names)
{
    vec_foreach (scope, &names->scopes)
        vec_deinit(&scope->inner);
    table_deinit(&names->scopes);
    table_deinit(&names->functions);
}

static u64 position_of(const Dwarf_Die *die)
{
    return (uintptr_t)die->addr;
}

static bool follow(Dwarf_Die *die, unsigned reference)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
        return false;
    *die = target;
    return true;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* libdw has no way up the tree, so this comes down: to the child of `scope` that holds `die`. */
static bool step_towards(struct dwarf_names *names, Dwarf_Die *scope, Dwarf_Die *die)
{
    u64 key = position_of(scope);
    struct listed_scope *listed = table_entry(&names->scopes, &key);
    Dwarf_Die child;
    for (int end = listed->listed || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child))
        vec_push(&listed->inner, {position_of(&child), child});
    listed->listed = true;

    size_t count = vec_count_up_to(&listed->inner, position_of(die));
    if (!count || listed->inner.items[count - 1].position == position_of(die))
        return false;
    *scope = listed->inner.items[count - 1].die;
    return true;
}

static struct function_name name_at_depth(struct dwarf_names *names, Dwarf_Die die, int depth);

/* The number that its symbol would have is not in the DWARF, so its place tells it from others. */
static const char *describe_unnamed(struct dwarf_names *names, Dwarf_Die *type, bool is_lambda)
{
    int line = 0, column = 0;
    dwarf_decl_line(type, &line);
    dwarf_decl_column(type, &column);
    return arena_printf(names->arena, "{%s@%d:%d}", is_lambda ? "lambda" : "unnamed type", line,
                        column);
}

static void write_scope(struct dwarf_names *names, struct out *text, Dwarf_Die *scope,
                        bool has_call_operator, int depth)
{
    int tag = dwarf_tag(scope);
    const char *name = string_of(scope, DW_AT_name);
    if (tag == DW_TAG_subprogram) {
        name = name_at_depth(names, *scope, depth + 1).shown;
        out_reset(text);
    } else if (tag == DW_TAG_namespace) {
        name = name ? name : "(anonymous namespace)";
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
               tag == DW_TAG_union_type) {
        name = name ? name : describe_unnamed(names, scope, has_call_operator);
    } else {
        return;
    }
    if (name)
        out_printf(text, "%s::", name);
}

static const char *qualify(struct dwarf_names *names, Dwarf_Die die, const char *name, int depth)
{
    for (int i = 0; i < DEPTH_LIMIT &&
                    (follow(&die, DW_AT_abstract_origin) || follow(&die, DW_AT_specification));)
        i++;
    struct out text = {0};
    Dwarf_Die scope;
    bool has_unit = dwarf_diecu(&die, &scope, NULL, NULL);
    for (int i = 0; has_unit && i < DEPTH_LIMIT && step_towards(names, &scope, &die); i++)
        write_scope(names, &text, &scope, text_starts(name, "operator()"), depth);
    out_text(&text, name);
    const char *qualified = arena_strdup(names->arena, out_string(&text));
    out_deinit(&text);
    return qualified;
}

/* A partial unit, which dwz makes, has no language; C has no scopes to find in one anyway. */
static bool may_be_cxx(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C;
    return language < 0 || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static struct function_name read_name(struct dwarf_names *names, Dwarf_Die *die, int depth)
{
    const char *linkage = string_of(die, DW_AT_linkage_name);
    if (!linkage)
        linkage = string_of(die, DW_AT_MIPS_linkage_name);
    const char *plain = linkage ? linkage : string_of(die, DW_AT_name);
    if (!plain || !*plain)
        return (struct function_name){0};

    struct function_name name = {.linkage = arena_strdup(names->arena, plain)};
    if (!linkage && names->style != NAMES_MANGLED && depth < DEPTH_LIMIT && may_be_cxx(die))
        name.shown = qualify(names, *die, plain, depth);
    else
        name.shown = demangle(name.linkage, names->style, names->arena);
    return name;
}

static struct function_name name_at_depth(struct dwarf_names *names, Dwarf_Die die, int depth)
{
    follow(&die, DW_AT_abstract_origin); /* which all instances of a function share */
    u64 key = position_of(&die);
    u32 known = table_find(&names->functions, &key);
    if (known != NO_ID)
        return names->functions.items[known].name;

    u32 entry = table_intern(&names->functions, &key); /* nameless for now, which ends any loop */
    struct function_name name = read_name(names, &die, depth);
    names->functions.items[entry].name = name;
    return name;
}

struct function_name dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die)
{
    return name_at_depth(names, *die, 0);
}

void dwarf_names_adopt(struct dwarf_names *names, Dwarf_Die *die, struct function_name symbol)
{
    Dwarf_Die origin = *die;
    if (!symbol.linkage || !text_starts(symbol.linkage, "_Z") ||
        !follow(&origin, DW_AT_abstract_origin) || string_of(&origin, DW_AT_linkage_name) ||
        string_of(&origin, DW_AT_MIPS_linkage_name))
        return;
    u64 key = position_of(&origin);
    struct named_die *entry = table_entry(&names->functions, &key);
    if (!entry->name.shown)
        entry->name = symbol;
}
