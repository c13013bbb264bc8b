#include "exporters/flamegraph/flamegraph.h"

#include "base/text.h"
#include "exporters/common/grid.h"
#include "exporters/flamegraph/data.h"
#include "exporters/flamegraph/picture.h"

#include <math.h>

static const char style_sheet[] = {
#include "exporters/flamegraph/flamegraph.css.inc"
};

/* The modules of script/, joined. */
static const char script[] = {
#include "exporters/flamegraph/script.js.inc"
};

static double rows_height(const struct picture *picture)
{
    return (picture->layout.drawn_depth + 1) * picture->options.frame_height;
}

static double whole_height(const struct picture *picture)
{
    return picture->top + rows_height(picture) + picture->bottom;
}

static void write_opening(const struct picture *picture)
{
    const struct flamegraph_options *options = &picture->options;
    struct out *out = picture->out;
    out_text(out, SVG_OPENING);
    if (options->width)
        out_printf(out, "width=\"%g\"", options->width);
    else
        out_text(out, "width=\"100%\"");
    out_printf(out, " height=\"%.8g\" font-size=\"%g\" font-family=\"", whole_height(picture),
               options->font_size);
    svg_write_text(out, options->font);
    out_printf(out, "\" style=\"background:#%06" PRIx32 "\">\n", options->background.bottom);
    if (options->notes) {
        out_text(out, "<desc>");
        svg_write_text(out, options->notes);
        out_text(out, "</desc>\n");
    }
    out_printf(out,
               "<style>\n%s</style>\n"
               "<linearGradient id=\"paper\" x2=\"0\" y2=\"1\"><stop stop-color=\"#%06" PRIx32
               "\"/>"
               "<stop offset=\"1\" stop-color=\"#%06" PRIx32 "\"/></linearGradient>\n"
               "<rect width=\"100%%\" height=\"100%%\" fill=\"url(#paper)\"/>\n",
               style_sheet, options->background.top, options->background.bottom);
}

static void write_tooltip(struct picture *picture, const struct box *box)
{
    struct out *text = out_reset(&picture->scratch);
    out_printf(text, "%s (", picture_name(picture, box));
    picture_write_amount(picture, text, box);
    out_text(text, ", ");
    write_percent(text, box->value, picture->layout.whole);
    out_text(text, picture->coloring == COLOR_BY_NAME ? "%" : "%; ");
    picture_write_remark(picture, text, box);
    out_char(text, ')');
    svg_write_text(picture->out, out_string(text));
}

static void write_box_text(struct picture *picture, const struct box *box, double x, double width,
                           double y)
{
    const struct flamegraph_options *options = &picture->options;
    double pixels = width / 100 * (options->width ? options->width : NOMINAL_WIDTH) *
                    (100 - 2 * SIDE_MARGIN) / 100;
    double fitting = floor((pixels - 2 * TEXT_INSET) / (options->font_size * options->font_width));
    if (fitting < MIN_TEXT_LENGTH)
        return;
    struct name_forms forms = picture_name_forms(picture, box);
    const char *name = forms.list[0];
    for (size_t i = 1; i < forms.count && (double)text_width(name) > fitting; i++)
        name = forms.list[i];
    bool cut = (double)text_width(name) > fitting;
    struct out *text = out_reset(&picture->scratch);
    out_bytes(text, name,
              cut ? text_prefix_size(name, (size_t)fitting - ELLIPSIS_WIDTH) : strlen(name));
    out_text(text, cut ? "…" : "");

    double baseline = y + (options->frame_height - 1) / 2 + options->font_size * BASELINE_DROP;
    out_printf(picture->out, "<text x=\"%.4f%%\" dx=\"%d\" y=\"%.8g\">", x, TEXT_INSET, baseline);
    svg_write_text(picture->out, out_string(text));
    out_text(picture->out, "</text>");
}

