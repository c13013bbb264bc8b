#include "symbolize/dwarf/scopes.h"

#include "base/text.h"
#include "symbolize/dwarf/die.h"
#include "symbolize/elf/demangle.h"

/* References and scopes nest this deep only in a malformed file that has a cycle. */
#define DEPTH_LIMIT 32

/* A name includes its parameters' type names, so in such a file it could double at each level. */
#define NAME_LIMIT (16 * KIB)

/* Before this version GCC numbered all the lambdas of a function in one sequence. */
#define GCC_NUMBERS_BY_SIGNATURE 13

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

void dwarf_scopes_init(struct dwarf_scopes *self, struct arena *arena)
{
    *self = (struct dwarf_scopes){.arena = arena};
}

void dwarf_scopes_deinit(struct dwarf_scopes *self)
{
    vec_foreach (scope, &self->listed)
        vec_deinit(&scope->inner);
    table_deinit(&self->listed);
    table_deinit(&self->names);
}

/*
 * libdw cannot find a DIE's parent, so we descend from the unit instead. This moves `scope` to its
 * child that contains `die`, and returns false if `die` is itself a child of `scope`.
 */
static bool step_towards(struct dwarf_scopes *self, Dwarf_Die *scope, Dwarf_Die *die)
{
    u64 key = die_position(scope);
    struct listed_scope *listed = table_entry(&self->listed, &key);
    Dwarf_Die child;
    for (int end = listed->listed || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child))
        vec_push(&listed->inner, {.position = die_position(&child), .die = child});
    listed->listed = true;

    size_t count = vec_count_up_to(&listed->inner, die_position(die));
    if (!count || listed->inner.items[count - 1].position == die_position(die))
        return false;
    *scope = listed->inner.items[count - 1].die;
    return true;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < DEPTH_LIMIT && (die_follow(&die, DW_AT_abstract_origin) ||
                                        die_follow(&die, DW_AT_specification));)
        i++;
    return die;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/*
 * Finds the function, class or namespace that `die` is declared in. If there is none, returns false
 * and sets `scope` to the unit.
 */
static bool find_scope(struct dwarf_scopes *self, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die at = *die;
    bool has_unit = dwarf_diecu(die, &at, NULL, NULL), found = false;
    *scope = at;
    for (int i = 0; has_unit && i < DEPTH_LIMIT && step_towards(self, &at, die); i++) {
        int tag = dwarf_tag(&at);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || is_class(tag)) {
            *scope = at;
            found = true;
        }
    }
    return found;
}

static const char *scope_name(struct dwarf_scopes *self, Dwarf_Die die, int depth);

/* Writes the type of the parameter `user`. Top-level qualifiers are omitted, as in a symbol. */
static void write_type_of(struct dwarf_scopes *self, struct out *text, Dwarf_Die user, int depth)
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
    bool has_type = die_follow(&type, DW_AT_type);
    for (int i = 0; has_type && i < DEPTH_LIMIT; i++) {
        size_t tag = dwarf_tag(&type);
        const char *suffix = tag < ARRAY_SIZE(suffixes) ? suffixes[tag] : NULL;
        if (!suffix)
            break;
        if (*suffix && (count || *suffix != ' '))
            outer[count++] = suffix;
        has_type = die_follow(&type, DW_AT_type);
    }
    out_text(text, has_type ? scope_name(self, type, depth + 1) : "void");
    while (count)
        out_text(text, outer[--count]);
}

/* Writes "(int, char*)", and says whether the function is a const member. */
static bool write_parameters(struct dwarf_scopes *self, struct out *text, Dwarf_Die function,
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
            is_const |= die_follow(&type, DW_AT_type) && dwarf_peel_type(&type, &type) == 0 &&
                        die_follow(&type, DW_AT_type) && dwarf_tag(&type) == DW_TAG_const_type;
            continue;
        }
        out_text(text, separator);
        write_type_of(self, text, child, depth);
        separator = ", ";
    }
    out_char(text, ')');
    return is_const;
}

/* Writes what kind of unnamed class this is: "lambda(int)" or "unnamed type". */
static void write_kind(struct dwarf_scopes *self, struct out *text, Dwarf_Die *type, int depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *name = die_string(&child, DW_AT_name);
        if (name && text_starts(name, "operator()")) {
            out_text(text, "lambda");
            write_parameters(self, text, child, depth);
            return;
        }
    }
    out_text(text, "unnamed type");
}

