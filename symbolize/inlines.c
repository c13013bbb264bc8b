#include "symbolize/inlines.h"

#include "base/text.h"
#include "symbolize/dwarf_die.h"
#include "symbolize/dwarf_units.h"
#include "symbolize/symbolizer.h"

struct target {
    u64 elf_vaddr;
    struct place *place;
    u32 scope; /* the innermost so far, or NO_ID */
    enum { TARGET_WAITING, TARGET_IN_UNIT, TARGET_DONE } state;
};

/* A function, or an inlined instance of one, that holds a target. */
struct scope {
    Dwarf_Die die;
    u32 parent, depth;
    bool has_shared_symbol;
};

struct file_name {
    const char *in_dwarf;
    const char *whole;
};

struct walker {
    struct object *object;
    const struct symbol_options *options;
    VEC(struct target) targets; /* by address */
    struct dwarf_names names;
    TABLE(struct file_name) files;

    /* Of the unit in hand. */
    struct dwarf_unit unit;
    VEC(struct target *) hits;
    VEC(struct scope) scopes;
    size_t placed;
    bool thorough; /* look for functions within types and other functions too */
};

/* Steps through the targets in a DIE's ranges. Zero it to start. */
struct target_iterator {
    struct die_range range;
    size_t next_target;
};

static struct target *next_target(struct walker *walker, Dwarf_Die *die, struct target_iterator *at)
{
    while (at->next_target >= walker->targets.count ||
           walker->targets.items[at->next_target].elf_vaddr >= at->range.end) {
        if (!die_next_range(die, &at->range))
            return NULL;
        at->next_target = vec_count_up_to(&walker->targets, at->range.start - 1);
    }
    return &walker->targets.items[at->next_target++];
}

/* Moves the targets that are in `parent` and in the DIE's ranges into a new scope, if any. */
static u32 claim_targets(struct walker *walker, Dwarf_Die *die, u32 parent)
{
    u32 scope = walker->scopes.count;
    size_t claimed = 0;
    struct target_iterator at = {0};
    for (struct target *target; (target = next_target(walker, die, &at));) {
        if (target->scope == parent && target->state == TARGET_IN_UNIT) {
            target->scope = scope;
            claimed++;
        }
    }
    if (!claimed)
        return NO_ID;
    walker->placed += parent == NO_ID ? claimed : 0;
    vec_push(&walker->scopes,
             {*die, parent, parent == NO_ID ? 0 : walker->scopes.items[parent].depth + 1, false});
    return scope;
}

/* Whether to go into a DIE, and in which scope. */
static bool enter(struct walker *walker, Dwarf_Die *die, u32 *scope)
{
    int tag = dwarf_tag(die);
    switch (tag) {
    case DW_TAG_subprogram:
        *scope = claim_targets(walker, die, NO_ID);
        return (*scope != NO_ID && walker->options->inlines) || walker->thorough;
    case DW_TAG_inlined_subroutine:
        *scope = *scope == NO_ID || !walker->options->inlines ? NO_ID
                                                              : claim_targets(walker, die, *scope);
        return *scope != NO_ID;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return walker->thorough;
    default:
        return tag_only_groups(tag);
    }
}

static void walk(struct walker *walker, Dwarf_Die *parent, u32 scope, int depth)
{
    die_foreach_child (die, parent, depth) {
        u32 inner = scope;
        if (enter(walker, &die, &inner))
            walk(walker, &die, inner, depth + 1);
        if (scope == NO_ID && walker->placed >= walker->hits.count)
            return;
    }
}

static const char *whole_path(struct walker *walker, const char *path)
{
    if (!path)
        return NULL;
    struct file_name *file = table_entry(&walker->files, &path);
    if (!file->whole) {
        const char *directory = walker->unit.directory;
        bool is_whole = path[0] == '/' || !directory || text_starts(path, directory);
        while (!is_whole && text_starts(path, "./"))
            path += 2;
        file->whole = is_whole ? arena_strdup(&walker->object->arena, path)
                               : arena_printf(&walker->object->arena, "%s/%s", directory, path);
    }
    return file->whole;
}

static void set_line_at(struct walker *walker, struct source_frame *frame, u64 elf_vaddr)
{
    Dwarf_Line *line = dwarf_getsrc_die(&walker->unit.skeleton, elf_vaddr);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame->file = whole_path(walker, dwarf_linesrc(line, NULL, NULL));
        frame->line = number;
    }
}

