#include "exporters/chains/charts.h"

#include "base/text.h"
#include "exporters/common/grid.h"
#include "exporters/common/svg.h"

#include <math.h>

#define PAGE_WIDTH 1200
#define MARGIN 24
#define NAME_WIDTH 230
#define SLANTED_NAME_WIDTH 150
#define CHARACTER_WIDTH 7.2
#define ROW_HEIGHT 22
#define DEFAULT_GROUPS 16
#define HEAT_MAP_GROUPS 16
#define CURVE_WIDTH 340
#define CURVE_HEIGHT 260

#define BLUE 0x5b8fd9
#define ORANGE 0xf59a6b

static const char style_sheet[] =
    "text{fill:#1d1d20}.quiet{fill:#62626b}.end{text-anchor:end}.middle{text-anchor:middle}"
    ".heading{font-size:15px;font-weight:600}.title{font-size:20px;font-weight:600}"
    ".light{fill:#fff}.rule{stroke:#dcdce0;fill:none}";

struct page {
    const struct chains_view *view;
    const struct chain_report *report;
    struct out body, text;
    double y;                            /* where the next panel begins */
    VEC(u32) groups;                     /* the groups that are shown */
    const char **names, **slanted_names; /* by group, shortened to fit */
    struct arena arena;
};

/* Draws page->text, cut to `width` at its start or its end, and empties it. */
static void draw_cut_text(struct page *page, double x, double y, double width, const char *class,
                          bool keeps_end)
{
    struct out whole = {0};
    text_escape(&whole, out_string(&page->text), NULL);
    const char *text = out_string(&whole);
    size_t fitting = (size_t)(width / CHARACTER_WIDTH);
    write_cut(out_reset(&page->text), text, fitting, keeps_end, TINT_NONE);

    out_printf(&page->body, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, class);
    svg_write_text(&page->body, out_string(&page->text));
    if (text_width(text) > fitting) {
        out_text(&page->body, "<title>");
        svg_write_text(&page->body, text);
        out_text(&page->body, "</title>");
    }
    out_text(&page->body, "</text>\n");
    out_reset(&page->text);
    out_deinit(&whole);
}

static void draw_buffered_text(struct page *page, double x, double y, double width,
                               const char *class)
{
    draw_cut_text(page, x, y, width, class, false);
}

static void draw_text(struct page *page, double x, double y, double width, const char *class,
                      const char *text)
{
    out_text(&page->text, text);
    draw_buffered_text(page, x, y, width, class);
}

static void draw_name(struct page *page, double x, double y, double width, const char *const *names,
                      u32 group)
{
    const char *whole = view_group_name(page->view, group);
    bool is_shortened = !text_equal(names[group], whole);
    if (is_shortened) {
        out_text(&page->body, "<g><title>");
        svg_write_text(&page->body, whole);
        out_text(&page->body, "</title>");
    }
    draw_text(page, x, y, width, "end", names[group]);
    out_text(&page->body, is_shortened ? "</g>\n" : "");
}

/* Uses page->text as the box's tooltip, and empties it. */
static void draw_box(struct page *page, double x, double y, double width, double height, u32 color)
{
    out_printf(
        &page->body,
        "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"2\" fill=\"#%06" PRIx32
        "\"><title>",
        x, y, width, height, color);
    svg_write_text(&page->body, out_string(&page->text));
    out_text(&page->body, "</title></rect>\n");
    out_reset(&page->text);
}

