#include "symbolize/dwarf_names.h"

#include "base/text.h"

#include <dwarf.h>

/* References and scopes nest this deep only in a file that loops on purpose. */
#define DEPTH_LIMIT 32

/* A name repeats those of its parameters, so in such a file it could also double at each level. */
#define NAME_LIMIT (16 * KIB)

/* Before this version GCC numbered all the lambdas of a function in one sequence. */
#define GCC_NUMBERS_BY_SIGNATURE 13

/* A DIE is known by its address in memory, which also rises in the order of the file. */
struct named_die {
    u64 die;
    struct function_name name;
};

struct named_scope {
    u64 die;
    const char *name;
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
    table_deinit(&names->scope_names);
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

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < DEPTH_LIMIT &&
                    (follow(&die, DW_AT_abstract_origin) || follow(&die, DW_AT_specification));)
        i++;
    return die;
}

static const char *linkage_name_of(Dwarf_Die *die)
{
    const char *name = string_of(die, DW_AT_linkage_name);
    return name ? name : string_of(die, DW_AT_MIPS_linkage_name);
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* The function, class or namespace that `die` is declared in. If false, `scope` is its unit. */
static bool find_scope(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die at = *die;
    bool has_unit = dwarf_diecu(die, &at, NULL, NULL), found = false;
    *scope = at;
    for (int i = 0; has_unit && i < DEPTH_LIMIT && step_towards(names, &at, die); i++) {
        int tag = dwarf_tag(&at);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || is_class(tag)) {
            *scope = at;
            found = true;
        }
    }
    return found;
}

static const char *scope_name(struct dwarf_names *names, Dwarf_Die die, int depth);

/* Writes the type of `user`, a parameter, without its own qualifiers, as a symbol has none. */
static void write_type_of(struct dwarf_names *names, struct out *text, Dwarf_Die user, int depth)
{
    static const char *const suffixes[] = {
        [DW_TAG_pointer_type] = "*",
        [DW_TAG_reference_type] = "&",
        [DW_TAG_rvalue_reference_type] = "&&",
        [DW_TAG_const_type] = " const",
        [DW_TAG_volatile_type] = " volatile",
        [DW_TAG_restrict_type] = " restrict",
        [DW_TAG_typedef] = "",
    };
    const char *outer[DEPTH_LIMIT];
    size_t count = 0;
    Dwarf_Die type = declaration_of(user);
    bool has_type = follow(&type, DW_AT_type);
    for (int i = 0; has_type && i < DEPTH_LIMIT; i++) {
        size_t tag = dwarf_tag(&type);
        const char *suffix = tag < ARRAY_SIZE(suffixes) ? suffixes[tag] : NULL;
        if (!suffix)
            break;
        if (*suffix && (count || *suffix != ' '))
            outer[count++] = suffix;
        has_type = follow(&type, DW_AT_type);
    }
    out_text(text, has_type ? scope_name(names, type, depth + 1) : "void");
    while (count)
        out_text(text, outer[--count]);
}

/* Writes "(int, char*)", and says whether the function is a const member. */
static bool write_parameters(struct dwarf_names *names, struct out *text, Dwarf_Die function,
                             int depth)
{
    const char *separator = "";
    bool is_const = false;
    Dwarf_Die child;
    out_char(text, '(');
    for (int end = dwarf_child(&function, &child); !end && text->size < NAME_LIMIT;
         end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        if (dwarf_hasattr_integrate(&child, DW_AT_artificial)) { /* `this` */
            Dwarf_Die type = child;
            is_const |= follow(&type, DW_AT_type) && dwarf_peel_type(&type, &type) == 0 &&
                        follow(&type, DW_AT_type) && dwarf_tag(&type) == DW_TAG_const_type;
            continue;
        }
        out_text(text, separator);
        write_type_of(names, text, child, depth);
        separator = ", ";
    }
    out_char(text, ')');
    return is_const;
}

/* Of a class without a name: "lambda(int)" or "unnamed type". */
static void write_kind(struct dwarf_names *names, struct out *text, Dwarf_Die *type, int depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *name = string_of(&child, DW_AT_name);
        if (name && text_starts(name, "operator()")) {
            out_text(text, "lambda");
            write_parameters(names, text, child, depth);
            return;
        }
    }
    out_text(text, "unnamed type");
}

static bool numbers_by_signature(Dwarf_Die *die)
{
    Dwarf_Die unit;
    const char *producer =
        dwarf_diecu(die, &unit, NULL, NULL) ? string_of(&unit, DW_AT_producer) : NULL;
    const char *version =
        producer && text_starts(producer, "GNU ") ? strchr(producer + strlen("GNU "), ' ') : NULL;
    return !version || strtol(version, NULL, 10) >= GCC_NUMBERS_BY_SIGNATURE;
}

static bool is_declared_before(Dwarf_Die *one, Dwarf_Die *other)
{
    int lines[2] = {0}, columns[2] = {0};
    dwarf_decl_line(one, &lines[0]);
    dwarf_decl_line(other, &lines[1]);
    dwarf_decl_column(one, &columns[0]);
    dwarf_decl_column(other, &columns[1]);
    int order =
        lines[0] != lines[1] ? COMPARE(lines[0], lines[1]) : COMPARE(columns[0], columns[1]);
    return order ? order < 0 : position_of(one) < position_of(other);
}

