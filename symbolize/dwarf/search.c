#include "symbolize/dwarf/search.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/dwarf/die.h"
#include "symbolize/dwarf/file_table.h"
#include "symbolize/dwarf/folding.h"

/* Only this many rows of a sequence are compared with a function's declaration. */
#define FITTED_ROW_LIMIT 1024

struct unit_target {
    struct search_target *target;
    u32 range; /* the number of the unit's first range that contains it */
};

struct walker {
    struct dwarf_search *search;
    struct dwarf_scopes scopes; /* for the names that are compared with symbols */
    struct cursor line_section;
    struct line_reader lines;
    struct file_table file_table;

    /* State for the current unit. */
    struct dwarf_unit *unit;
    VEC(struct unit_target) unit_targets;
    size_t resolved_count; /* how many of unit_targets need no further search */
    bool searches_nested;  /* look for functions within types and other functions too */
};

/* Iterates over the targets in a DIE's ranges. A zeroed one is before the first. */
struct target_iterator {
    const struct discarded_code *discarded; /* set this if the DIE is a function */
    struct die_range range;
    u32 range_count;
    size_t next_target;
};

static struct search_target *next_target(struct walker *walker, Dwarf_Die *die,
                                         struct target_iterator *at)
{
    while (at->next_target >= walker->search->targets.count ||
           walker->search->targets.items[at->next_target].elf_vaddr >= at->range.end) {
        if (at->discarded ? !function_next_range(die, at->discarded, &at->range)
                          : !die_next_range(die, &at->range))
            return NULL;
        at->range_count++;
        at->next_target = vec_count_up_to(&walker->search->targets, at->range.start - 1);
    }
    return &walker->search->targets.items[at->next_target++];
}

static bool is_resolved(const struct search_target *target)
{
    return target->scope && (target->match == MATCH_SAME_NAME || !target->has_overlap);
}

static struct found_scope *add_scope(struct walker *walker, const Dwarf_Die *die,
                                     struct found_scope *parent)
{
    struct found_scope *scope = arena_alloc(&walker->search->arena, sizeof *scope);
    *scope = (struct found_scope){
        .die = *die, .parent = parent, .depth = parent ? parent->depth + 1 : 0};
    return scope;
}

/*
 * Assigns to a function the targets in its ranges, unless an earlier function matches their symbol
 * as well. Returns its new scope, or NULL if it got no target.
 */
static struct found_scope *claim_for_function(struct walker *walker, Dwarf_Die *die)
{
    struct found_scope *scope = NULL;
    const char *compared = NULL;
    enum match match = MATCH_SAME_NAME; /* a target without a symbol matches any function */
    struct target_iterator at = {.discarded = &walker->unit->discarded};
    for (struct search_target *target; (target = next_target(walker, die, &at));) {
        if (!target->is_in_unit || is_resolved(target))
            continue;
        const char *symbol = target->symbol.linkage;
        if (symbol != compared) {
            /* Demangling is worth its cost only if another function competes, or for inline C++. */
            bool needs_demangling = target->has_overlap || target->match || die_linkage_name(die);
            bool same =
                !symbol || (needs_demangling ? die_matches_symbol(&walker->scopes, die, symbol)
                                             : die_has_symbol_name(die, symbol));
            match = same ? MATCH_SAME_NAME : MATCH_OTHER_NAME;
            compared = symbol;
        }
        if (match > target->match) {
            target->match = match;
            target->scope = scope = scope ? scope : add_scope(walker, die, NULL);
            walker->resolved_count += is_resolved(target);
        }
    }
    return scope;
}

/* Moves the targets that are in `parent` and in the DIE's ranges into a new scope, if any. */
static struct found_scope *claim_for_inlined(struct walker *walker, Dwarf_Die *die,
                                             struct found_scope *parent)
{
    struct found_scope *scope = NULL;
    struct target_iterator at = {0};
    for (struct search_target *target; (target = next_target(walker, die, &at));) {
        if (target->is_in_unit && target->scope == parent)
            target->scope = scope = scope ? scope : add_scope(walker, die, parent);
    }
    return scope;
}

/* Returns whether to walk a DIE's children, and sets the scope that they are in. */
static bool enter(struct walker *walker, Dwarf_Die *die, struct found_scope **scope)
{
    int tag = dwarf_tag(die);
    switch (tag) {
    case DW_TAG_subprogram:
        *scope = claim_for_function(walker, die);
        return (*scope && walker->search->options.inlines) || walker->searches_nested;
    case DW_TAG_inlined_subroutine:
        *scope = *scope && walker->search->options.inlines ? claim_for_inlined(walker, die, *scope)
                                                           : NULL;
        return *scope;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return walker->searches_nested;
    default:
        return tag_is_container(tag);
    }
}

