#include "exporters/heatmap/picture.h"

#include "base/io/file.h"
#include "base/text.h"
#include "exporters/common/grid.h"
#include "exporters/common/svg.h"
#include "profile/names/short_name.h"

#include <math.h>

#define PAGE_WIDTH 1200
#define MARGIN 24
#define CELL 8 /* pixels */
#define GRID_LEFT (PAGE_WIDTH - MARGIN - CELLS_IN_A_ROW * CELL)
#define ROWS_PER_CAPTION 8
#define LINE_HEIGHT 18
#define LEGEND_STEP_WIDTH 56
#define LEGEND_STEP_LIMIT 12

/* The cell size is doubled until the picture is within both limits. */
#define ROW_LIMIT 400
#define CELL_LIMIT 12000

#define FUNCTIONS_IN_A_TIP 5
#define TIP_WIDTH 400 /* characters */
#define NAME_WIDTH 70
#define USUAL_FUNCTIONS 20

static const char style_sheet[] =
    "text{fill:#1d1d20}.quiet{fill:#62626b}.end{text-anchor:end}"
    ".address{fill:#62626b;font:10px ui-monospace,Menlo,Consolas,monospace;text-anchor:end}"
    ".heading{font-size:15px;font-weight:600}.title{font-size:20px;font-weight:600}"
    ".cold{fill:#e9ebef}.cells rect:hover{stroke:#1d1d20;stroke-width:2}";

struct page {
    const struct heat *heat;
    struct heat_grid grid;
    struct out body, text;
    u64 y; /* where the next element begins */
};

void write_working_set(struct out *out, const struct heat *heat, const struct working_set *set)
{
    out_text(out, heat->is_exact && heat->has_lengths ? "" : "at least ");
    text_count(out, set->bytes, "byte");
    out_text(out, " in ");
    text_count(out, set->instructions, "instruction");
    out_text(out, ", ");
    text_count(out, set->lines, "cache line");
    out_text(out, " and ");
    text_count(out, set->pages, "page");
}

const char *heat_coverage_note(const struct heat *heat)
{
    return heat->is_exact ? ", exact for the traced code"
                          : ". Code that ran but was never sampled is not shown";
}

static void write_hits(struct out *out, const struct heat *heat, u64 hits)
{
    const struct selection *selection = heat->selection;
    if (!heat->is_exact && selection->total.samples)
        text_count(out, hits, "sample");
    else if (text_equal(selection_unit(selection), UNIT_COUNT))
        text_count(out, hits, "hit");
    else
        selection_write_readable(selection, out, hits);
}

/* Moves page->text into the body, cut to `width` characters. */
static void take_text(struct page *page, size_t width)
{
    struct out cut = {0};
    write_cut(&cut, out_string(&page->text), width, false, TINT_NONE);
    svg_write_text(&page->body, out_string(&cut));
    out_deinit(&cut);
    out_reset(&page->text);
}

static void draw_text(struct page *page, u64 x, u64 y, const char *class, size_t width)
{
    out_printf(&page->body, "<text x=\"%" PRIu64 "\" y=\"%" PRIu64 "\" class=\"%s\">", x, y, class);
    take_text(page, width);
    out_text(&page->body, "</text>\n");
}

static void draw_line(struct page *page, const char *class, u64 height)
{
    draw_text(page, MARGIN, page->y += height, class, 2 * (size_t)NAME_WIDTH + 20);
}

/* A logarithmic scale, from bright yellow for one hit to dark red for the most hits. */
static u32 color_of(const struct page *page, u64 hits)
{
    double heat =
        page->grid.most_hits > 1 ? log((double)hits) / log((double)page->grid.most_hits) : 0;
    return color_from_hsl(fmod(408 - 68 * heat, 360), 0.95 - 0.1 * heat, 0.64 - 0.42 * heat);
}