static double share_of(u64 part, u64 whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void draw_heading(struct page *page, double x, const char *heading, const char *explanation)
{
    draw_text(page, x, page->y + 36, PAGE_WIDTH, "heading", heading);
    draw_text(page, x, page->y + 54, PAGE_WIDTH, "quiet", explanation);
}

static void draw_side_by_side(struct page *page, const char *what, u64 application, u64 whole)
{
    double left = MARGIN + NAME_WIDTH, width = PAGE_WIDTH - MARGIN - left,
           share = share_of(application, whole);
    draw_text(page, left - 10, page->y + 16, NAME_WIDTH, "end", what);
    draw_box(page, left, page->y, width * share, ROW_HEIGHT + 2, ORANGE);
    draw_box(page, left + width * share, page->y, width * (1 - share), ROW_HEIGHT + 2, 0xa9c5ee);
    out_printf(&page->text, "application %.1f%%", 100 * share);
    draw_buffered_text(page, left + 8, page->y + 16, width, "");
    out_printf(&page->text, "everything else %.1f%%", 100 * (1 - share));
    draw_buffered_text(page, left + width - 8, page->y + 16, width, "end");
    page->y += ROW_HEIGHT + 8;
}

static void draw_application(struct page *page)
{
    const struct chain_report *report = page->report;
    draw_text(page, MARGIN, page->y + 36, PAGE_WIDTH, "heading",
              "Application code and all other code");
    page->y += 50;
    if (report->total.cycles)
        draw_side_by_side(page, view_cost_name(page->view), report->application.cycles,
                          report->total.cycles);
    draw_side_by_side(page, "entries", report->application.entries, report->total.entries);
}

struct measure {
    const char *name;
    size_t field; /* its offset in struct chain_group */
    u64 whole;
};

static u64 measure_of(const struct page *page, const struct measure *measure, u32 group)
{
    return *(const u64 *)((const u8 *)&page->report->groups.items[group] + measure->field);
}

/* Each column has its own scale. */
static void draw_bars(struct page *page, const struct measure *measure, double x, double width)
{
    u64 greatest = 0;
    vec_foreach (group, &page->groups)
        greatest = MAX(greatest, measure_of(page, measure, *group));
    draw_text(page, x, page->y, width, "quiet", measure->name);
    for (size_t row = 0; row < page->groups.count; row++) {
        u64 part = measure_of(page, measure, page->groups.items[row]);
        double share = share_of(part, measure->whole),
               length = share_of(part, greatest) * (width - 70),
               y = page->y + 8 + (double)row * ROW_HEIGHT;
        text_grouped(&page->text, part);
        draw_box(page, x, y, part ? fmax(length, 1) : 0, ROW_HEIGHT - 6, BLUE);
        out_printf(&page->text, "%.1f%%", 100 * share);
        draw_buffered_text(page, x + length + 5, y + 12, 60, "");
    }
}

static void draw_shares(struct page *page)
{
    const struct chain_report *report = page->report;
    const struct measure all[] = {
        {view_cost_name(page->view), offsetof(struct chain_group, counts.cycles),
         report->total.cycles},
        {"entries", offsetof(struct chain_group, counts.entries), report->total.entries},
        {"chains that contain it", offsetof(struct chain_group, containing), report->chains},
        {"chains that end in it", offsetof(struct chain_group, ending), report->chains},
        {"mispredicted entries", offsetof(struct chain_group, counts.mispredicted),
         report->total.mispredicted},
    };
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(all); i++)
        count += all[i].whole > 0;

    draw_text(page, MARGIN, page->y + 36, PAGE_WIDTH, "heading", "Shares");
    page->y += 50;
    double x = MARGIN + NAME_WIDTH, width = (PAGE_WIDTH - MARGIN - x) / (double)MAX(count, 1);
    for (size_t row = 0; row < page->groups.count; row++)
        draw_name(page, x - 10, page->y + 20 + (double)row * ROW_HEIGHT, NAME_WIDTH - 10,
                  page->names, page->groups.items[row]);
    for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
        if (all[i].whole) {
            draw_bars(page, &all[i], x, width);
            x += width;
        }
    }
    page->y += 8 + (double)page->groups.count * ROW_HEIGHT;
}

static void draw_pair(struct page *page, u32 first, u32 then, double x, double y, double size)
{
    const struct chain_pair *pair = &page->report->pairs[first][then];
    double share = share_of(pair->chains, page->report->chains),
           distance = share_of(pair->distances, pair->chains);
    out_printf(&page->text, "%s, then %s: ", view_group_name(page->view, first),
               view_group_name(page->view, then));
    text_count(&page->text, pair->chains, "chain");
    out_printf(&page->text, " (%.1f%%)", 100 * share);
    draw_box(page, x, y, size - 2, size - 2,
             pair->chains ? color_from_hsl(216, 0.62, 0.93 - 0.55 * sqrt(share)) : 0xf1f1f0);
    if (pair->chains) {
        out_printf(&page->text, distance < 9.95 ? "%.1f" : "%.0f", distance);
        draw_buffered_text(page, x + size / 2 - 1, y + size / 2 + 3, size + 8,
                           share > 0.4 ? "middle light" : "middle");
    }
}

/* Returns the y coordinate of the panel's bottom. */
static double draw_heat_map(struct page *page)
{
    size_t count = MIN(page->report->paired, HEAT_MAP_GROUPS);
    double size = fmin(52, 480 / (double)MAX(count, 1)), left = MARGIN + NAME_WIDTH,
           top = page->y + 68;
    draw_heading(
        page, MARGIN, "What follows what",
        "Darker: more chains have the row before the column. Number: mean distance, in entries.");
    for (u32 first = 0; first < count; first++) {
        draw_name(page, left - 10, top + (first + 0.5) * size + 3, NAME_WIDTH - 10, page->names,
                  first);
        for (u32 then = 0; then < count; then++)
            draw_pair(page, first, then, left + then * size, top + first * size, size);
        out_printf(&page->body, "<g transform=\"translate(%.1f %.1f) rotate(-40)\">",
                   left + (first + 0.5) * size + 3, top + (double)count * size + 10);
        draw_name(page, 0, 0, SLANTED_NAME_WIDTH, page->slanted_names, first);
        out_text(&page->body, "</g>\n");
    }
    return top + (double)count * size + 90;
}

