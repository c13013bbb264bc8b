#include "exporters/annotate/for_programs.h"

#include "base/text.h"
#include "exporters/annotate/notes.h"
#include "exporters/annotate/shown_lines.h"

#define INSTRUCTION_COLUMNS 8 /* from `address` to `source` */

/* The item of each row of the grid, or NO_ID. */
typedef VEC(u32) row_items;

static void add_text_columns(struct grid *grid, const char *const *names)
{
    for (; *names; names++)
        grid_add_text_column(grid, *names);
}

static void add_function(struct annotation_writer *self, u32 index)
{
    const struct chosen_function *function = &self->chosen->list.items[index];
    grid_text(&self->grid, profile_text(self->profile, function->name));
    grid_text(&self->grid, profile_object_path(self->profile, function->object));
}

static const char *text_or_null(const struct annotation_writer *self, text_id text)
{
    return text == EMPTY_TEXT ? NULL : profile_text(self->profile, text);
}

static void add_place(struct annotation_writer *self, text_id file, u32 line)
{
    grid_text(&self->grid, text_or_null(self, file));
    grid_count_if(&self->grid, line, line);
    grid_text(&self->grid, source_lines_get(&self->source, file, line));
}

static void add_lines(struct annotation_writer *self, u32 function, row_items *rows)
{
    shown_lines lines = choose_shown_lines(self->annotation, function, &self->source);
    vec_foreach (line, &lines) {
        add_function(self, function);
        add_place(self, line->file, line->line);
        cost_columns_fill(&self->columns, &self->grid, line->item);
        vec_push(rows, line->item);
    }
    vec_deinit(&lines);
}

static void add_target(struct annotation_writer *self, const struct annotation_item *item)
{
    struct grid *grid = &self->grid;
    const struct listed_instruction *listed = annotation_instruction(self->annotation, item);
    if (!listed || !listed->has_target) {
        grid_text(grid, NULL);
        bool is_named = listed && listed->target_name != NO_ID;
        grid_text(grid, profile_text(self->profile, is_named ? listed->target_name : item->callee));
        return;
    }
    grid_address(grid, listed->target_address);
    const char *name = profile_text(self->profile, listed->target_name);
    grid_text(grid, name && listed->target_offset
                        ? arena_printf(&grid->arena, "%s+0x%" PRIx64, name, listed->target_offset)
                        : name);
}

static void add_instruction(struct annotation_writer *self, const struct annotation_item *item)
{
    struct grid *grid = &self->grid;
    const struct location *location = profile_location(self->profile, item->location);
    struct item_frames frames = writer_frames(self, item);
    const struct frame *innermost = &self->profile->frames.items[frames.ids[frames.count - 1]];
    grid_address(grid, location->address);
    grid_text(grid, text_or_null(self, location->disassembly));
    add_target(self, item);
    grid_text(grid, frames.count > 1 ? writer_frame_name(self, innermost) : NULL);
    add_place(self, innermost->file, innermost->line);
}

static void add_instructions(struct annotation_writer *self, u32 function, row_items *rows)
{
    vec_foreach (id, &self->annotation->functions.items[function].items) {
        const struct annotation_item *item = &self->annotation->items.items[*id];
        add_function(self, function);
        if (item->key.kind != ITEM_UNPLACED)
            add_instruction(self, item);
        for (int i = 0; item->key.kind == ITEM_UNPLACED && i < INSTRUCTION_COLUMNS; i++)
            grid_text(&self->grid, NULL);
        cost_columns_fill(&self->columns, &self->grid, *id);
        vec_push(rows, *id);
    }
}