static void walk(struct walker *walker, Dwarf_Die *parent, struct found_scope *scope, int depth)
{
    die_foreach_child (die, parent, depth) {
        struct found_scope *inner = scope;
        if (enter(walker, &die, &inner))
            walk(walker, &die, inner, depth + 1);
        if (!scope && walker->resolved_count >= walker->unit_targets.count)
            return;
    }
}

/* How many lines a row lies below the declaration of a function; UINT32_MAX if it does not. */
static u32 lines_below(struct walker *walker, const struct line_row *row, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    int line;
    if (dwarf_decl_line(function, &line) != 0 || row->line < (u32)line ||
        dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0)
        return UINT32_MAX;

    /*
     * With link-time optimization the declaration is in another unit, which has its own file table.
     */
    bool is_elsewhere = attribute.cu != function->cu;
    const char *declared =
        is_elsewhere ? dwarf_decl_file(function) : file_table_path(&walker->file_table, index);
    const char *file = file_table_path(&walker->file_table, row->file);
    bool same_file = declared && file && text_equal(path_base(declared), path_base(file));
    return same_file ? row->line - line : UINT32_MAX;
}

/* How close the current sequence comes to the declaration of one function. */
struct sequence_fit {
    const struct found_scope *function;
    u32 distance;
};

/* The first row alone would not do, because a function can begin with inlined code. */
static u32 distance_of_sequence(struct walker *walker, struct found_scope *function,
                                struct sequence_fit *latest)
{
    if (latest->function == function)
        return latest->distance;
    *latest = (struct sequence_fit){function, UINT32_MAX};
    for (size_t i = 0; i < MIN(walker->lines.rows.count, FITTED_ROW_LIMIT); i++) {
        u32 distance = lines_below(walker, &walker->lines.rows.items[i], &function->die);
        latest->distance = MIN(latest->distance, distance);
    }
    return latest->distance;
}

static void take_row(struct finding *finding, const struct line_row *row)
{
    finding->has_row = true;
    finding->file = row->file;
    finding->line = row->line;
}

/*
 * Folded functions each keep a sequence of rows at the same addresses, and DWARF does not say which
 * sequence belongs to which function. So we prefer the sequence that comes closest below the
 * function's declaration. Instances of one template tie on that, and then we prefer the row that is
 * closest below the declaration of the innermost inlined function.
 */
static void take_row_if_closer(struct walker *walker, struct search_target *target,
                               struct sequence_fit *latest)
{
    const struct line_row *row = line_reader_find(&walker->lines, target->elf_vaddr);
    u64 distance = (u64)distance_of_sequence(walker, function_of_scope(target->scope), latest)
                       << 32 |
                   lines_below(walker, row, &target->scope->die);
    if (distance < target->row_distance) {
        take_row(target->finding, row);
        target->row_distance = distance;
    }
}

static void take_row_if_first(struct walker *walker, struct search_target *target)
{
    target->has_rival_rows = target->finding->has_row && target->scope;
    target->row_distance = UINT64_MAX;
    if (!target->finding->has_row)
        take_row(target->finding, line_reader_find(&walker->lines, target->elf_vaddr));
}

/* Returns whether any target has rival rows, which a second pass must then choose between. */
static bool find_rows(struct walker *walker, bool is_second_pass)
{
    bool has_rivals = false;
    struct line_reader *lines = &walker->lines;
    if (!walker->line_section.left)
        walker->line_section =
            dwarf_section_cursor(dwarf_cu_getdwarf(walker->unit->handle), "line");
    line_reader_start(lines, walker->line_section, &walker->unit->skeleton);
    while (line_reader_next(lines)) {
        u64 start = lines->rows.items->elf_vaddr, end = vec_last(&lines->rows)->elf_vaddr;
        if (!start_is_live(&walker->unit->discarded, start))
            continue;
        struct sequence_fit latest = {0};
        for (size_t i = vec_count_up_to(&walker->search->targets, start - 1);
             i < walker->search->targets.count && walker->search->targets.items[i].elf_vaddr < end;
             i++) {
            struct search_target *target = &walker->search->targets.items[i];
            if (!target->is_in_unit)
                continue;
            if (!is_second_pass)
                take_row_if_first(walker, target);
            else if (target->has_rival_rows)
                take_row_if_closer(walker, target, &latest);
            has_rivals |= target->has_rival_rows;
        }
    }
    return has_rivals;
}