static void draw_legend(struct page *page)
{
    u64 x = MARGIN, most = page->grid.most_hits;
    u64 factor = most >= (u64)pow(10, LEGEND_STEP_LIMIT) ? 100 : 10;
    page->y += 12;
    for (u64 hits = 0, power = 0;; x += LEGEND_STEP_WIDTH) {
        out_printf(&page->body,
                   "<rect x=\"%" PRIu64 "\" y=\"%" PRIu64 "\" width=\"12\" height=\"12\" ", x,
                   page->y);
        if (hits)
            out_printf(&page->body, "fill=\"#%06" PRIx32 "\"/>", color_of(page, hits));
        else
            out_text(&page->body, "class=\"cold\"/>");
        static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
        out_printf(&page->text, "%" PRIu64 "%s", hits ? (u64)pow(10, (double)(power % 3)) : 0,
                   suffixes[power / 3]);
        draw_text(page, x + 16, page->y + 11, "quiet", 0);
        if (hits > most / factor)
            break;
        power += !hits ? 0 : factor == 10 ? 1 : 2;
        hits = hits ? hits * factor : 1;
    }
    out_text(&page->text, "A cell is ");
    text_count(&page->text, page->grid.cell_size, "byte");
    out_text(&page->text, ". Hover over a cell to see its functions.");
    draw_text(page, PAGE_WIDTH - MARGIN, page->y + 11, "quiet end", 0);
    page->y += 12;
}

static void draw_cell(struct page *page, const struct heat_cell *cell, u64 y)
{
    u64 size = page->grid.cell_size, x = GRID_LEFT + cell->start / size % CELLS_IN_A_ROW * CELL;
    out_printf(&page->body,
               "<rect x=\"%" PRIu64 "\" y=\"%" PRIu64
               "\" width=\"%d\" height=\"%d\" fill=\"#%06" PRIx32 "\"><title>0x%" PRIx64
               "–0x%" PRIx64 "\n",
               x, y, CELL, CELL, color_of(page, cell->hits), cell->start, cell->start + size - 1);
    write_hits(&page->body, page->heat, cell->hits);
    out_char(&page->body, '\n');
    heat_write_functions(&page->text, page->heat, cell, ", ", FUNCTIONS_IN_A_TIP);
    take_text(page, TIP_WIDTH);
    out_text(&page->body, "</title></rect>\n");
}

static void draw_band(struct page *page, struct heat_band band)
{
    const struct heat_grid *grid = &page->grid;
    u64 first_row = heat_grid_row(grid, band.first_cell);
    u64 rows = heat_grid_row(grid, band.end_cell - 1) - first_row + 1, top = page->y + 6;
    out_printf(&page->body,
               "<rect x=\"%d\" y=\"%" PRIu64 "\" width=\"%d\" height=\"%" PRIu64
               "\" class=\"cold\"/>\n",
               GRID_LEFT, top, CELLS_IN_A_ROW * CELL, rows * CELL);
    for (u64 row = 0; row < rows; row += ROWS_PER_CAPTION) {
        out_printf(&page->text, "0x%" PRIx64, (first_row + row) * CELLS_IN_A_ROW * grid->cell_size);
        draw_text(page, GRID_LEFT - 8, top + (row + 1) * CELL, "address", 0);
    }
    out_text(&page->body, "<g class=\"cells\">");
    for (u32 cell = band.first_cell; cell < band.end_cell; cell++)
        draw_cell(page, &grid->cells.items[cell],
                  top + (heat_grid_row(grid, cell) - first_row) * CELL);
    out_text(&page->body, "</g>\n");
    page->y = top + rows * CELL;
}

static void draw_objects(struct page *page)
{
    const struct heat *heat = page->heat;
    const struct heat_grid *grid = &page->grid;
    size_t band = 0;
    vec_foreach (object, &heat->objects) {
        out_text(&page->text, heat_object_path(heat, object->key.object));
        draw_line(page, "heading", 2 * (u64)LINE_HEIGHT);
        write_hits(&page->text, heat, object->set.hits);
        out_text(&page->text, " (");
        write_percent(&page->text, object->set.hits, heat->total.hits);
        out_text(&page->text, "%); ");
        write_working_set(&page->text, heat, &object->set);
        draw_line(page, "quiet", LINE_HEIGHT);
        page->y += 4;
        for (; band < grid->bands.count &&
               grid->cells.items[grid->bands.items[band].first_cell].object == object->key.object;
             band++)
            draw_band(page, grid->bands.items[band]);
    }
}

static const char *function_name(const struct heat *heat, size_t row)
{
    return profile_text(heat->selection->profile, heat->functions.items[row].key.function);
}

