#include "exporters/common/grid_cells.h"

#include "base/text.h"
#include "profile/names/short_name.h"

#define NARROWEST_NAME 8

static const char *escape(const char *text, struct out *buffer, struct arena *arena)
{
    text_escape(out_reset(buffer), text ? text : "", NULL);
    return arena_strdup(arena, out_string(buffer));
}

static bool holds_name(const struct grid *grid, size_t cell)
{
    const struct column *column = &grid->columns.items[cell % grid->columns.count];
    return column->has_names && column->need != COLUMN_UNSHOWN && grid->cells.items[cell].text;
}

/* All columns are shortened together, so that one form never stands for two functions. */
static void shorten_names(const struct grid *grid, const char **texts, size_t width,
                          struct out *buffer, struct arena *arena)
{
    VEC(const char *) names = {0};
    size_t widest_marks = 0;
    for (size_t i = 0; i < grid->cells.count; i++) {
        const struct grid_cell *cell = &grid->cells.items[i];
        if (!holds_name(grid, i))
            continue;
        const char *name = arena_copy(arena, texts[i] + cell->prefix_size,
                                      strlen(texts[i]) - cell->prefix_size - cell->suffix_size);
        widest_marks = MAX(widest_marks, text_width(texts[i]) - text_width(name));
        vec_push(&names, name);
    }
    if (!names.count)
        return;
    vec_foreach (name, &grid->nearby_names)
        vec_push(&names, escape(*name, buffer, arena));
    short_names(names.items, names.count, MAX(width - MIN(width, widest_marks), NARROWEST_NAME),
                arena, names.items);

    const char **name = names.items;
    for (size_t i = 0; i < grid->cells.count; i++) {
        const struct grid_cell *cell = &grid->cells.items[i];
        if (holds_name(grid, i))
            texts[i] = arena_printf(arena, "%.*s%s%s", cell->prefix_size, texts[i], *name++,
                                    texts[i] + strlen(texts[i]) - cell->suffix_size);
    }
    vec_deinit(&names);
}

const char **grid_shown_cells(const struct grid *grid, size_t name_width, struct arena *arena)
{
    size_t columns = grid->columns.count;
    const char **texts = arena_alloc(arena, (columns + grid->cells.count) * sizeof *texts);
    struct out buffer = {0};
    for (size_t i = 0; i < columns; i++)
        texts[i] = escape(grid->columns.items[i].name, &buffer, arena);
    for (size_t i = 0; i < grid->cells.count; i++)
        texts[columns + i] = escape(grid->cells.items[i].text, &buffer, arena);
    shorten_names(grid, texts + columns, name_width, &buffer, arena);
    out_deinit(&buffer);
    return texts;
}
