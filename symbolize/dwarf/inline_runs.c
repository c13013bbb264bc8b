#include "symbolize/dwarf/inline_runs.h"

#include "symbolize/dwarf/die.h"
#include "symbolize/dwarf/folding.h"
#include "symbolize/functions.h"

#define SYMBOL_SIZE_LIMIT MIB

struct run {
    u64 end, namesake; /* offsets */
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
struct chain {
    struct chain_key {
        u64 outer, origin;
    } key;
    u64 first_byte; /* plus one */
};

/* One symbol's bytes, each marked with the innermost instance that it is in so far. */
struct canvas {
    u64 start, end; /* as the DWARF has them */
    bool is_covered;
    size_t overlap_count; /* how many ranges of units have any of the bytes */
    u32 *instances;
    VEC(u32) chain_of; /* by instance; the first is the function itself */
    TABLE(struct chain) chains;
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
        } else if (tag_only_groups(tag)) {
            list_functions(unit, discarded, &die, depth + 1);
        }
    }
}

/*
 * Also notes whether the range has all of the bytes. That matters for the first to have any, since
 * in naming that one keeps them.
 */
static bool overlaps(void *context, u64 start, u64 end)
{
    struct canvas *canvas = context;
    canvas->is_covered = start <= canvas->start && end >= canvas->end;
    return start >= LOWEST_CODE_ADDRESS && start < canvas->end && end > canvas->start;
}

/* The function that has all of the bytes, or NULL. */
static Dwarf_Die *find_function(struct inline_runs *self, struct canvas *canvas)
{
    struct dwarf_units units = self->units;
    struct dwarf_unit unit;
    if (!dwarf_units_next(&units, overlaps, canvas, &unit) || !canvas->is_covered)
        return NULL;

    size_t known = self->listed.count;
    struct listed_unit *listed = table_entry(&self->listed, &(u64){die_position(&unit.skeleton)});
    Dwarf_Die root;
    if (self->listed.count > known && dwarf_units_open_tree(&units, &unit, &root))
        list_functions(listed, &unit.discarded, &root, 0);
    vec_foreach (function, &listed->functions) {
        if (overlaps(canvas, function->start, function->end))
            return canvas->is_covered ? &function->die : NULL;
    }
    return NULL;
}

static bool count_overlap(void *context, u64 start, u64 end)
{
    struct canvas *canvas = context;
    canvas->overlap_count += overlaps(canvas, start, end);
    return false;
}

/* Where several functions were folded into these bytes, naming prefers that of the symbol. */
static bool naming_chooses(struct inline_runs *self, struct canvas *canvas, Dwarf_Die *function,
                           const char *symbol)
{
    if (die_has_symbol_name(function, symbol))
        return true;
    struct dwarf_units units = self->units;
    dwarf_units_next(&units, count_overlap, canvas, &(struct dwarf_unit){0});
    return canvas->overlap_count == 1;
}

/* Gives an inlined instance those of its bytes that are still its parent's. */
static u32 add_instance(struct canvas *canvas, Dwarf_Die *die, u32 parent)
{
    u32 instance = canvas->chain_of.count;
    Dwarf_Die origin = die_origin(die);
    struct chain_key key = {.outer = canvas->chain_of.items[parent],
                            .origin = die_position(&origin)};
    vec_push(&canvas->chain_of, table_intern(&canvas->chains, &key));
    for (struct die_range range = {0}; die_next_range(die, &range);) {
        for (u64 at = MAX(range.start, canvas->start); at < MIN(range.end, canvas->end); at++) {
            if (canvas->instances[at - canvas->start] == parent)
                canvas->instances[at - canvas->start] = instance;
        }
    }
    return instance;
}

static void paint(struct canvas *canvas, Dwarf_Die *parent, u32 instance, int depth)
{
    die_foreach_child (die, parent, depth) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            paint(canvas, &die, add_instance(canvas, &die, instance), depth + 1);
        else if (tag_only_groups(tag))
            paint(canvas, &die, instance, depth + 1);
    }
}

static void add_runs(struct inline_runs *self, struct canvas *canvas, Dwarf_Die *function,
                     u64 offset)
{
    size_t size = canvas->end - canvas->start;
    canvas->instances = NEW_ARRAY(u32, size);
    vec_push(&canvas->chain_of, table_intern(&canvas->chains, &(struct chain_key){0}));
    paint(canvas, function, 0, 0);

    for (size_t byte = 0; byte < size; byte++) {
        u32 id = canvas->chain_of.items[canvas->instances[byte]];
        struct chain *chain = &canvas->chains.items[id];
        chain->first_byte = chain->first_byte ? chain->first_byte : byte + 1;
        u64 namesake = offset + chain->first_byte - 1;
        if (!byte || vec_last(&self->runs)->namesake != namesake)
            vec_push(&self->runs, {.namesake = namesake});
        vec_last(&self->runs)->end = offset + byte + 1;
    }
    free(canvas->instances);
    vec_deinit(&canvas->chain_of);
    table_deinit(&canvas->chains);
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
    struct canvas canvas = {0};
    if (self->symbols.count > known && object_dwarf_address(object, start, &canvas.start)) {
        canvas.end = add_saturating(canvas.start, size);
        Dwarf_Die *function = find_function(self, &canvas);
        symbol->first = self->runs.count;
        if (function && naming_chooses(self, &canvas, function, name))
            add_runs(self, &canvas, function, start);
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
    /* This ends where any other symbol begins, so that all of it has one name. */
    struct function_part whole = object_function_at(object, part.namesake, 0);
    if (!whole.starts_here || offset - part.namesake >= whole.reach ||
        whole.reach > SYMBOL_SIZE_LIMIT)
        return found;

    pthread_mutex_lock(&object->lock);
    const char *warning = object->warning;
    struct symbol_runs symbol = runs_of_symbol(object, part.symbol, part.namesake, whole.reach);
    object->warning = warning; /* naming meets the same faults, and in an order that never varies */
    if (symbol.count) {
        const struct run *runs = object->inline_runs->runs.items + symbol.first;
        size_t passed = count_up_to(runs, symbol.count, sizeof *runs, offset);
        if (passed < symbol.count)
            found = (struct inline_run){.namesake = runs[passed].namesake,
                                        .reach = runs[passed].end - offset};
    }
    pthread_mutex_unlock(&object->lock);
    return found;
}