static row_items fill_rows(struct annotation_writer *self)
{
    struct grid *grid = grid_reset(&self->grid);
    bool by_instruction = self->chosen->choice.by_instruction;
    add_text_columns(grid, (const char *const[]){"function", "object", NULL});
    if (by_instruction)
        add_text_columns(grid, (const char *const[]){"address", "instruction", "target_address",
                                                     "target", "inlined", NULL});
    grid_add_text_column(grid, "file");
    grid_add_number_column(grid, "line");
    grid_add_text_column(grid, "source");
    cost_columns_add(&self->columns, grid);

    row_items rows = {0};
    for (u32 function = 0; function < self->chosen->list.count; function++)
        (by_instruction ? add_instructions : add_lines)(self, function, &rows);
    return rows;
}

static void write_frames(struct annotation_writer *self, struct json *json, u32 item)
{
    struct item_frames frames = writer_frames(self, &self->annotation->items.items[item]);
    json_begin_array(json, "frames");
    for (u32 i = 0; i < frames.count; i++) {
        const struct frame *frame = &self->profile->frames.items[frames.ids[i]];
        json_begin_object(json, NULL);
        json_text(json, "function", writer_frame_name(self, frame));
        json_text(json, "file", text_or_null(self, frame->file));
        if (frame->line)
            json_number(json, "line", frame->line);
        else
            json_text(json, "line", NULL);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_rows(struct annotation_writer *self, struct json *json)
{
    row_items rows = fill_rows(self);
    json_begin_array(json, "rows");
    for (size_t i = 0; i < rows.count; i++) {
        json_begin_object(json, NULL);
        grid_write_members(&self->grid, json, i);
        if (self->chosen->choice.by_instruction)
            write_frames(self, json, rows.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    vec_deinit(&rows);
}

static void write_functions(struct annotation_writer *self, struct json *json)
{
    struct grid *grid = grid_reset(&self->grid);
    add_text_columns(grid, (const char *const[]){"function", "object", NULL});
    cost_columns_add(&self->columns, grid);
    json_begin_array(json, "functions");
    for (u32 i = 0; i < self->chosen->list.count; i++) {
        add_function(self, i);
        cost_columns_fill(&self->columns, grid, self->annotation->functions.items[i].whole);
        json_begin_object(json, NULL);
        grid_write_members(grid, json, i);
        text_list notes = annotation_notes(self->annotation, i, &self->source, &grid->arena);
        json_begin_array(json, "notes");
        vec_foreach (note, &notes)
            json_text(json, NULL, *note);
        json_end_array(json);
        vec_deinit(&notes);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_totals(struct json *json, const struct selection *selection)
{
    selection_write_value(selection, json_member(json, "total"),
                          selection_value(selection, selection->total));
    json_number(json, "total_samples", selection->total.samples);
}

static void write_events(struct annotation_writer *self, struct json *json)
{
    const struct selection *first = self->columns.selection;
    json_begin_array(json, "events");
    for (size_t i = 0; i < self->columns.count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "event", self->columns.names.items[i]);
        json_text(json, "unit", selection_unit(self->chosen->selections.items[i]));
        write_totals(json, self->chosen->selections.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    if (first->divisor)
        json_text(json, "per", *vec_last(&self->columns.names));
    if (first->baseline) {
        json_begin_object(json, "base");
        json_text(json, "event", first->baseline->name);
        write_totals(json, first->baseline);
        text_significant(json_member(json, "scale"), selection_scale(first), EXACT_DIGITS);
        json_end_object(json);
    }
}

void write_annotation_for_programs(struct annotation_writer *self)
{
    if (self->grid.format == FORMAT_CSV) {
        row_items rows = fill_rows(self);
        grid_write_csv(&self->grid, self->out);
        vec_deinit(&rows);
        return;
    }
    const struct selection *selection = self->columns.selection;
    struct json json;
    json_init(&json, self->out);
    json_begin_object(&json, NULL);
    json_text(&json, "event", selection->name);
    json_text(&json, "weight", selection->by_samples ? "samples" : "period");
    json_text(&json, "unit", selection_unit(selection));
    write_totals(&json, selection);
    write_functions(self, &json);
    write_rows(self, &json);
    write_events(self, &json);
    json_end_object(&json);
}
