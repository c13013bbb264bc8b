#include "symbolize/dwarf/inlines.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/dwarf/die.h"
#include "symbolize/dwarf/file_table.h"
#include "symbolize/dwarf/folding.h"

/* Only this many rows of a sequence are compared with a function's declaration. */
#define FITTED_ROW_LIMIT 1024

/* How well the function that holds a target agrees with the target's symbol. */
enum match { MATCH_NO_FUNCTION, MATCH_OTHER_NAME, MATCH_SAME_NAME };

/* An address that is being looked up. If its code was folded, several functions claim it. */
struct target {
    u64 elf_vaddr;
    struct address_lookup *lookup;
    struct function_name symbol;
    enum match match; /* of the best function so far, in any unit */
    bool has_frames;

    /* State for the current unit. */
    bool is_in_unit;
    bool has_overlap; /* several of the unit's ranges contain it */
    u32 scope;        /* the innermost scope found so far, or NO_ID */
    bool has_row;
    struct line_row row;
    bool has_rival_rows; /* several sequences of the line table contain it */
    u64 row_distance;    /* if so, how badly `row` fits its function */
};

/* A function, or an inlined instance of one, that holds a target. */
struct scope {
    Dwarf_Die die;
    u32 parent, depth;
    /* For a function only: the symbol of its latest target, and the name to show for that. */
    struct function_name symbol, name;

    /* What the DIE says, which is read when the first frame needs it. */
    bool has_own_name, has_lines;
    struct function_name own_name;
    u32 first_line, call_line;
    const char *call_file;
};

struct file_name {
    const char *in_dwarf;
    const char *full_path;
};

struct walker {
    struct object *object;
    struct naming_options options;
    VEC(struct target) targets; /* by address */
    struct dwarf_names names;
    struct dwarf_folding folding;
    TABLE(struct file_name) files;
    struct cursor line_section;
    struct line_reader lines;
    struct file_table file_table;

    /* State for the current unit. */
    struct dwarf_unit unit;
    VEC(struct target *) unit_targets;
    VEC(struct scope) scopes;
    size_t resolved_count; /* how many of unit_targets need no further search */
    bool searches_nested;  /* look for functions within types and other functions too */
};

/* Iterates over the targets in a DIE's ranges. A zeroed one is before the first. */
struct target_iterator {
    const struct discarded_code *discarded; /* set this if the DIE is a function */
    struct die_range range;
    size_t next_target;
};

static struct target *next_target(struct walker *walker, Dwarf_Die *die, struct target_iterator *at)
{
    while (at->next_target >= walker->targets.count ||
           walker->targets.items[at->next_target].elf_vaddr >= at->range.end) {
        if (at->discarded ? !function_next_range(die, at->discarded, &at->range)
                          : !die_next_range(die, &at->range))
            return NULL;
        at->next_target = vec_count_up_to(&walker->targets, at->range.start - 1);
    }
    return &walker->targets.items[at->next_target++];
}

static bool is_resolved(const struct target *target)
{
    return target->scope != NO_ID && (target->match == MATCH_SAME_NAME || !target->has_overlap);
}

/*
 * Assigns to a function the targets in its ranges, unless an earlier function matches their symbol
 * as well. Returns its new scope, or NO_ID if it got no target.
 */
static u32 claim_for_function(struct walker *walker, Dwarf_Die *die)
{
    u32 scope = NO_ID;
    const char *compared = NULL;
    enum match match = MATCH_SAME_NAME; /* a target without a symbol matches any function */
    struct target_iterator at = {.discarded = &walker->unit.discarded};
    for (struct target *target; (target = next_target(walker, die, &at));) {
        if (!target->is_in_unit || is_resolved(target))
            continue;
        const char *symbol = target->symbol.linkage;
        if (symbol != compared) {
            /* Demangling is worth its cost only if another function competes, or for inline C++. */
            bool needs_demangling = target->has_overlap || target->match || die_linkage_name(die);
            bool same =
                !symbol || (needs_demangling ? dwarf_folding_matches(&walker->folding, die, symbol)
                                             : die_has_symbol_name(die, symbol));
            match = same ? MATCH_SAME_NAME : MATCH_OTHER_NAME;
            compared = symbol;
        }
        if (match > target->match) {
            target->match = match;
            target->scope = scope = walker->scopes.count;
            walker->resolved_count += is_resolved(target);
        }
    }
    if (scope != NO_ID)
        vec_push(&walker->scopes, {.die = *die, .parent = NO_ID});
    return scope;
}