static bool numbers_by_signature(Dwarf_Die *die)
{
    Dwarf_Die unit;
    const char *producer =
        dwarf_diecu(die, &unit, NULL, NULL) ? die_string(&unit, DW_AT_producer) : NULL;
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
    return order ? order < 0 : die_position(one) < die_position(other);
}

/*
 * Counts the unnamed classes in `scope` and its blocks that are declared before `type`, and whose
 * kind starts with `kind`.
 */
static size_t count_earlier(struct dwarf_scopes *self, Dwarf_Die *scope, Dwarf_Die *type,
                            const char *kind, int depth)
{
    size_t count = 0;
    struct out other = {0};
    Dwarf_Die child;
    for (int end = depth >= DEPTH_LIMIT || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block) {
            count += count_earlier(self, &child, type, kind, depth + 1);
        } else if (is_class(tag) && !die_string(&child, DW_AT_name) &&
                   is_declared_before(&child, type)) {
            write_kind(self, out_reset(&other), &child, depth);
            count += text_starts(out_string(&other), kind);
        }
    }
    out_deinit(&other);
    return count;
}

/* Writes "{lambda(int)#2}". The number is not in the DWARF, so we count as the compiler would. */
static void write_unnamed(struct dwarf_scopes *self, struct out *text, Dwarf_Die *scope,
                          Dwarf_Die *type, int depth)
{
    struct out written = {0};
    write_kind(self, &written, type, depth);
    const char *kind = out_string(&written);
    bool counts_all = text_starts(kind, "lambda") && !numbers_by_signature(type);
    out_printf(text, "{%s#%zu}", kind,
               1 + count_earlier(self, scope, type, counts_all ? "lambda" : kind, depth));
    out_deinit(&written);
}

/* `die` must be a declaration. */
static void write_qualified(struct dwarf_scopes *self, struct out *text, Dwarf_Die *die, int depth)
{
    Dwarf_Die scope;
    if (find_scope(self, die, &scope))
        out_printf(text, "%s::", scope_name(self, scope, depth + 1));
    const char *name = die_string(die, DW_AT_name);
    if (name)
        respell_as_demangled(text, name);
    else if (dwarf_tag(die) == DW_TAG_namespace)
        out_text(text, "(anonymous namespace)");
    else if (is_class(dwarf_tag(die)))
        write_unnamed(self, text, &scope, die, depth);
    else
        out_char(text, '?');
}

static void write_function_scope(struct dwarf_scopes *self, struct out *text, Dwarf_Die *function,
                                 int depth)
{
    const char *linkage = die_linkage_name(function);
    if (linkage && demangle_as_scope(text, linkage))
        return;
    Dwarf_Die declaration = declaration_of(*function), scope;
    write_qualified(self, text, &declaration, depth);
    bool has_c_linkage =
        dwarf_hasattr(&declaration, DW_AT_external) && !find_scope(self, &declaration, &scope);
    if (!has_c_linkage && write_parameters(self, text, declaration, depth))
        out_text(text, " const");
}

/* Returns the qualified name of a type, namespace or function, as it is spelled before a "::". */
static const char *scope_name(struct dwarf_scopes *self, Dwarf_Die die, int depth)
{
    u64 key = die_position(&die);
    u32 entry = table_find(&self->names, &key);
    if (entry != NO_ID || depth >= DEPTH_LIMIT)
        return entry == NO_ID ? "?" : self->names.items[entry].name;
    entry = table_intern(&self->names, &key);
    self->names.items[entry].name = "?"; /* a placeholder, which ends any cycle */

    struct out text = {0};
    Dwarf_Die declaration = declaration_of(die);
    if (dwarf_tag(&die) == DW_TAG_subprogram)
        write_function_scope(self, &text, &die, depth);
    else
        write_qualified(self, &text, &declaration, depth);
    if (text.size < NAME_LIMIT)
        self->names.items[entry].name = arena_strdup(self->arena, out_string(&text));
    out_deinit(&text);
    return self->names.items[entry].name;
}

const char *dwarf_qualified_name(struct dwarf_scopes *self, Dwarf_Die *function)
{
    struct out text = {0};
    Dwarf_Die declaration = declaration_of(*function), scope;
    if (find_scope(self, &declaration, &scope))
        out_printf(&text, "%s::", scope_name(self, scope, 0));
    respell_as_demangled(&text, die_string(function, DW_AT_name));
    const char *qualified = arena_strdup(self->arena, out_string(&text));
    out_deinit(&text);
    return qualified;
}
