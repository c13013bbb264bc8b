#include "exporters/annotate/for_people.h"

#include "base/io/file.h"
#include "base/text.h"
#include "exporters/annotate/notes.h"
#include "exporters/annotate/shown_lines.h"
#include "exporters/common/summary.h"
#include "profile/names/short_name.h"

#define INNER_NAME_WIDTH 48 /* of a target or an inlined function */
#define INLINE_INDENT 2

#define NO_LINE_TEXT "(code without a source line)"
#define UNPLACED_TEXT "(calls from an unknown place in the function)"

/* A line or an instruction stands out if it has this share of its function's total. */
#define BOLD_SHARE 0.05

static const char *escaped(struct arena *arena, const char *text)
{
    struct out out = {0};
    text_escape(&out, text, NULL);
    const char *copy = arena_strdup(arena, out_string(&out));
    out_deinit(&out);
    return copy;
}

static void write_short_name(struct grid *grid, const char *name)
{
    short_name(&grid->scratch, escaped(&grid->arena, name), INNER_NAME_WIDTH);
}

/* Writes a line of text that came from an input, with a blank line before it in Markdown. */
static void write_line(struct annotation_writer *self, const char *text)
{
    out_text(self->out, self->grid.format == FORMAT_MARKDOWN ? "\n" : "");
    grid_write_name(&self->grid, self->out, text);
    out_char(self->out, '\n');
}

/* A Markdown table would lose the indentation of code. */
static void write_table(struct annotation_writer *self)
{
    out_text(self->out, self->grid.format == FORMAT_MARKDOWN ? "\n" : "");
    grid_write_aligned(&self->grid, self->out, self->layout->width);
}

static void write_events(struct annotation_writer *self)
{
    const struct cost_columns *columns = &self->columns;
    const struct selection *first = columns->selection;
    struct out *out = self->out;
    for (size_t i = 0; i < columns->count; i++) {
        if (i)
            grid_break_line(&self->grid, out);
        if (columns->count > 1)
            out_printf(out, "%s  ", columns->letters.items[i]);
        grid_write_summary(&self->grid, out, self->chosen->selections.items[i]);
    }
    if (first->baseline) {
        grid_break_line(&self->grid, out);
        out_text(out, "against ");
        grid_write_summary(&self->grid, out, first->baseline);
        if (selection_scale(first) != 1) {
            out_text(out, ", scaled by ");
            text_significant(out, selection_scale(first), READABLE_DIGITS);
        }
        out_text(out, "; ~ marks a change within sampling noise");
    }
    out_char(out, '\n');
}

static const char *object_name(const struct annotation_writer *self, u32 function)
{
    const char *path =
        profile_object_path(self->profile, self->chosen->list.items[function].object);
    return path ? path_base(path) : NULL;
}

static void write_summary(struct annotation_writer *self)
{
    struct grid *grid = grid_reset(&self->grid);
    grid_add_name_column(grid, "function");
    cost_columns_add(&self->columns, grid);
    grid_add_column(grid, (struct column){.name = "object", .need = COLUMN_WELCOME});
    for (u32 i = 0; i < self->chosen->list.count; i++) {
        grid_text(grid, profile_text(self->profile, self->chosen->list.items[i].name));
        cost_columns_fill(&self->columns, grid, self->annotation->functions.items[i].whole);
        grid_text(grid, object_name(self, i));
    }
    grid_write_section(grid, self->out, NULL, self->chosen->left_out, self->layout->width);
}

static struct grid *begin_table(struct annotation_writer *self, const char *place, const char *text)
{
    struct grid *grid = grid_reset(&self->grid);
    cost_columns_add(&self->columns, grid);
    grid_add_number_column(grid, place);
    grid_add_text_column(grid, text);
    return grid;
}