/* Moves the targets that are in `parent` and in the DIE's ranges into a new scope, if any. */
static u32 claim_for_inlined(struct walker *walker, Dwarf_Die *die, u32 parent)
{
    u32 scope = NO_ID;
    struct target_iterator at = {0};
    for (struct target *target; (target = next_target(walker, die, &at));) {
        if (target->is_in_unit && target->scope == parent)
            target->scope = scope = walker->scopes.count;
    }
    if (scope != NO_ID)
        vec_push(&walker->scopes,
                 {.die = *die, .parent = parent, .depth = walker->scopes.items[parent].depth + 1});
    return scope;
}

/* Returns whether to walk a DIE's children, and sets the scope that they are in. */
static bool enter(struct walker *walker, Dwarf_Die *die, u32 *scope)
{
    int tag = dwarf_tag(die);
    switch (tag) {
    case DW_TAG_subprogram:
        *scope = claim_for_function(walker, die);
        return (*scope != NO_ID && walker->options.inlines) || walker->searches_nested;
    case DW_TAG_inlined_subroutine:
        *scope = *scope == NO_ID || !walker->options.inlines
                     ? NO_ID
                     : claim_for_inlined(walker, die, *scope);
        return *scope != NO_ID;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return walker->searches_nested;
    default:
        return tag_is_container(tag);
    }
}

static void walk(struct walker *walker, Dwarf_Die *parent, u32 scope, int depth)
{
    die_foreach_child (die, parent, depth) {
        u32 inner = scope;
        if (enter(walker, &die, &inner))
            walk(walker, &die, inner, depth + 1);
        if (scope == NO_ID && walker->resolved_count >= walker->unit_targets.count)
            return;
    }
}

static const char *full_path_of(struct walker *walker, const char *path)
{
    if (!path)
        return NULL;
    struct file_name *file = table_entry(&walker->files, &path);
    if (!file->full_path) {
        const char *directory = walker->unit.directory;
        bool is_full = path[0] == '/' || !directory || text_starts(path, directory);
        while (!is_full && text_starts(path, "./"))
            path += 2;
        file->full_path = is_full ? arena_strdup(&walker->object->arena, path)
                                  : arena_printf(&walker->object->arena, "%s/%s", directory, path);
    }
    return file->full_path;
}

static const char *file_at_index(struct walker *walker, Dwarf_Word index)
{
    return file_table_path(&walker->file_table, index);
}

static struct scope *function_of(struct walker *walker, const struct target *target)
{
    struct scope *scope = &walker->scopes.items[target->scope];
    while (scope->depth)
        scope = &walker->scopes.items[scope->parent];
    return scope;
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
    const char *declared = is_elsewhere ? dwarf_decl_file(function) : file_at_index(walker, index);
    const char *file = file_at_index(walker, row->file);
    bool same_file = declared && file && text_equal(path_base(declared), path_base(file));
    return same_file ? row->line - line : UINT32_MAX;
}

/* How close the current sequence comes to the declaration of one function. */
struct sequence_fit {
    const struct scope *function;
    u32 distance;
};