/* y is relative to the root, so the script can make room for deeper boxes by moving one element. */
static void write_box(struct picture *picture, const struct box *box)
{
    const struct flamegraph_options *options = &picture->options;
    double extent = (double)picture->layout.extent;
    double x = 100 * (double)box->start / extent, width = 100 * (double)box->value / extent;
    double y = options->frame_height * (options->inverted ? box->depth : -(box->depth + 1.0));

    out_text(picture->out, "<g><title>");
    write_tooltip(picture, box);
    out_printf(
        picture->out,
        "</title><rect x=\"%.4f%%\" y=\"%.8g\" width=\"%.4f%%\" height=\"%g\" fill=\"#%06" PRIx32
        "\"/>",
        x, y, width, options->frame_height - 1, picture_color(picture, box));
    write_box_text(picture, box, x, width, y);
    out_text(picture->out, "</g>\n");
}

static void write_boxes(struct picture *picture)
{
    double root_edge = picture->top + (picture->options.inverted ? 0 : rows_height(picture));
    out_printf(picture->out,
               "<svg id=\"frames\" x=\"%d%%\" y=\"%.8g\" width=\"%d%%\" overflow=\"visible\">\n",
               SIDE_MARGIN, root_edge, 100 - 2 * SIDE_MARGIN);
    vec_foreach (box, &picture->layout.boxes) {
        if (box->value >= picture->layout.least_drawn || !box->depth)
            write_box(picture, box);
    }
    out_text(picture->out, "</svg>\n");
}

static void write_legend_entry(struct out *out, u32 color, const char *meaning)
{
    out_printf(out, "\u2003<tspan fill=\"#%06" PRIx32 "\" class=\"swatch\">■</tspan> ", color);
    svg_write_text(out, meaning);
}

static void write_ratio_legend(struct picture *picture)
{
    for (int level = -1; level <= 1; level++) {
        struct out *text = out_reset(&picture->scratch);
        out_text(text, level < 0 ? "≤ " : level > 0 ? "≥ " : "");
        text_significant(text,
                         picture->layout.boxes.items->ratio * pow(picture->ratio_range, level),
                         READABLE_DIGITS);
        if (level > 0)
            out_printf(text, " %s per %s", picture->selection->name, picture->widths->name);
        write_legend_entry(picture->out, ratio_color(level), out_string(text));
    }
}

static void write_legend(struct picture *picture, double y)
{
    static const char *const meanings[NODE_KINDS] = {
        [NODE_USER] = "user",     [NODE_KERNEL] = "kernel",   [NODE_JIT] = "JIT",
        [NODE_WAKER] = "waker",   [NODE_INLINED] = "inlined", [NODE_UNNAMED] = "no name",
        [NODE_THREAD] = "thread",
    };
    const struct flamegraph_options *options = &picture->options;
    bool present[NODE_KINDS] = {0};
    vec_foreach (box, &picture->layout.boxes)
        present[picture_kind(picture, box)] |= box->depth > 0;

    out_printf(picture->out,
               "<text id=\"legend\" class=\"quiet\" x=\"%d%%\" y=\"%g\" text-anchor=\"end\">",
               100 - SIDE_MARGIN, y);
    if (picture->coloring == COLOR_BY_RATIO) {
        write_ratio_legend(picture);
    } else if (picture->coloring == COLOR_BY_CHANGE) {
        double sign = options->negate ? -1 : 1;
        write_legend_entry(picture->out, change_color(-sign, 1), "less");
        write_legend_entry(picture->out, change_color(sign, 1),
                           options->change == COST_TOTAL ? "more, including callees"
                                                         : "more, in the function itself");
    } else if (picture->coloring == COLOR_BY_STATE) {
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            write_legend_entry(picture->out, state_color(state, ""), thread_state_names[state]);
        if (present[NODE_WAKER])
            write_legend_entry(picture->out, palette_color(options->palette, "", NODE_WAKER),
                               meanings[NODE_WAKER]);
    } else if (picture->style.categories) {
        vec_foreach (category, &picture->categories)
            write_legend_entry(picture->out, picture_category_color(picture, *category, ""),
                               profile_text(picture->selection->profile, *category));
    } else if (palette_shows_kinds(options->palette)) {
        for (enum node_kind kind = 0; kind < NODE_KINDS; kind++) {
            if (present[kind])
                write_legend_entry(picture->out,
                                   palette_color(options->palette, meanings[kind], kind),
                                   meanings[kind]);
        }
    }
    out_text(picture->out, "</text>\n");
}