static double draw_curve(struct page *page)
{
    double left = PAGE_WIDTH - MARGIN - CURVE_WIDTH - 16, bottom = page->y + 72 + CURVE_HEIGHT;
    out_printf(&page->text, "Cumulative share of %s, hottest chains first",
               view_cost_name(page->view));
    draw_buffered_text(page, left - 40, page->y + 54, PAGE_WIDTH, "quiet");
    draw_text(page, left - 40, page->y + 36, PAGE_WIDTH, "heading", "Share of the hottest chains");
    for (int percent = 0; percent <= 100; percent += 25) {
        double x = left + CURVE_WIDTH * percent / 100.0,
               y = bottom - CURVE_HEIGHT * percent / 100.0;
        out_printf(&page->body, "<path class=\"rule\" d=\"M%.1f %.1fh%dM%.1f %.1fv-%d\"/>\n", left,
                   y, CURVE_WIDTH, x, bottom, CURVE_HEIGHT);
        out_printf(&page->text, "%d%%", percent);
        draw_buffered_text(page, left - 6, y + 4, 60, "end quiet");
        out_printf(&page->text, "%d%%", percent);
        draw_buffered_text(page, x, bottom + 16, 60, "middle quiet");
    }
    out_printf(&page->body,
               "<polyline fill=\"none\" stroke=\"#%06x\" stroke-width=\"2.5\" points=\"", BLUE);
    for (size_t point = 0; point < CURVE_POINTS; point++)
        out_printf(&page->body, "%.1f,%.1f ",
                   left + CURVE_WIDTH * (double)point / (CURVE_POINTS - 1),
                   bottom - CURVE_HEIGHT * page->report->curve[point]);
    out_text(&page->body, "\"/>\n");
    return bottom + 20;
}

static void draw_frequent(struct page *page)
{
    const struct chain_report *report = page->report;
    draw_heading(page, MARGIN, "The most frequent chains",
                 "Each percentage is a share of all chains. The oldest entry comes first.");
    page->y += 66;
    double left = MARGIN + NAME_WIDTH;
    for (size_t i = 0; i < MIN(report->frequent.count, FREQUENT_SHOWN); i++) {
        const struct frequent_chain *chain = &report->frequent.items[i];
        double length = (NAME_WIDTH - 70) * share_of(chain->count, report->frequent.items->count);
        text_count(&page->text, chain->count, "chain");
        draw_box(page, left - 10 - length, page->y, length, ROW_HEIGHT - 6, BLUE);
        out_printf(&page->text, "%.1f%%", 100 * share_of(chain->count, report->chains));
        draw_buffered_text(page, left - 15 - length, page->y + 12, 60, "end");
        for (size_t at = 0; at < chain->length;) {
            out_text(&page->text, at ? " " : "");
            at = write_chain_run(&page->text, page->names, chain, at);
        }
        /* Chains from call stacks all begin alike. */
        draw_cut_text(page, left, page->y + 12, PAGE_WIDTH - MARGIN - left, "", true);
        page->y += ROW_HEIGHT;
    }
}

static void shorten_names(struct page *page)
{
    const struct chains_view *view = page->view;
    size_t paired = MIN(page->report->paired, HEAT_MAP_GROUPS),
           listed = page->groups.count ? *vec_last(&page->groups) + 1 : 0;
    page->names = view_whole_names(view, &page->arena);
    view_shorten_names(view, page->names, MAX(paired, listed),
                       MIN(page->report->frequent.count, FREQUENT_SHOWN),
                       (size_t)((NAME_WIDTH - 10) / CHARACTER_WIDTH), &page->arena);
    page->slanted_names = view_whole_names(view, &page->arena);
    view_shorten_names(view, page->slanted_names, paired, 0,
                       (size_t)(SLANTED_NAME_WIDTH / CHARACTER_WIDTH), &page->arena);
}

void draw_chain_charts(const struct chains_view *view, struct out *out, size_t top)
{
    struct page page = {.view = view, .report = view->report, .y = 56};
    for (u32 i = 0;
         i < view->report->groups.count && page.groups.count < (top ? top : DEFAULT_GROUPS); i++) {
        if (view_shows(view, i))
            vec_push(&page.groups, i);
    }
    shorten_names(&page);
    draw_text(&page, MARGIN, 36, PAGE_WIDTH, "title",
              view->options->by_function ? "Chains by function" : "Chains by category");
    view_write_summary(view, &page.text);
    draw_buffered_text(&page, MARGIN, 56, PAGE_WIDTH - 2 * MARGIN, "quiet");
    if (view->selection->profile->guesses_categories)
        draw_text(&page, MARGIN, page.y += 18, PAGE_WIDTH - 2 * MARGIN, "quiet", GUESSES_NOTE);
    draw_application(&page);
    draw_shares(&page);
    double bottom = draw_heat_map(&page);
    page.y = fmax(bottom, view->report->total.cycles ? draw_curve(&page) : 0);
    draw_frequent(&page);

    out_printf(
        out,
        SVG_OPENING
        "width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" font-size=\"12\" "
        "font-family=\"" SVG_FONT "\">\n"
        "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fcfcfb\"/>\n%s</svg>\n",
        PAGE_WIDTH, page.y + MARGIN, PAGE_WIDTH, page.y + MARGIN, style_sheet,
        out_string(&page.body));
    out_deinit(&page.body);
    out_deinit(&page.text);
    vec_deinit(&page.groups);
    arena_deinit(&page.arena);
}