/* The first row alone would not do, because a function can begin with inlined code. */
static u32 distance_of_sequence(struct walker *walker, struct scope *function,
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

/*
 * Folded functions each keep a sequence of rows at the same addresses, and DWARF does not say which
 * sequence belongs to which function. So we prefer the sequence that comes closest below the
 * function's declaration. Instances of one template tie on that, and then we prefer the row that is
 * closest below the declaration of the innermost inlined function.
 */
static void take_row_if_closer(struct walker *walker, struct target *target,
                               struct sequence_fit *latest)
{
    const struct line_row *row = line_reader_find(&walker->lines, target->elf_vaddr);
    u64 distance = (u64)distance_of_sequence(walker, function_of(walker, target), latest) << 32 |
                   lines_below(walker, row, &walker->scopes.items[target->scope].die);
    if (distance < target->row_distance) {
        target->row = *row;
        target->row_distance = distance;
    }
}

static void take_row_if_first(struct walker *walker, struct target *target)
{
    target->has_rival_rows = target->has_row && target->scope != NO_ID;
    target->row_distance = UINT64_MAX;
    if (!target->has_row)
        target->row = *line_reader_find(&walker->lines, target->elf_vaddr);
    target->has_row = true;
}

/* Returns whether any target has rival rows, which a second pass must then choose between. */
static bool find_rows(struct walker *walker, bool is_second_pass)
{
    bool has_rivals = false;
    struct line_reader *lines = &walker->lines;
    if (!walker->line_section.left)
        walker->line_section = dwarf_section_cursor(dwarf_cu_getdwarf(walker->unit.handle), "line");
    line_reader_start(lines, walker->line_section, &walker->unit.skeleton);
    while (line_reader_next(lines)) {
        u64 start = lines->rows.items->elf_vaddr, end = vec_last(&lines->rows)->elf_vaddr;
        if (!start_is_live(&walker->unit.discarded, start))
            continue;
        struct sequence_fit latest = {0};
        for (size_t i = vec_count_up_to(&walker->targets, start - 1);
             i < walker->targets.count && walker->targets.items[i].elf_vaddr < end; i++) {
            struct target *target = &walker->targets.items[i];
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

static struct function_name own_name_of(struct walker *walker, struct scope *scope)
{
    if (!scope->has_own_name)
        scope->own_name = dwarf_function_name(&walker->names, &scope->die);
    scope->has_own_name = true;
    return scope->own_name;
}

static void read_lines_of(struct walker *walker, struct scope *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    int first_line;
    scope->has_lines = true;
    if (dwarf_decl_line(&scope->die, &first_line) == 0)
        scope->first_line = first_line;
    if (!scope->depth)
        return;
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line, &attribute), &line) == 0)
        scope->call_line = line;
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_file, &attribute), &file) == 0)
        scope->call_file = full_path_of(walker, file_at_index(walker, file));
}

static void fill_frames(struct walker *walker, const struct target *target,
                        struct function_name name)
{
    struct address_lookup *lookup = target->lookup;
    struct scope *scopes = walker->scopes.items;
    u32 count = target->scope == NO_ID ? 1 : scopes[target->scope].depth + 1;
    struct source_frame *frames = lookup->frames;
    if (count > 1)
        frames = arena_alloc(&walker->object->arena, count * sizeof *frames);
    frames[0] = (struct source_frame){.name = name};
    const char *file = target->has_row ? file_at_index(walker, target->row.file) : NULL;
    if (file) {
        frames[count - 1].file = full_path_of(walker, file);
        frames[count - 1].line = target->row.line;
    }

    for (u32 at = target->scope; at != NO_ID; at = scopes[at].parent) {
        struct scope *scope = &scopes[at];
        struct source_frame *frame = &frames[scope->depth];
        if (!frame->name.shown)
            frame->name = own_name_of(walker, scope);
        if (!walker->options.lines)
            continue;
        if (!scope->has_lines)
            read_lines_of(walker, scope);
        frame->first_line = scope->first_line;
        if (scope->depth) {
            frame[-1].file = scope->call_file;
            frame[-1].line = scope->call_line;
        }
    }

    lookup->frames = frames;
    lookup->frame_count = 1;
    for (u32 i = 1; i < count; i++) {
        if (frames[i].name.shown)
            frames[lookup->frame_count++] = frames[i];
    }
}

/*
 * Returns the name of the real function. That is the target's symbol, unless the symbol belongs to
 * another function that was folded with this one.
 */