/* Returns the shortened names of the first `count` functions. They are all in `arena`. */
static const char **shorten_names(const struct heat *heat, size_t count, struct arena *arena)
{
    const char **names = arena_alloc(arena, count * sizeof *names);
    struct out escaped = {0};
    for (size_t row = 0; row < count; row++) {
        text_escape(out_reset(&escaped), function_name(heat, row), NULL);
        names[row] = arena_strdup(arena, out_string(&escaped));
    }
    short_names(names, count, NAME_WIDTH, arena, names);
    out_deinit(&escaped);
    return names;
}

static void draw_name(struct page *page, const char *shown, const char *whole)
{
    bool is_shortened = !text_equal(shown, whole);
    if (is_shortened) {
        out_text(&page->body, "<g><title>");
        svg_write_text(&page->body, whole);
        out_text(&page->body, "</title>");
    }
    out_text(&page->text, shown);
    draw_text(page, MARGIN, page->y, "", NAME_WIDTH);
    out_text(&page->body, is_shortened ? "</g>\n" : "");
}

static void draw_functions(struct page *page, size_t top)
{
    static const char *const headings[] = {"bytes", "instructions", "cache lines", "pages", "hits"};
    enum { OBJECT_LEFT = 520, NUMBERS_LEFT = 776, NUMBER_WIDTH = 100 };
    const struct heat *heat = page->heat;
    out_text(&page->text, "The functions with the largest working sets");
    draw_line(page, "heading", 2 * (u64)LINE_HEIGHT);
    page->y += LINE_HEIGHT;
    for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
        out_text(&page->text, headings[i]);
        draw_text(page, NUMBERS_LEFT + i * NUMBER_WIDTH, page->y, "quiet end", 0);
    }
    struct arena arena = {0};
    size_t count = MIN(heat->functions.count, top);
    const char **names = shorten_names(heat, count, &arena);
    for (size_t row = 0; row < count; row++) {
        const struct heat_sum *function = &heat->functions.items[row];
        const struct working_set *set = &function->set;
        page->y += LINE_HEIGHT;
        draw_name(page, names[row], function_name(heat, row));
        out_text(&page->text, path_base(heat_object_path(heat, function->key.object)));
        draw_text(page, OBJECT_LEFT, page->y, "quiet", NAME_WIDTH / 3);
        const u64 numbers[] = {set->bytes, set->instructions, set->lines, set->pages, set->hits};
        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
            text_grouped(&page->text, numbers[i]);
            draw_text(page, NUMBERS_LEFT + i * NUMBER_WIDTH, page->y, "end", 0);
        }
    }
    arena_deinit(&arena);
}

/* Each object needs a row, however large the cells are. */
static void fit_cells(struct heat_grid *grid, const struct heat *heat)
{
    heat_grid_init(grid, heat, USUAL_CELL_SIZE);
    while ((grid->rows > ROW_LIMIT + heat->objects.count ||
            grid->cells.count > CELL_LIMIT + heat->objects.count) &&
           grid->cell_size < BIT(56)) {
        u64 larger = 2 * grid->cell_size;
        heat_grid_deinit(grid);
        heat_grid_init(grid, heat, larger);
    }
}

void draw_heatmap(struct out *out, const struct heat *heat, u64 cell_size, size_t top)
{
    struct page page = {.heat = heat};
    if (cell_size)
        heat_grid_init(&page.grid, heat, cell_size);
    else
        fit_cells(&page.grid, heat);

    out_text(&page.text, heat->is_exact ? "The code that ran" : "The code that was sampled");
    draw_line(&page, "title", 36);
    selection_write_summary(heat->selection, &page.text);
    out_text(&page.text, heat_coverage_note(heat));
    draw_line(&page, "quiet", 22);
    out_text(&page.text, "Working set: ");
    write_working_set(&page.text, heat, &heat->total);
    draw_line(&page, "", LINE_HEIGHT);
    draw_legend(&page);
    draw_objects(&page);
    draw_functions(&page, top ? top : USUAL_FUNCTIONS);

    u64 height = page.y + MARGIN;
    out_printf(out,
               SVG_OPENING "width=\"%d\" height=\"%" PRIu64 "\" viewBox=\"0 0 %d %" PRIu64
                           "\" font-family=\"%s\" font-size=\"12\">\n<style>%s</style>\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
               PAGE_WIDTH, height, PAGE_WIDTH, height, SVG_FONT, style_sheet);
    out_bytes(out, page.body.bytes, page.body.size);
    out_text(out, "</svg>\n");
    heat_grid_deinit(&page.grid);
    out_deinit(&page.body);
    out_deinit(&page.text);
}