static void tint_by_cost(struct annotation_writer *self, u32 function, u32 item)
{
    const struct selection *selection = self->columns.selection;
    const struct cost *costs = self->annotation->costs.items[0];
    u32 whole = self->annotation->functions.items[function].whole;
    u64 value = item == NO_ID ? 0 : selection_value(selection, costs[item].of[COST_TOTAL]);
    if (value && (double)value >=
                     BOLD_SHARE * (double)selection_value(selection, costs[whole].of[COST_TOTAL]))
        grid_tint(&self->grid, TINT_BOLD);
}

/* Adds a row that has only the text in the grid's scratch buffer. */
static void add_remark(struct annotation_writer *self)
{
    struct grid *grid = &self->grid;
    for (size_t i = 1; i < grid->columns.count; i++)
        grid_text(grid, NULL);
    grid_take_scratch(grid);
    grid_tint(grid, TINT_FAINT);
}

static void write_file(struct annotation_writer *self, u32 function, const struct shown_line *lines,
                       size_t count)
{
    struct grid *grid = begin_table(self, "line", "source");
    for (const struct shown_line *line = lines; line < lines + count; line++) {
        if (line > lines && line->text && line->line > line[-1].line + 1) {
            out_text(&grid->scratch, "… ");
            text_count(&grid->scratch, line->line - line[-1].line - 1, "line");
            add_remark(self);
        }
        cost_columns_fill(&self->columns, grid, line->item);
        grid_id(grid, line->line ? (i64)line->line : -1);
        bool is_unplaced = line->item != NO_ID &&
                           self->annotation->items.items[line->item].key.kind == ITEM_UNPLACED;
        grid_text(grid, line->line ? line->text : is_unplaced ? UNPLACED_TEXT : NO_LINE_TEXT);
        tint_by_cost(self, function, line->item);
    }
    if (lines->file != EMPTY_TEXT)
        write_line(self, profile_text(self->profile, lines->file));
    write_table(self);
}

/* The cost that has no line goes beneath the last file. The summary has it if that is all. */
static void write_source(struct annotation_writer *self, u32 function)
{
    shown_lines lines = choose_shown_lines(self->annotation, function, &self->source);
    for (size_t first = 0, end = 1; first < lines.count && lines.items[first].line; first = end++) {
        while (end < lines.count &&
               (lines.items[end].file == lines.items[first].file || !lines.items[end].line))
            end++;
        write_file(self, function, &lines.items[first], end - first);
    }
    vec_deinit(&lines);
}

static bool is_same_line(const struct frame *a, const struct frame *b)
{
    return a->function == b->function && a->file == b->file && a->line == b->line;
}

/* Adds a row for each frame that differs from the instruction before, and for those within it. */
static void add_frames(struct annotation_writer *self, u32 function, struct item_frames now,
                       struct item_frames before)
{
    const struct frame *frames = self->profile->frames.items;
    struct grid *grid = &self->grid;
    u32 same = 0;
    while (same < MIN(now.count, before.count) &&
           is_same_line(&frames[now.ids[same]], &frames[before.ids[same]]))
        same++;
    if (same == now.count && before.count > now.count)
        same--; /* the inlined code has ended */

    for (u32 depth = same; depth < now.count; depth++) {
        const struct frame *frame = &frames[now.ids[depth]];
        bool is_other = depth || self->profile->functions.items[frame->function].name !=
                                     self->chosen->list.items[function].name;
        if (!frame->line && !is_other && !before.count)
            continue;
        out_text(&grid->scratch, "; ");
        out_repeat(&grid->scratch, ' ', (size_t)depth * INLINE_INDENT);
        if (is_other || !frame->line)
            write_short_name(grid, writer_frame_name(self, frame));
        if (frame->line)
            out_printf(&grid->scratch, "%s%s:%" PRIu32, is_other ? " at " : "",
                       path_base(profile_text(self->profile, frame->file)), frame->line);
        const char *text = source_lines_get(&self->source, frame->file, frame->line);
        if (text && *text)
            out_printf(&grid->scratch, "  %s", text + strspn(text, " "));
        add_remark(self);
    }
}