/* The unnamed classes in `scope` and its blocks that precede `type`, and whose kind starts so. */
static size_t count_earlier(struct dwarf_names *names, Dwarf_Die *scope, Dwarf_Die *type,
                            const char *kind, int depth)
{
    size_t count = 0;
    struct out other = {0};
    Dwarf_Die child;
    for (int end = depth >= DEPTH_LIMIT || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block) {
            count += count_earlier(names, &child, type, kind, depth + 1);
        } else if (is_class(tag) && !string_of(&child, DW_AT_name) &&
                   is_declared_before(&child, type)) {
            write_kind(names, out_reset(&other), &child, depth);
            count += text_starts(out_string(&other), kind);
        }
    }
    out_deinit(&other);
    return count;
}

/* "{lambda(int)#2}". The number is not in the DWARF, so it is counted as the compiler would. */
static void write_unnamed(struct dwarf_names *names, struct out *text, Dwarf_Die *scope,
                          Dwarf_Die *type, int depth)
{
    struct out written = {0};
    write_kind(names, &written, type, depth);
    const char *kind = out_string(&written);
    bool counts_all = text_starts(kind, "lambda") && !numbers_by_signature(type);
    out_printf(text, "{%s#%zu}", kind,
               1 + count_earlier(names, scope, type, counts_all ? "lambda" : kind, depth));
    out_deinit(&written);
}

/* `die` must be a declaration. */
static void write_qualified(struct dwarf_names *names, struct out *text, Dwarf_Die *die, int depth)
{
    Dwarf_Die scope;
    if (find_scope(names, die, &scope))
        out_printf(text, "%s::", scope_name(names, scope, depth + 1));
    const char *name = string_of(die, DW_AT_name);
    if (name)
        respell_as_demangled(text, name);
    else if (dwarf_tag(die) == DW_TAG_namespace)
        out_text(text, "(anonymous namespace)");
    else if (is_class(dwarf_tag(die)))
        write_unnamed(names, text, &scope, die, depth);
    else
        out_char(text, '?');
}

static void write_function_scope(struct dwarf_names *names, struct out *text, Dwarf_Die *function,
                                 int depth)
{
    const char *linkage = linkage_name_of(function);
    if (linkage && demangle_as_scope(text, linkage))
        return;
    Dwarf_Die declaration = declaration_of(*function), scope;
    write_qualified(names, text, &declaration, depth);
    bool has_c_linkage =
        dwarf_hasattr(&declaration, DW_AT_external) && !find_scope(names, &declaration, &scope);
    if (!has_c_linkage && write_parameters(names, text, declaration, depth))
        out_text(text, " const");
}

/* Of a type, a namespace, or a function as it stands before what is local to it. */
static const char *scope_name(struct dwarf_names *names, Dwarf_Die die, int depth)
{
    u64 key = position_of(&die);
    u32 entry = table_find(&names->scope_names, &key);
    if (entry != NO_ID || depth >= DEPTH_LIMIT)
        return entry == NO_ID ? "?" : names->scope_names.items[entry].name;
    entry = table_intern(&names->scope_names, &key);
    names->scope_names.items[entry].name = "?"; /* for now, which ends any loop */

    struct out text = {0};
    Dwarf_Die declaration = declaration_of(die);
    if (dwarf_tag(&die) == DW_TAG_subprogram)
        write_function_scope(names, &text, &die, depth);
    else
        write_qualified(names, &text, &declaration, depth);
    if (text.size < NAME_LIMIT)
        names->scope_names.items[entry].name = arena_strdup(names->arena, out_string(&text));
    out_deinit(&text);
    return names->scope_names.items[entry].name;
}

static const char *qualify(struct dwarf_names *names, Dwarf_Die *function)
{
    struct out text = {0};
    Dwarf_Die declaration = declaration_of(*function), scope;
    if (find_scope(names, &declaration, &scope))
        out_printf(&text, "%s::", scope_name(names, scope, 0));
    respell_as_demangled(&text, string_of(function, DW_AT_name));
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

static struct function_name read_name(struct dwarf_names *names, Dwarf_Die *die)
{
    const char *linkage = linkage_name_of(die);
    const char *plain = linkage ? linkage : string_of(die, DW_AT_name);
    if (!plain || !*plain)
        return (struct function_name){0};

    struct function_name name = {.linkage = arena_strdup(names->arena, plain)};
    if (!linkage && names->style != NAMES_MANGLED && may_be_cxx(die))
        name.shown = qualify(names, die);
    else
        name.shown = demangle(name.linkage, names->style, names->arena);
    return name;
}

struct function_name dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    follow(&origin, DW_AT_abstract_origin); /* which all instances of a function share */
    u64 key = position_of(&origin);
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
        !follow(&origin, DW_AT_abstract_origin) || linkage_name_of(&origin))
        return;
    u64 key = position_of(&origin);
    struct named_die *entry = table_entry(&names->functions, &key);
    if (!entry->name.shown)
        entry->name = symbol;
}
