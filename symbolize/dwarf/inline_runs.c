#include "symbolize/dwarf/inline_runs.h"

#include "symbolize/dwarf/die.h"
#include "symbolize/dwarf/folding.h"
#include "symbolize/functions.h"

#define SYMBOL_SIZE_LIMIT MIB

struct run {
    u64 end, canonical_offset; /* both are offsets in the object */
};

struct symbol_runs {
    u64 start;
    u32 first, count; /* in `runs` */
};

struct function_range {
    u64 start, end;
    Dwarf_Die die;
};

struct listed_unit {
    u64 die;
    VEC(struct function_range) functions; /* in the order of the file */
};

struct inline_runs {
    struct dwarf_units units;
    TABLE(struct listed_unit) listed;
    TABLE(struct symbol_runs) symbols;
    VEC(struct run) runs;
};

/* A sequence of functions, each inlined into the one before it. */
struct inline_stack {
    struct inline_stack_key {
        u64 outer, origin;
    } key;
    u64 first_byte; /* the index of the first byte that has this stack, plus one; 0 if none yet */
};

/* The bytes of one symbol, each marked with the innermost inlined instance found for it so far. */
struct symbol_bytes {
    u64 start, end; /* addresses as the DWARF has them */
    bool is_covered;
    size_t overlap_count; /* how many ranges of compilation units overlap the symbol */
    u32 *instances;
    VEC(u32) stack_of; /* for each instance, its index in `stacks`; instance 0 is the function */
    TABLE(struct inline_stack) stacks;
};

static void destroy_inline_runs(struct inline_runs *self)
{
    vec_foreach (unit, &self->listed)
        vec_deinit(&unit->functions);
    table_deinit(&self->listed);
    table_deinit(&self->symbols);
    vec_deinit(&self->runs);
    free(self);
}

static void list_functions(struct listed_unit *unit, const struct discarded_code *discarded,
                           Dwarf_Die *parent, int depth)
{
    die_foreach_child (die, parent, depth) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            for (struct die_range range = {0}; function_next_range(&die, discarded, &range);)
                vec_push(&unit->functions, {.start = range.start, .end = range.end, .die = die});
        } else if (tag_is_container(tag)) {
            list_functions(unit, discarded, &die, depth + 1);
        }
    }
}

/*
 * Also sets is_covered if the range contains the whole symbol. That matters for the first range
 * that overlaps, because naming takes the frames from that one.
 */
static bool overlaps(void *context, u64 start, u64 end)
{
    struct symbol_bytes *bytes = context;
    bytes->is_covered = start <= bytes->start && end >= bytes->end;
    return start >= LOWEST_CODE_ADDRESS && start < bytes->end && end > bytes->start;
}

/* Returns the function whose range contains the whole symbol, or NULL. */
static Dwarf_Die *find_function(struct inline_runs *self, struct symbol_bytes *bytes)
{
    struct dwarf_units units = self->units;
    struct dwarf_unit unit;
    if (!dwarf_units_next(&units, overlaps, bytes, &unit) || !bytes->is_covered)
        return NULL;

    size_t known = self->listed.count;
    struct listed_unit *listed = table_entry(&self->listed, &(u64){die_position(&unit.skeleton)});
    Dwarf_Die root;
    if (self->listed.count > known && dwarf_units_open_tree(&units, &unit, &root))
        list_functions(listed, &unit.discarded, &root, 0);
    vec_foreach (function, &listed->functions) {
        if (overlaps(bytes, function->start, function->end))
            return bytes->is_covered ? &function->die : NULL;
    }
    return NULL;
}

static bool count_overlap(void *context, u64 start, u64 end)
{
    struct symbol_bytes *bytes = context;
    bytes->overlap_count += overlaps(bytes, start, end);
    return false;
}

/*
 * If several functions were folded into these bytes, naming prefers the one that has the symbol's
 * name. We can answer only if `function` is the one that it would choose.
 */
static bool naming_would_choose(struct inline_runs *self, struct symbol_bytes *bytes,
                                Dwarf_Die *function, const char *symbol)
{
    if (die_has_symbol_name(function, symbol))
        return true;
    struct dwarf_units units = self->units;
    dwarf_units_next(&units, count_overlap, bytes, &(struct dwarf_unit){0});
    return bytes->overlap_count == 1;
}

