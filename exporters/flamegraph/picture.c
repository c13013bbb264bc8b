#include "exporters/flamegraph/picture.h"

#include "base/text.h"
#include "exporters/common/grid.h"
#include "profile/analysis/compare/comparison.h"
#include "profile/contexts.h"

#include <math.h>

#define DEFAULT_FONT_SIZE 12
#define DEFAULT_FONT_WIDTH 0.59
#define DEFAULT_FRAME_HEIGHT 18

/* Narrower boxes have too few samples for their ratios to set the range of colours. */
#define MIN_SHARE_FOR_RANGE 0.01
#define LEAST_RATIO_RANGE 2
#define GREATEST_RATIO_RANGE 16

static const char *default_title(const struct picture *picture)
{
    if (picture->style.in_time)
        return "Flame Chart";
    if (picture->coloring == COLOR_BY_CHANGE || picture->coloring == COLOR_BY_RATIO)
        return picture->coloring == COLOR_BY_CHANGE ? "Differential Flame Graph"
                                                    : "Ratio Flame Graph";
    return picture->options.inverted ? "Icicle Graph" : "Flame Graph";
}

static void fill_defaults(struct picture *picture)
{
    struct flamegraph_options *options = &picture->options;
    options->title = options->title ? options->title : default_title(picture);
    options->name_type = options->name_type ? options->name_type : "Function:";
    options->font = options->font ? options->font : SVG_FONT;
    options->font_size = options->font_size ? options->font_size : DEFAULT_FONT_SIZE;
    options->font_width = options->font_width ? options->font_width : DEFAULT_FONT_WIDTH;
    options->frame_height = options->frame_height ? options->frame_height : DEFAULT_FRAME_HEIGHT;
    options->factor = options->factor ? options->factor : 1;
    options->palette = options->palette ? options->palette : palette_default();
    if (!options->background.is_set)
        options->background = palette_background(options->palette);
}

static void choose_unit(struct picture *picture)
{
    const struct selection *selection = picture->widths;
    const char *unit = selection_unit(selection);
    picture->scale = picture->options.factor / pow(10, selection_decimals(selection));
    picture->with_samples = selection_shows_samples(selection);
    if (picture->options.count_name)
        picture->noun = picture->options.count_name;
    else if (selection->by_samples && !selection_event(selection)->is_exact)
        picture->noun = "samples";
    else if (!text_equal(unit, UNIT_NANOSECONDS))
        picture->noun = text_equal(unit, UNIT_COUNT) ? selection->name : unit;
}

static int compare_categories(const void *a, const void *b, void *profile)
{
    return profile_compare_texts(profile, *(const text_id *)a, *(const text_id *)b);
}

static void list_categories(struct picture *picture)
{
    TABLE(text_id) seen = {0};
    vec_foreach (name, &picture->calls.node_names) {
        if (name->category != NO_ID &&
            table_intern(&seen, &name->category) == picture->categories.count)
            vec_push(&picture->categories, name->category);
    }
    table_deinit(&seen);
    vec_sort(&picture->categories, compare_categories, picture->selection->profile);
}

u32 picture_category_color(const struct picture *picture, text_id category, const char *function)
{
    text_id application = picture->selection->profile->unmatched_category;
    size_t nth = 0;
    for (const text_id *other = picture->categories.items; *other != category; other++)
        nth += *other != application;
    return category_color(nth, category == application, function);
}

static double find_ratio_range(const struct layout *layout)
{
    double range = LEAST_RATIO_RANGE, middle = layout->boxes.items->ratio;
    vec_foreach (box, &layout->boxes) {
        if ((double)box->value >= MIN_SHARE_FOR_RANGE * (double)layout->whole)
            range = fmax(range, box->ratio > middle ? box->ratio / middle : middle / box->ratio);
    }
    return fmin(range, GREATEST_RATIO_RANGE);
}

/*
 * Each context's state, which the caller frees; or NULL unless every selected row has one. A pprof
 * file can have the event `wall` from another tool, without these states.
 */
static enum thread_state *find_states(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    enum derived_event event =
        derived_event_named(profile_text(profile, selection_event(selection)->key.name));
    if (event != DERIVED_OFF_CPU && event != DERIVED_WALL)
        return NULL;
    enum thread_state *states = profile_context_states(profile);
    bool has_all = true;
    vec_foreach (row, &profile->rows)
        has_all &= states[row->key.context] != STATE_COUNT || !selection_has(selection, &row->key);
    if (has_all)
        return states;
    free(states);
    return NULL;
}

void picture_init(struct picture *picture, struct out *out, const struct selection *selection,
                  const struct name_style *style, const struct flamegraph_options *options,
                  struct pool *pool)
{
    *picture = (struct picture){
        .out = out,
        .selection = selection,
        .widths = widths_of(selection),
        .style = *style,
        .options = *options,
    };
    enum thread_state *states = style->states ? find_states(selection) : NULL;
    picture->style.states = states != NULL;
    picture->coloring = coloring_of(selection, &picture->style);
    picture->style.by_spelling = picture->coloring == COLOR_BY_CHANGE;
    picture->style.categories &= picture->coloring == COLOR_BY_NAME;
    style = &picture->style;
    fill_defaults(picture);
    choose_unit(picture);
    picture->top = round(picture->options.font_size *
                         (5.5 + (options->subtitle ? 1.5 : 0) + (style->categories ? 1.5 : 0)));
    picture->bottom = round(picture->options.font_size * 3);

