#include "symbolize/dwarf/inlines.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"
#include "symbolize/dwarf/die.h"
#include "symbolize/dwarf/file_table.h"
#include "symbolize/dwarf/folding.h"
#include "symbolize/dwarf/search.h"

/* Each search passes over all the functions of its units, which must pay. */
#define LOOKUPS_PER_SEARCH 1024
#define SEARCH_LIMIT 16

struct scope_details {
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

struct frame_writer {
    struct object *object;
    struct naming_options options;
    struct dwarf_names names;
    struct dwarf_folding folding;
    TABLE(struct file_name) files;
    struct arena details;

    /* Of the current unit. */
    const char *directory;
    struct file_table file_table;
};

/* A finding of any search. */
struct ordered_finding {
    u64 order;
    const struct finding *finding;
};

static const char *path_of_file(struct frame_writer *self, u64 index)
{
    const char *path = file_table_path(&self->file_table, index), *directory = self->directory;
    if (!path)
        return NULL;
    struct file_name *file = table_entry(&self->files, &path);
    if (!file->full_path) {
        bool is_full = path[0] == '/' || !directory || text_starts(path, directory);
        while (!is_full && text_starts(path, "./"))
            path += 2;
        file->full_path = is_full ? arena_strdup(&self->object->arena, path)
                                  : arena_printf(&self->object->arena, "%s/%s", directory, path);
    }
    return file->full_path;
}

static struct scope_details *details_of(struct frame_writer *self, struct found_scope *scope)
{
    if (!scope->details)
        scope->details = arena_alloc(&self->details, sizeof *scope->details);
    return scope->details;
}

static struct function_name own_name_of(struct frame_writer *self, struct found_scope *scope)
{
    struct scope_details *details = details_of(self, scope);
    if (!details->has_own_name)
        details->own_name = dwarf_function_name(&self->names, &scope->die);
    details->has_own_name = true;
    return details->own_name;
}

static const struct scope_details *lines_of(struct frame_writer *self, struct found_scope *scope)
{
    struct scope_details *details = details_of(self, scope);
    if (details->has_lines)
        return details;
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    int first_line;
    details->has_lines = true;
    if (dwarf_decl_line(&scope->die, &first_line) == 0)
        details->first_line = first_line;
    if (!scope->depth)
        return details;
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line, &attribute), &line) == 0)
        details->call_line = line;
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_file, &attribute), &file) == 0)
        details->call_file = path_of_file(self, file);
    return details;
}

/*
 * Returns the name of the real function. That is the target's symbol, unless the symbol belongs to
 * another function that was folded with this one.
 */
static struct function_name name_of(struct frame_writer *self, const struct finding *finding)
{
    const struct search_target *target = finding->target;
    if (!finding->scope || !target->symbol.linkage)
        return target->symbol;
    struct found_scope *function = function_of_scope(finding->scope);
    struct scope_details *details = details_of(self, function);
    if (details->symbol.linkage != target->symbol.linkage) {
        details->symbol = details->name = target->symbol;
        if (!finding->matches_symbol)
            details->name = dwarf_folding_name(&self->folding, &function->die, target->symbol,
                                               target->elf_vaddr);
        /* Inlined instances of the function get the same name as this out-of-line copy. */
        dwarf_names_adopt(&self->names, &function->die, details->name);
    }
    return details->name;
}