static void set_line_of_call(struct walker *walker, struct source_frame *frame, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        frame->line = line;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(&walker->unit.skeleton, &files, NULL) == 0)
        frame->file = whole_path(walker, dwarf_filesrc(files, file, NULL, NULL));
}

static void fill_frames(struct walker *walker, const struct target *target)
{
    struct place *place = target->place;
    struct scope *scopes = walker->scopes.items;
    bool lines = walker->options->lines;
    u32 count = target->scope == NO_ID ? 1 : scopes[target->scope].depth + 1;
    struct source_frame *frames = place->frames;
    if (count > 1) {
        frames = arena_alloc(&walker->object->arena, count * sizeof *frames);
        frames[0] = place->frames[0];
    }
    if (lines)
        set_line_at(walker, &frames[count - 1], target->elf_vaddr);

    for (u32 at = target->scope; at != NO_ID; at = scopes[at].parent) {
        struct source_frame *frame = &frames[scopes[at].depth];
        int first_line;
        if (!frame->name.shown)
            frame->name = dwarf_function_name(&walker->names, &scopes[at].die);
        if (lines && dwarf_decl_line(&scopes[at].die, &first_line) == 0)
            frame->first_line = first_line;
        if (lines && scopes[at].depth)
            set_line_of_call(walker, frame - 1, &scopes[at].die);
    }

    place->frames = frames;
    for (u32 i = 1; i < count; i++) {
        if (frames[i].name.shown)
            frames[place->frame_count++] = frames[i];
    }
}

/* So that where a function is inlined, it has the name that its own copy has as a symbol. */
static void share_symbol(struct walker *walker, const struct target *target)
{
    u32 scope = target->scope;
    while (scope != NO_ID && walker->scopes.items[scope].depth)
        scope = walker->scopes.items[scope].parent;
    if (scope != NO_ID && !walker->scopes.items[scope].has_shared_symbol) {
        walker->scopes.items[scope].has_shared_symbol = true;
        dwarf_names_adopt(&walker->names, &walker->scopes.items[scope].die,
                          target->place->frames[0].name);
    }
}

static bool holds_target(void *context, u64 start, u64 end)
{
    const struct walker *walker = context;
    size_t first = vec_count_up_to(&walker->targets, start - 1);
    return first < walker->targets.count && walker->targets.items[first].elf_vaddr < end;
}

static void read_unit(struct walker *walker, struct dwarf_units *units)
{
    walker->hits.count = walker->scopes.count = walker->placed = 0;
    struct target_iterator at = {0};
    for (struct target *target; (target = next_target(walker, &walker->unit.skeleton, &at));) {
        if (target->state == TARGET_WAITING) {
            target->state = TARGET_IN_UNIT;
            vec_push(&walker->hits, target);
        }
    }

    Dwarf_Die root;
    if (walker->hits.count && dwarf_units_open_tree(units, &walker->unit, &root)) {
        for (int pass = 0; pass < 2 && walker->placed < walker->hits.count; pass++) {
            walker->thorough = pass;
            walk(walker, &root, NO_ID, 0);
        }
    }
    vec_foreach (target, &walker->hits)
        share_symbol(walker, *target);
    vec_foreach (target, &walker->hits) {
        fill_frames(walker, *target);
        (*target)->state = TARGET_DONE;
    }
}

static void list_targets(struct walker *walker, struct place *places, size_t count)
{
    for (struct place *place = places; place < places + count; place++) {
        u64 elf_vaddr;
        if (object_dwarf_address(walker->object, place->offset, &elf_vaddr))
            vec_push(&walker->targets, {.elf_vaddr = elf_vaddr, .place = place, .scope = NO_ID});
    }
    vec_sort(&walker->targets, compare_leading_u64, NULL);
}

void add_dwarf_frames(struct object *object, struct place *places, size_t count)
{
    const struct symbol_options *options = object->symbolizer->options;
    struct walker walker = {.object = object, .options = options};
    dwarf_names_init(&walker.names, options->names, &object->arena);
    list_targets(&walker, places, count);

    struct dwarf_units units;
    dwarf_units_init(&units, object, options->lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES);
    while (dwarf_units_next(&units, holds_target, &walker, &walker.unit))
        read_unit(&walker, &units);
    dwarf_units_deinit(&units);

    dwarf_names_deinit(&walker.names);
    table_deinit(&walker.files);
    vec_deinit(&walker.targets);
    vec_deinit(&walker.hits);
    vec_deinit(&walker.scopes);
}