static bool holds_target(void *context, u64 start, u64 end)
{
    const struct walker *walker = context;
    size_t first = vec_count_up_to(&walker->search->targets, start - 1);
    return first < walker->search->targets.count &&
           walker->search->targets.items[first].elf_vaddr < end;
}

static void list_unit_targets(struct walker *walker)
{
    walker->unit_targets.count = 0;
    struct target_iterator at = {0};
    for (struct search_target *target;
         (target = next_target(walker, &walker->unit->skeleton, &at));) {
        target->has_overlap = target->is_in_unit;
        if (!target->is_in_unit && (!target->has_finding || target->match == MATCH_OTHER_NAME)) {
            target->is_in_unit = true;
            target->scope = NULL;
            vec_push(&walker->unit_targets, {target, at.range_count});
        }
    }
}

/* What an earlier unit said stands, unless this unit has a function that matches better. */
static void add_findings(struct walker *walker)
{
    struct dwarf_search *search = walker->search;
    vec_reserve(&search->findings, walker->unit_targets.count); /* the targets point to them */
    vec_foreach (listed, &walker->unit_targets) {
        struct search_target *target = listed->target;
        target->is_in_unit = !target->has_finding || target->scope;
        if (!target->is_in_unit)
            continue;
        vec_push(&search->findings, {.order = (u64)walker->unit->number << 32 | listed->range,
                                     .unit = walker->unit,
                                     .target = target,
                                     .scope = target->scope,
                                     .matches_symbol = target->match == MATCH_SAME_NAME});
        target->finding = vec_last(&search->findings);
        target->has_finding = true;
    }
}

static void search_unit(struct walker *walker)
{
    struct dwarf_search *search = walker->search;
    list_unit_targets(walker);
    walker->resolved_count = 0;
    Dwarf_Die root;
    if (walker->unit_targets.count && dwarf_units_open_tree(&search->units, walker->unit, &root)) {
        for (int pass = 0; pass < 2 && walker->resolved_count < walker->unit_targets.count;
             pass++) {
            walker->searches_nested = pass;
            walk(walker, &root, NULL, 0);
        }
    }

    size_t known = search->findings.count;
    add_findings(walker);
    file_table_start(&walker->file_table, &walker->unit->skeleton);
    if (search->findings.count > known && search->options.lines && find_rows(walker, false))
        find_rows(walker, true);
    vec_foreach (listed, &walker->unit_targets)
        listed->target->is_in_unit = false;
}

static void list_targets(struct dwarf_search *search)
{
    vec_reserve(&search->targets, search->count);
    for (size_t i = 0; i < search->count; i++) {
        struct address_lookup *lookup = &search->lookups[i];
        u64 elf_vaddr;
        if (object_dwarf_address(search->units.object, lookup->offset, &elf_vaddr))
            vec_push(&search->targets,
                     {.elf_vaddr = elf_vaddr, .lookup = lookup, .symbol = lookup->frames[0].name});
    }
    vec_sort(&search->targets, compare_leading_u64, NULL);
}

void dwarf_search_init(struct dwarf_search *search, struct dwarf_units units,
                       struct naming_options options, struct address_lookup *lookups, size_t count)
{
    *search = (struct dwarf_search){
        .units = units, .options = options, .lookups = lookups, .count = count};
}

void dwarf_search_deinit(struct dwarf_search *search)
{
    vec_deinit(&search->findings);
    vec_deinit(&search->targets);
    arena_deinit(&search->arena);
}

void dwarf_search_run(struct dwarf_search *search)
{
    list_targets(search);
    vec_reserve(&search->findings, search->targets.count);
    struct walker walker = {.search = search};
    dwarf_scopes_init(&walker.scopes, &search->arena);
    for (struct dwarf_unit unit; dwarf_units_next(&search->units, holds_target, &walker, &unit);) {
        walker.unit = arena_copy(&search->arena, &unit, sizeof unit);
        search_unit(&walker);
    }
    dwarf_scopes_deinit(&walker.scopes);
    line_reader_deinit(&walker.lines);
    file_table_deinit(&walker.file_table);
    vec_deinit(&walker.unit_targets);
}