static void fill_frames(struct frame_writer *self, const struct finding *finding)
{
    struct address_lookup *lookup = finding->target->lookup;
    u32 count = finding->scope ? finding->scope->depth + 1 : 1;
    struct source_frame *frames = lookup->frames;
    if (count > 1)
        frames = arena_alloc(&self->object->arena, count * sizeof *frames);
    frames[0] = (struct source_frame){.name = name_of(self, finding)};
    const char *file = finding->has_row ? path_of_file(self, finding->file) : NULL;
    if (file) {
        frames[count - 1].file = file;
        frames[count - 1].line = finding->line;
    }

    for (struct found_scope *scope = finding->scope; scope; scope = scope->parent) {
        struct source_frame *frame = &frames[scope->depth];
        if (!frame->name.shown)
            frame->name = own_name_of(self, scope);
        if (!self->options.lines)
            continue;
        const struct scope_details *details = lines_of(self, scope);
        frame->first_line = details->first_line;
        if (scope->depth) {
            frame[-1].file = details->call_file;
            frame[-1].line = details->call_line;
        }
    }

    lookup->frames = frames;
    lookup->frame_count = 1;
    for (u32 i = 1; i < count; i++) {
        if (frames[i].name.shown)
            frames[lookup->frame_count++] = frames[i];
    }
}

static void write_unit(struct frame_writer *self, const struct ordered_finding *findings,
                       size_t count)
{
    struct dwarf_unit *unit = findings->finding->unit;
    self->directory = unit->directory;
    file_table_start(&self->file_table, &unit->skeleton);
    for (size_t i = 0; i < count; i++) /* name every function before any inlined instance */
        name_of(self, findings[i].finding);
    for (size_t i = 0; i < count; i++)
        fill_frames(self, findings[i].finding);
}

/*
 * A name can depend on the functions that were named before it. So one thread takes the findings in
 * the order that a single search would give them.
 */
static void write_frames(const struct dwarf_units *units, const struct dwarf_search *searches,
                         size_t count)
{
    VEC(struct ordered_finding) all = {0};
    for (const struct dwarf_search *search = searches; search < searches + count; search++) {
        vec_foreach (finding, &search->findings)
            vec_push(&all, {finding->order, finding});
    }
    vec_sort_by_leading_u64(&all);

    struct object *object = units->object;
    struct frame_writer self = {.object = object, .options = searches->options};
    dwarf_names_init(&self.names, self.options.style, &object->arena);
    dwarf_folding_init(&self.folding, &object->symbols.functions, &self.names, units);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].order >> 32 == all.items[first].order >> 32)
            end++;
        write_unit(&self, all.items + first, end - first);
    }
    dwarf_folding_deinit(&self.folding);
    dwarf_names_deinit(&self.names);
    file_table_deinit(&self.file_table);
    table_deinit(&self.files);
    arena_deinit(&self.details);
    vec_deinit(&all);
}

static void run_search(void *search)
{
    dwarf_search_run(search);
}

/* Where to end a search's share, at `end` or after it, so that no symbol is split. */
static size_t end_of_symbol(const struct address_lookup *lookups, size_t count, size_t end)
{
    const char *symbol = lookups[end - 1].frames[0].name.linkage;
    while (end < count && symbol && lookups[end].frames[0].name.linkage == symbol)
        end++;
    return end;
}

void add_dwarf_frames(struct object *object, struct naming_options options,
                      struct address_lookup *lookups, size_t count, struct pool *pool)
{
    struct dwarf_units units[SEARCH_LIMIT];
    dwarf_units_init(units, object, options.lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES);
    size_t wanted = pool ? MIN(pool_threads(pool), count / LOOKUPS_PER_SEARCH) : 1, shares = 1;
    while (shares < MIN(wanted, SEARCH_LIMIT) && dwarf_units_init_copy(&units[shares], units))
        shares++;

    struct dwarf_search searches[SEARCH_LIMIT];
    for (size_t i = 0, first = 0, end; i < shares; i++, first = end) {
        end = i + 1 < shares ? end_of_symbol(lookups, count, count / shares * (i + 1)) : count;
        dwarf_search_init(&searches[i], units[i], options, lookups + first, end - first);
    }
    pool_run_each(pool, run_search, searches, shares);
    write_frames(units, searches, shares);
    while (shares--) {
        dwarf_search_deinit(&searches[shares]);
        dwarf_units_deinit(&units[shares]);
    }
}