/* Marks the bytes of an inlined instance, except those that no longer belong to its parent. */
static u32 add_instance(struct symbol_bytes *bytes, Dwarf_Die *die, u32 parent)
{
    u32 instance = bytes->stack_of.count;
    Dwarf_Die origin = die_origin(die);
    struct inline_stack_key key = {.outer = bytes->stack_of.items[parent],
                                   .origin = die_position(&origin)};
    vec_push(&bytes->stack_of, table_intern(&bytes->stacks, &key));
    for (struct die_range range = {0}; die_next_range(die, &range);) {
        for (u64 at = MAX(range.start, bytes->start); at < MIN(range.end, bytes->end); at++) {
            if (bytes->instances[at - bytes->start] == parent)
                bytes->instances[at - bytes->start] = instance;
        }
    }
    return instance;
}

static void mark_instances(struct symbol_bytes *bytes, Dwarf_Die *parent, u32 instance, int depth)
{
    die_foreach_child (die, parent, depth) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            mark_instances(bytes, &die, add_instance(bytes, &die, instance), depth + 1);
        else if (tag_is_container(tag))
            mark_instances(bytes, &die, instance, depth + 1);
    }
}

static void add_runs(struct inline_runs *self, struct symbol_bytes *bytes, Dwarf_Die *function,
                     u64 offset)
{
    size_t size = bytes->end - bytes->start;
    bytes->instances = NEW_ARRAY(u32, size);
    vec_push(&bytes->stack_of, table_intern(&bytes->stacks, &(struct inline_stack_key){0}));
    mark_instances(bytes, function, 0, 0);

    for (size_t byte = 0; byte < size; byte++) {
        u32 id = bytes->stack_of.items[bytes->instances[byte]];
        struct inline_stack *stack = &bytes->stacks.items[id];
        stack->first_byte = stack->first_byte ? stack->first_byte : byte + 1;
        u64 canonical_offset = offset + stack->first_byte - 1;
        if (!byte || vec_last(&self->runs)->canonical_offset != canonical_offset)
            vec_push(&self->runs, {.canonical_offset = canonical_offset});
        vec_last(&self->runs)->end = offset + byte + 1;
    }
    free(bytes->instances);
    vec_deinit(&bytes->stack_of);
    table_deinit(&bytes->stacks);
}

static struct symbol_runs runs_of_symbol(struct object *object, const char *name, u64 start,
                                         u64 size)
{
    if (!object->inline_runs) {
        object->inline_runs = NEW(struct inline_runs);
        object->destroy_inline_runs = destroy_inline_runs;
        dwarf_units_init(&object->inline_runs->units, object, DWARF_FOR_INLINES);
    }
    struct inline_runs *self = object->inline_runs;
    size_t known = self->symbols.count;
    struct symbol_runs *symbol = table_entry(&self->symbols, &start);
    struct symbol_bytes bytes = {0};
    if (self->symbols.count > known && object_dwarf_address(object, start, &bytes.start)) {
        bytes.end = add_saturating(bytes.start, size);
        Dwarf_Die *function = find_function(self, &bytes);
        symbol->first = self->runs.count;
        if (function && naming_would_choose(self, &bytes, function, name))
            add_runs(self, &bytes, function, start);
        symbol->count = self->runs.count - symbol->first;
    }
    return *symbol;
}

struct inline_run object_inline_run(struct object *object, u64 offset)
{
    struct inline_run found = {0};
    struct function_part part = object_function_at(object, offset, 0);
    if (!part.symbol)
        return found;
    /* This range ends where any other symbol begins, so all of it has one name. */
    struct function_part whole = object_function_at(object, part.canonical_offset, 0);
    if (!whole.starts_here || offset - part.canonical_offset >= whole.valid_size ||
        whole.valid_size > SYMBOL_SIZE_LIMIT)
        return found;

    pthread_mutex_lock(&object->lock);
    const char *warning = object->warning;
    struct symbol_runs symbol =
        runs_of_symbol(object, part.symbol, part.canonical_offset, whole.valid_size);
    object->warning = warning; /* naming finds the same problems, in a deterministic order */
    if (symbol.count) {
        const struct run *runs = object->inline_runs->runs.items + symbol.first;
        size_t passed = count_up_to(runs, symbol.count, sizeof *runs, offset);
        if (passed < symbol.count)
            found = (struct inline_run){.canonical_offset = runs[passed].canonical_offset,
                                        .valid_size = runs[passed].end - offset};
    }
    pthread_mutex_unlock(&object->lock);
    return found;
}
