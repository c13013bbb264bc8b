/* Writes a grid as a table for people: aligned and fitted to the terminal, or in Markdown. */
#include "base/text.h"
#include "exporters/common/grid_cells.h"
#include "exporters/common/markdown.h"

#define GUTTER 2
#define NARROWEST_TEXT 8
#define WIDEST_PADDED_TEXT 60 /* without a terminal, longer text pushes its own row aside */

/* Columns are dropped before text is cut to less than these widths. */
#define ROOM_BEFORE_EXTRAS 56 /* names in C++ and Rust differ only after their scopes */
#define ROOM_FOR_ESSENTIAL_TEXT 24
#define ROOM_FOR_OTHER_TEXT 14

void write_cut(struct out *out, const char *text, size_t room, bool keeps_end, enum tint tint)
{
    static const char *const codes[] = {
        [TINT_BOLD] = "1", [TINT_FAINT] = "2", [TINT_RISE] = "31", [TINT_FALL] = "34"};
    if (tint)
        out_printf(out, "\x1b[%sm", codes[tint]);
    if (!room || text_width(text) <= room)
        out_text(out, text);
    else if (keeps_end)
        out_printf(out, "…%s", text_suffix(text, room - 1));
    else
        out_printf(out, "%.*s…", (int)text_prefix_size(text, room - 1), text);
    out_text(out, tint ? "\x1b[0m" : "");
}

struct table {
    const struct grid *grid;
    size_t room;
    size_t *widths;     /* by column; 0 if it is left out */
    size_t missing;     /* the number of requested columns that were dropped */
    const char **texts; /* as from grid_shown_cells() */
    struct arena arena;
};

/* Shortens the names, and sets the width of each column that has not been left out. */
static void measure(struct table *self, size_t name_width)
{
    const struct grid *grid = self->grid;
    size_t columns = grid->columns.count;
    self->texts = grid_shown_cells(grid, name_width, &self->arena);
    for (size_t i = 0; i < columns; i++) {
        size_t widest = 1;
        for (size_t cell = i; self->widths[i] && cell < columns + grid->cells.count;
             cell += columns)
            widest = MAX(widest, text_width(self->texts[cell]));
        if (!self->room && !grid->columns.items[i].has_names)
            widest = MIN(widest, WIDEST_PADDED_TEXT);
        self->widths[i] = MIN(self->widths[i], widest);
    }
}

/*
 * The width of a line if essential text is cut to `essential` columns, and other text to `other`.
 */
static size_t line_width(const struct table *self, size_t essential, size_t other)
{
    size_t sum = 0;
    for (size_t i = 0; i < self->grid->columns.count; i++) {
        const struct column *column = &self->grid->columns.items[i];
        size_t limit = column->is_number ? SIZE_MAX : column->need ? other : essential;
        sum += self->widths[i] ? (sum ? GUTTER : 0) + MIN(self->widths[i], limit) : 0;
    }
    return sum;
}

/* Drops the columns of lowest priority first, from right to left. */
static void leave_out_columns(struct table *self)
{
    for (enum column_need need = COLUMN_EXTRA; need > COLUMN_ESSENTIAL; need--) {
        size_t wanted = need == COLUMN_EXTRA      ? ROOM_BEFORE_EXTRAS
                        : need > COLUMN_ASKED_FOR ? ROOM_FOR_ESSENTIAL_TEXT
                                                  : ROOM_FOR_OTHER_TEXT;
        for (size_t i = self->grid->columns.count; i-- > 0;) {
            const struct column *column = &self->grid->columns.items[i];
            if (column->need == need &&
                line_width(self, wanted, ROOM_FOR_OTHER_TEXT) > self->room) {
                self->widths[i] = 0;
                self->missing += need == COLUMN_ASKED_FOR;
            }
        }
    }
}

/* Narrows the widest text columns first. */
static void narrow_text(struct table *self)
{
    size_t limit = self->room;
    while (limit > NARROWEST_TEXT && line_width(self, limit, limit) > self->room)
        limit--;
    if (limit < WIDEST_NAME)
        measure(self, limit);
    for (size_t i = 0; i < self->grid->columns.count; i++) {
        if (!self->grid->columns.items[i].is_number)
            self->widths[i] = MIN(self->widths[i], limit);
    }
}