    call_tree_init(&picture->calls, selection, style, states, pool);
    free(states);
    layout_init(&picture->layout, &picture->calls, selection, style, &picture->options);
    list_categories(picture);
    if (picture->coloring == COLOR_BY_RATIO)
        picture->ratio_range = find_ratio_range(&picture->layout);
    size_t name_count = picture->calls.node_names.count;
    picture->name_colors =
        memset(mem_alloc(name_count, sizeof(u32)), 0xff, name_count * sizeof(u32));
}

void picture_deinit(struct picture *picture)
{
    call_tree_deinit(&picture->calls);
    layout_deinit(&picture->layout);
    free(picture->name_colors);
    free(picture->name_forms);
    arena_deinit(&picture->arena);
    vec_deinit(&picture->categories);
    out_deinit(&picture->scratch);
}

const char *picture_name(const struct picture *picture, const struct box *box)
{
    const struct call_tree *calls = &picture->calls;
    if (box->name_id == NO_ID)
        return box->is_vanished ? VANISHED_NAME : ROOT_NAME;
    return interned(&calls->texts, calls->node_names.items[box->name_id].text);
}

enum node_kind picture_kind(const struct picture *picture, const struct box *box)
{
    return box->name_id == NO_ID ? NODE_THREAD : picture->calls.node_names.items[box->name_id].kind;
}

struct name_forms picture_name_forms(struct picture *picture, const struct box *box)
{
    const char *name = picture_name(picture, box);
    if (picture_kind(picture, box) == NODE_THREAD)
        return (struct name_forms){.list = {name}, .count = 1};
    if (!picture->name_forms)
        picture->name_forms = NEW_ARRAY(struct name_forms, picture->calls.node_names.count);
    if (!picture->name_forms[box->name_id].count)
        picture->name_forms[box->name_id] = short_name_forms(name, &picture->arena);
    return picture->name_forms[box->name_id];
}

u32 picture_color(struct picture *picture, const struct box *box)
{
    const struct flamegraph_options *options = &picture->options;
    if (picture->coloring == COLOR_BY_RATIO)
        return ratio_color(log(box->ratio / picture->layout.boxes.items->ratio) /
                           log(picture->ratio_range));
    if (picture->coloring == COLOR_BY_CHANGE && box->is_vanished)
        return change_color(COMPARE(box->change, 0), 1);
    if (picture->coloring == COLOR_BY_CHANGE)
        return change_color((double)box->change / (double)MAX(picture->layout.greatest_change, 1),
                            box->certainty);
    if (picture->coloring == COLOR_BY_STATE && picture_kind(picture, box) != NODE_WAKER)
        return state_color(box->main_state, picture_name(picture, box));
    if (box->name_id != NO_ID && picture->name_colors[box->name_id] != NO_ID)
        return picture->name_colors[box->name_id];

    const char *name = picture_name(picture, box);
    u32 color = palette_color(options->palette, name, picture_kind(picture, box));
    if (box->name_id == NO_ID)
        return color;
    text_id category = picture->calls.node_names.items[box->name_id].category;
    if (category != NO_ID)
        color = picture_category_color(picture, category, name);
    if (options->palette_map)
        color = palette_map_intern(options->palette_map, name, color);
    return picture->name_colors[box->name_id] = color;
}

static void write_number(struct out *out, double number)
{
    double thousandths = round(fmod(number, 1) * 1000);
    text_grouped(out, (u64)fmin(number, 0x1p63) + (thousandths == 1000));
    if (thousandths > 0 && thousandths < 1000) {
        out_printf(out, ".%03.0f", thousandths);
        while (out->bytes[out->size - 1] == '0')
            out->size--;
    }
}

void picture_write_amount(const struct picture *picture, struct out *out, const struct box *box)
{
    double number = (double)box->value * picture->scale;
    if (picture->noun) {
        write_number(out, number);
        out_printf(out, " %s", picture->noun);
    } else {
        text_duration(out, (u64)fmin(round(number), 0x1p63));
    }
    if (picture->with_samples) {
        out_text(out, ", ");
        text_count(out, box->samples, "sample");
    }
}

static void write_change(const struct picture *picture, struct out *out, const char *cost,
                         i64 change)
{
    out_printf(out, "%s%c", cost, change < 0 ? '-' : '+');
    write_percent(out, magnitude(change), picture->layout.baseline_whole);
    out_char(out, '%');
}

static void write_states(struct out *out, const struct box *box)
{
    const char *separator = "";
    for (size_t state = 0; state < STATE_COUNT; state++) {
        if (box->state_percents[state]) {
            out_printf(out, "%s%d%% %s", separator, box->state_percents[state],
                       thread_state_names[state]);
            separator = ", ";
        }
    }
}

void picture_write_remark(const struct picture *picture, struct out *out, const struct box *box)
{
    if (picture->coloring == COLOR_BY_RATIO) {
        out_text(out, "ratio ");
        text_significant(out, box->ratio, READABLE_DIGITS);
    } else if (picture->coloring == COLOR_BY_STATE) {
        write_states(out, box);
    } else if (box->is_vanished) {
        out_text(out, box->change ? "vanished" : "in callees that only the baseline has");
    } else if (picture->coloring == COLOR_BY_CHANGE) {
        write_change(picture, out, "self ", box->self_change);
        write_change(picture, out, ", total ", box->total_change);
        out_text(out, " of the baseline");
    }
}