static struct function_name name_of(struct walker *walker, const struct target *target)
{
    if (target->scope == NO_ID || !target->symbol.linkage)
        return target->symbol;
    struct scope *function = function_of(walker, target);
    if (function->symbol.linkage != target->symbol.linkage) {
        function->symbol = function->name = target->symbol;
        if (target->match != MATCH_SAME_NAME)
            function->name = dwarf_folding_name(&walker->folding, &function->die, target->symbol,
                                                target->elf_vaddr);
        /* Inlined instances of the function get the same name as this out-of-line copy. */
        dwarf_names_adopt(&walker->names, &function->die, function->name);
    }
    return function->name;
}

static bool holds_target(void *context, u64 start, u64 end)
{
    const struct walker *walker = context;
    size_t first = vec_count_up_to(&walker->targets, start - 1);
    return first < walker->targets.count && walker->targets.items[first].elf_vaddr < end;
}

static void list_unit_targets(struct walker *walker)
{
    walker->unit_targets.count = 0;
    struct target_iterator at = {0};
    for (struct target *target; (target = next_target(walker, &walker->unit.skeleton, &at));) {
        target->has_overlap = target->is_in_unit;
        if (!target->is_in_unit && (!target->has_frames || target->match == MATCH_OTHER_NAME)) {
            target->is_in_unit = true;
            target->has_row = false;
            target->scope = NO_ID;
            vec_push(&walker->unit_targets, target);
        }
    }
}

static void read_unit(struct walker *walker, struct dwarf_units *units)
{
    list_unit_targets(walker);
    file_table_start(&walker->file_table, &walker->unit.skeleton);
    walker->scopes.count = walker->resolved_count = 0;
    Dwarf_Die root;
    if (walker->unit_targets.count && dwarf_units_open_tree(units, &walker->unit, &root)) {
        for (int pass = 0; pass < 2 && walker->resolved_count < walker->unit_targets.count;
             pass++) {
            walker->searches_nested = pass;
            walk(walker, &root, NO_ID, 0);
        }
    }

    /* Frames from an earlier unit are kept unless this unit has a function that matches better. */
    size_t kept = 0;
    vec_foreach (target, &walker->unit_targets) {
        (*target)->is_in_unit = !(*target)->has_frames || (*target)->scope != NO_ID;
        if ((*target)->is_in_unit)
            walker->unit_targets.items[kept++] = *target;
    }
    walker->unit_targets.count = kept;
    if (kept && walker->options.lines && find_rows(walker, false))
        find_rows(walker, true);
    vec_foreach (target,
                 &walker->unit_targets) /* name every function before any inlined instance */
        name_of(walker, *target);
    vec_foreach (target, &walker->unit_targets) {
        fill_frames(walker, *target, name_of(walker, *target));
        (*target)->has_frames = true;
        (*target)->is_in_unit = false;
    }
}

static void list_targets(struct walker *walker, struct address_lookup *lookups, size_t count)
{
    vec_reserve(&walker->targets, count);
    for (struct address_lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        u64 elf_vaddr;
        if (object_dwarf_address(walker->object, lookup->offset, &elf_vaddr))
            vec_push(&walker->targets,
                     {.elf_vaddr = elf_vaddr, .lookup = lookup, .symbol = lookup->frames[0].name});
    }
    vec_sort(&walker->targets, compare_leading_u64, NULL);
}

void add_dwarf_frames(struct object *object, struct naming_options options,
                      struct address_lookup *lookups, size_t count)
{
    struct walker walker = {.object = object, .options = options};
    dwarf_names_init(&walker.names, options.style, &object->arena);
    list_targets(&walker, lookups, count);

    struct dwarf_units units;
    dwarf_units_init(&units, object, options.lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES);
    dwarf_folding_init(&walker.folding, &object->symbols.functions, &walker.names, &units);
    while (dwarf_units_next(&units, holds_target, &walker, &walker.unit))
        read_unit(&walker, &units);
    dwarf_units_deinit(&units);

    dwarf_folding_deinit(&walker.folding);
    dwarf_names_deinit(&walker.names);
    line_reader_deinit(&walker.lines);
    file_table_deinit(&walker.file_table);
    table_deinit(&walker.files);
    vec_deinit(&walker.targets);
    vec_deinit(&walker.unit_targets);
    vec_deinit(&walker.scopes);
}