static void write_line(struct picture *picture, const char *attributes, double y, const char *text)
{
    out_printf(picture->out, "<text %s x=\"%d%%\" y=\"%g\">", attributes, SIDE_MARGIN, y);
    svg_write_text(picture->out, text);
    out_text(picture->out, "</text>\n");
}

static const char *summary(struct picture *picture)
{
    struct out *text = out_reset(&picture->scratch);
    const struct selection *selection = picture->selection, *baseline = selection->baseline;
    if (picture->noun != picture->widths->name)
        out_printf(text, "%s · ", picture->widths->name);
    picture_write_amount(picture, text, picture->layout.boxes.items);
    if (picture->coloring == COLOR_BY_CHANGE) {
        out_text(text, " · was ");
        picture_write_amount(picture, text,
                             &(struct box){.value = selection_value(baseline, baseline->total),
                                           .samples = baseline->total.samples});
        out_text(text, selection->normalizes ? ", here scaled to the same total" : "");
        if (selection_scales_by_runs(selection))
            out_printf(text, ", here scaled by %zu/%zu", selection->run_count, baseline->run_count);
    }
    if (picture->style.categories && selection->profile->guesses_categories)
        out_text(text, " · the categories are guesses; set your own with --categories");
    if (picture->style.reverse)
        out_text(text, " · merged from the leaves");
    if (!picture->layout.is_complete)
        out_text(text, " · the narrowest frames are left out");
    return out_string(text);
}

static void write_header_and_footer(struct picture *picture)
{
    const struct flamegraph_options *options = &picture->options;
    struct out *out = picture->out;
    double em = options->font_size,
           summary_y = picture->top - (picture->style.categories ? 3 : 1.5) * em;

    out_printf(out,
               "<g id=\"header\"><rect width=\"100%%\" height=\"%g\" fill=\"#%06" PRIx32 "\"/>\n",
               picture->top - em / 2, options->background.top);
    write_line(picture, "id=\"title\"", 2.25 * em, options->title);
    if (options->subtitle)
        write_line(picture, "id=\"subtitle\"", 4 * em, options->subtitle);
    write_line(picture, "id=\"summary\" class=\"quiet\"", summary_y, summary(picture));
    write_legend(picture, picture->top - 1.5 * em);
    out_printf(out,
               "</g>\n<g id=\"footer\" transform=\"translate(0 %.8g)\">"
               "<rect y=\"%g\" width=\"100%%\" height=\"%g\" fill=\"#%06" PRIx32 "\"/>\n",
               whole_height(picture) - picture->bottom, em / 2, picture->bottom - em / 2,
               options->background.bottom);
    write_line(picture, "id=\"details\"", 2 * em, "");
    out_text(out, "</g>\n");
}

/* Text from the profile reaches the script as data in an element, and never as code. */
static void write_script(struct picture *picture)
{
    static const struct escapes entities = {
        .ascii = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\n'] = "\n"}};
    struct out data = {0};
    picture_write_data(picture, &data, picture->out->sent + picture->out->size + sizeof script);
    out_text(picture->out, "<metadata id=\"data\">");
    text_escape(picture->out, out_string(&data), &entities);
    out_printf(picture->out, "</metadata>\n<script><![CDATA[\n%s]]></script>\n", script);
    out_deinit(&data);
}

void export_flamegraph(struct out *out, const struct selection *selection,
                       const struct name_style *style, const struct flamegraph_options *options,
                       struct pool *pool)
{
    struct picture picture;
    picture_init(&picture, out, selection, style, options, pool);
    write_opening(&picture);
    write_boxes(&picture);
    write_header_and_footer(&picture);
    write_script(&picture);
    out_text(out, "</svg>\n");
    picture_deinit(&picture);
}