static void write_instruction(struct annotation_writer *self, const struct annotation_item *item)
{
    struct grid *grid = &self->grid;
    const struct location *location = profile_location(self->profile, item->location);
    const struct listed_instruction *listed = annotation_instruction(self->annotation, item);
    out_text(&grid->scratch, profile_text(self->profile, location->disassembly));
    if (listed && listed->has_target &&
        listed->target_address - listed->target_offset == item->group && listed->target_offset) {
        out_text(&grid->scratch, listed->target_address > location->address ? " ↓" : " ↑");
    } else if (listed && listed->target_name != NO_ID) {
        out_text(&grid->scratch, " <");
        write_short_name(grid, profile_text(self->profile, listed->target_name));
        if (listed->target_offset)
            out_printf(&grid->scratch, "+0x%" PRIx64, listed->target_offset);
        out_char(&grid->scratch, '>');
    } else if (item->callee_count) {
        out_text(&grid->scratch, " → ");
        write_short_name(grid, profile_text(self->profile, item->callee));
        if (item->callee_count > 1)
            out_printf(&grid->scratch, " and %" PRIu32 " more", item->callee_count - 1);
    }
    grid_take_scratch(grid);
}

/* Whether instructions were left out between two, as they are around an inlined function. */
static bool has_gap(const struct annotation_item *before, const struct annotation_item *item)
{
    return (before->key.kind == ITEM_INSTRUCTION || item->key.kind == ITEM_INSTRUCTION) &&
           (before->group != item->group || before->key.index + 1 != item->key.index);
}

static void write_instructions(struct annotation_writer *self, u32 function)
{
    struct grid *grid = begin_table(self, "address", "instruction");
    const struct annotation_item *before = NULL;
    vec_foreach (id, &self->annotation->functions.items[function].items) {
        const struct annotation_item *item = &self->annotation->items.items[*id];
        if (item->key.kind == ITEM_UNPLACED) {
            cost_columns_fill(&self->columns, grid, *id);
            grid_text(grid, NULL);
            grid_text(grid, UNPLACED_TEXT);
            continue;
        }
        if (before && has_gap(before, item)) {
            out_text(&grid->scratch, "…");
            add_remark(self);
            before = before->group == item->group ? before : NULL;
        }
        add_frames(self, function, writer_frames(self, item),
                   before ? writer_frames(self, before) : (struct item_frames){0});
        cost_columns_fill(&self->columns, grid, *id);
        grid_address(grid, profile_location(self->profile, item->location)->address);
        write_instruction(self, item);
        tint_by_cost(self, function, *id);
        before = item;
    }
    write_table(self);
}

static void write_function(struct annotation_writer *self, u32 function, const char *name)
{
    struct out *out = self->out;
    const char *object = object_name(self, function);
    out_text(out, self->grid.format == FORMAT_MARKDOWN ? "\n### " : "\n== ");
    grid_write_name(&self->grid, out, name);
    if (object) {
        out_text(out, " in ");
        grid_write_name(&self->grid, out, object);
    }
    out_char(out, '\n');

    struct arena arena = {0};
    text_list notes = annotation_notes(self->annotation, function, &self->source, &arena);
    vec_foreach (note, &notes)
        write_line(self, arena_printf(&arena, "note: %s", *note));
    vec_deinit(&notes);
    arena_deinit(&arena);

    if (self->chosen->choice.by_instruction)
        write_instructions(self, function);
    else
        write_source(self, function);
}

void write_annotation_for_people(struct annotation_writer *self)
{
    size_t count = self->chosen->list.count;
    struct arena arena = {0};
    const char **names = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = escaped(&arena, profile_text(self->profile, self->chosen->list.items[i].name));
    short_names(names, count, WIDEST_NAME, &arena, names);

    write_events(self);
    write_summary(self);
    for (u32 i = 0; i < count; i++)
        write_function(self, i, names[i]);
    free((void *)names);
    arena_deinit(&arena);
}
