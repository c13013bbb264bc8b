#include "profile/analysis/heat_grid.h"

static void add_cell(struct heat_grid *grid, struct heat_cell cell)
{
    u32 id = grid->cells.count;
    vec_push(&grid->cells, cell);
    bool is_same_object = id && grid->cells.items[id - 1].object == cell.object;
    u64 distance =
        is_same_object ? heat_grid_row(grid, id) - heat_grid_row(grid, id - 1) : UINT64_MAX;
    if (distance > BAND_BREAK_ROWS)
        vec_push(&grid->bands, {.first_cell = id, .end_cell = id});
    vec_last(&grid->bands)->end_cell++;
    grid->rows += distance > BAND_BREAK_ROWS ? 1 : distance;
}

void heat_grid_init(struct heat_grid *grid, const struct heat *heat, u64 cell_size)
{
    *grid = (struct heat_grid){.cell_size = cell_size};
    for (u32 i = 0; i < heat->instructions.count; i++) {
        const struct heat_instruction *instruction = &heat->instructions.items[i];
        u64 start = instruction->key.address - instruction->key.address % cell_size;
        if (!instruction->hits)
            continue;
        const struct heat_cell *last = grid->cells.count ? vec_last(&grid->cells) : NULL;
        if (!last || last->object != instruction->key.object || last->start != start)
            add_cell(grid, (struct heat_cell){.start = start,
                                              .hits = 0,
                                              .object = instruction->key.object,
                                              .first_instruction = i,
                                              .end_instruction = i});
        struct heat_cell *cell = vec_last(&grid->cells);
        cell->hits = add_saturating(cell->hits, instruction->hits);
        cell->end_instruction = i + 1;
        grid->most_hits = MAX(grid->most_hits, cell->hits);
    }
}

void heat_grid_deinit(struct heat_grid *grid)
{
    vec_deinit(&grid->cells);
    vec_deinit(&grid->bands);
}

void heat_write_functions(struct out *out, const struct heat *heat, const struct heat_cell *cell,
                          const char *separator, size_t limit)
{
    TABLE(text_id) names = {0};
    for (u32 i = cell->first_instruction; i < cell->end_instruction; i++)
        table_intern(&names, &heat->instructions.items[i].key.function);
    size_t shown = limit ? MIN(limit, names.count) : names.count;
    for (size_t i = 0; i < shown; i++)
        out_printf(out, "%s%s", i ? separator : "",
                   profile_text(heat->selection->profile, names.items[i]));
    if (shown < names.count)
        out_printf(out, " and %zu more", names.count - shown);
    table_deinit(&names);
}