static void write_line(struct table *self, struct out *out, size_t first_cell)
{
    const struct grid *grid = self->grid;
    size_t blanks = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct column *column = &grid->columns.items[i];
        size_t width = self->widths[i];
        if (!width)
            continue;
        const char *text = self->texts[first_cell + i];
        enum tint tint =
            first_cell ? grid->cells.items[first_cell + i - grid->columns.count].tint : TINT_BOLD;
        size_t padding = width - MIN(width, text_width(text));
        blanks += column->is_number ? padding : 0;
        if (*text) { /* so that no line ends in blanks */
            out_repeat(out, ' ', blanks);
            write_cut(out, text, self->room ? width : 0, column->keeps_end,
                      grid->colored ? tint : TINT_NONE);
            blanks = 0;
        }
        blanks += (column->is_number ? 0 : padding) + GUTTER;
    }
    out_char(out, '\n');
}

static void write_markdown_row(const struct grid *grid, struct out *out, const char *const *texts,
                               bool is_heading)
{
    vec_foreach (column, &grid->columns) {
        const char *text = *texts++;
        if (column->need == COLUMN_UNSHOWN)
            continue;
        out_text(out, "| ");
        if (is_heading || column->is_number)
            markdown_write_word(out, text, IN_CELL);
        else if (column->is_prose)
            markdown_write_prose(out, text, IN_CELL);
        else
            markdown_write_code(out, text, IN_CELL);
        out_char(out, ' ');
    }
    out_text(out, "|\n");
}

static void write_markdown(const struct grid *grid, struct out *out)
{
    size_t columns = grid->columns.count;
    struct arena arena = {0};
    const char **texts = grid_shown_cells(grid, WIDEST_NAME, &arena);
    write_markdown_row(grid, out, texts, true);
    vec_foreach (column, &grid->columns) {
        if (column->need != COLUMN_UNSHOWN)
            out_text(out, column->is_number ? "| --: " : "| :-- ");
    }
    out_text(out, "|\n");
    for (size_t cell = columns; cell < columns + grid->cells.count; cell += columns)
        write_markdown_row(grid, out, texts + cell, false);
    arena_deinit(&arena);
}

static void write_aligned(const struct grid *grid, struct out *out, size_t width)
{
    size_t columns = grid->columns.count;
    struct table self = {.grid = grid, .room = width, .widths = NEW_ARRAY(size_t, columns)};
    for (size_t i = 0; i < columns; i++)
        self.widths[i] = grid->columns.items[i].need == COLUMN_UNSHOWN ? 0 : SIZE_MAX;
    measure(&self, WIDEST_NAME);
    if (width) {
        leave_out_columns(&self);
        narrow_text(&self);
    }
    for (size_t cell = 0; cell < columns + grid->cells.count; cell += columns)
        write_line(&self, out, cell);
    if (self.missing) {
        out_text(out, "… and ");
        text_count(out, self.missing, "more column");
        out_text(out, "; pipe the output to see all\n");
    }
    free(self.widths);
    arena_deinit(&self.arena);
}

void grid_write_table(const struct grid *grid, struct out *out, size_t width)
{
    if (grid->format == FORMAT_MARKDOWN)
        write_markdown(grid, out);
    else
        write_aligned(grid, out, width);
}

void grid_write_aligned(const struct grid *grid, struct out *out, size_t width)
{
    if (grid->format != FORMAT_MARKDOWN) {
        write_aligned(grid, out, width);
        return;
    }
    struct out table = {0};
    write_aligned(grid, &table, 0);
    markdown_write_block(out, out_string(&table));
    out_deinit(&table);
}

void write_rows_left_out(struct out *out, size_t count)
{
    if (count) {
        out_text(out, "… and ");
        text_count(out, count, "more row");
        out_text(out, "; --top 0 shows all\n");
    }
}

void grid_write_section(const struct grid *grid, struct out *out, const char *heading,
                        size_t rows_left_out, size_t width)
{
    if (!grid->cells.count)
        return;
    if (heading)
        grid_write_heading(grid, out, heading);
    else
        out_char(out, '\n');
    grid_write_table(grid, out, width);
    out_text(out, rows_left_out && grid->format == FORMAT_MARKDOWN ? "\n" : "");
    write_rows_left_out(out, rows_left_out);
}

void grid_write_heading(const struct grid *grid, struct out *out, const char *heading)
{
    out_printf(out, grid->format == FORMAT_MARKDOWN ? "\n### %s\n\n" : "\n%s\n", heading);
}

void grid_write_name(const struct grid *grid, struct out *out, const char *text)
{
    if (grid->format == FORMAT_MARKDOWN)
        markdown_write_code(out, text, IN_PARAGRAPH);
    else
        text_escape(out, text, NULL);
}

void grid_break_line(const struct grid *grid, struct out *out)
{
    out_text(out, grid->format == FORMAT_MARKDOWN ? "  \n" : "\n");
}
