/* Writes a grid as a table for people: aligned and fitted to the terminal, or in Markdown. */
#include "base/text.h"
#include "exporters/common/grid.h"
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
    size_t *widths; /* by column; 0 if it is left out */
    size_t missing; /* the number of requested columns that were dropped */
    struct out buffer;
};

/* Returns the escaped cell. `index` counts the headings as the first row. */
static struct grid_cell cell_at(struct table *self, size_t index)
{
    const struct grid *grid = self->grid;
    size_t columns = grid->columns.count;
    struct grid_cell cell = index < columns
                                ? (struct grid_cell){grid->columns.items[index].name, TINT_BOLD}
                                : grid->cells.items[index - columns];
    text_escape(out_reset(&self->buffer), cell.text ? cell.text : "", NULL);
    return (struct grid_cell){out_string(&self->buffer), grid->colored ? cell.tint : TINT_NONE};
}

static void measure(struct table *self)
{
    const struct grid *grid = self->grid;
    size_t columns = grid->columns.count, limit = self->room ? SIZE_MAX : WIDEST_PADDED_TEXT;
    for (size_t cell = 0; cell < columns + grid->cells.count; cell++) {
        size_t *width = &self->widths[cell % columns];
        if (grid->columns.items[cell % columns].need != COLUMN_UNSHOWN) {
            size_t own = text_width(cell_at(self, cell).text);
            *width = MAX(*width, MIN(MAX(own, 1), limit));
        }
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

/* Columns with the same heading are dropped together, or one might be mistaken for the other. */
static void leave_out(struct table *self, const struct column *column)
{
    for (size_t i = 0; i < self->grid->columns.count; i++) {
        if (self->widths[i] && text_equal(self->grid->columns.items[i].name, column->name)) {
            self->widths[i] = 0;
            self->missing += column->need == COLUMN_ASKED_FOR;
        }
    }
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
            if (column->need == need && line_width(self, wanted, ROOM_FOR_OTHER_TEXT) > self->room)
                leave_out(self, column);
        }
    }
}

/* Narrows the widest text columns first. */
static void narrow_text(struct table *self)
{
    size_t limit = self->room;
    while (limit > NARROWEST_TEXT && line_width(self, limit, limit) > self->room)
        limit--;
    for (size_t i = 0; i < self->grid->columns.count; i++) {
        if (!self->grid->columns.items[i].is_number)
            self->widths[i] = MIN(self->widths[i], limit);
    }
}

static void write_line(struct table *self, struct out *out, size_t first_cell)
{
    size_t blanks = 0;
    for (size_t i = 0; i < self->grid->columns.count; i++) {
        const struct column *column = &self->grid->columns.items[i];
        size_t width = self->widths[i];
        if (!width)
            continue;
        struct grid_cell cell = cell_at(self, first_cell + i);
        size_t padding = width - MIN(width, text_width(cell.text));
        blanks += column->is_number ? padding : 0;
        if (*cell.text) { /* so that no line ends in blanks */
            out_repeat(out, ' ', blanks);
            write_cut(out, cell.text, self->room ? width : 0, column->keeps_end, cell.tint);
            blanks = 0;
        }
        blanks += (column->is_number ? 0 : padding) + GUTTER;
    }
    out_char(out, '\n');
}

static void write_markdown_row(const struct grid *grid, struct out *out,
                               const struct grid_cell *cell)
{
    vec_foreach (column, &grid->columns) {
        const char *text = cell++->text;
        if (column->need == COLUMN_UNSHOWN)
            continue;
        out_text(out, "| ");
        if (text && column->is_number)
            markdown_write_word(out, text, IN_CELL);
        else if (text && column->is_prose)
            markdown_write_prose(out, text, IN_CELL);
        else if (text)
            markdown_write_code(out, text, IN_CELL);
        out_char(out, ' ');
    }
    out_text(out, "|\n");
}

static void write_markdown(const struct grid *grid, struct out *out)
{
    vec_foreach (column, &grid->columns) {
        if (column->need != COLUMN_UNSHOWN) {
            out_text(out, "| ");
            markdown_write_word(out, column->name, IN_CELL);
            out_char(out, ' ');
        }
    }
    out_text(out, "|\n");
    vec_foreach (column, &grid->columns) {
        if (column->need != COLUMN_UNSHOWN)
            out_text(out, column->is_number ? "| --: " : "| :-- ");
    }
    out_text(out, "|\n");
    for (size_t cell = 0; cell < grid->cells.count; cell += grid->columns.count)
        write_markdown_row(grid, out, &grid->cells.items[cell]);
}

void grid_write_table(const struct grid *grid, struct out *out, size_t width)
{
    if (grid->format == FORMAT_MARKDOWN) {
        write_markdown(grid, out);
        return;
    }
    size_t columns = grid->columns.count;
    struct table self = {.grid = grid, .room = width, .widths = NEW_ARRAY(size_t, columns)};
    measure(&self);
    if (width) {
        leave_out_columns(&self);
        narrow_text(&self);
    }
    for (size_t cell = 0; cell < columns + grid->cells.count; cell += columns)
        write_line(&self, out, cell);
    if (self.missing) {
        out_text(out, "… and ");
        text_count(out, self.missing, "more column");
        out_text(out, "; a pipe gets all\n");
    }
    free(self.widths);
    out_deinit(&self.buffer);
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
