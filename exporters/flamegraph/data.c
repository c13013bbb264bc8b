#include "exporters/flamegraph/data.h"

#include "exporters/flamegraph/search_index.h"

/* The search index gets what is left of this size, within the two limits. */
#define FILE_BUDGET 1950000
#define LEAST_INDEX_BUDGET (100 * KIB)
#define GREATEST_INDEX_BUDGET (700 * KIB)

/* The roots of both towers have NO_ID as their name_id, but are shown under different names. */
struct name_key {
    u32 name_id, is_vanished_root;
};

struct data_writer {
    struct picture *picture;
    struct json json;
    u64 step; /* every start and value is a multiple of this */
    TABLE(struct name_key) names;
    struct interner remarks;
    VEC(u64) ends; /* by depth: where the last box ended, or its parent began */
};

static u64 common_divisor(u64 a, u64 b)
{
    while (b) {
        u64 rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

typedef u64 field_fn(struct data_writer *self, const struct box *box);

static u64 depth_of(struct data_writer *self, const struct box *box)
{
    (void)self;
    return box->depth;
}

static u64 space_before(struct data_writer *self, const struct box *box)
{
    u64 space = self->ends.count ? box->start - self->ends.items[box->depth] : 0;
    self->ends.count = box->depth;
    vec_push(&self->ends, box->start + box->value);
    vec_push(&self->ends, box->start);
    return space / self->step;
}

static u64 value_of(struct data_writer *self, const struct box *box)
{
    return box->value / self->step;
}

static u64 samples_of(struct data_writer *self, const struct box *box)
{
    (void)self;
    return box->samples;
}

static u64 remark_of(struct data_writer *self, const struct box *box)
{
    picture_write_remark(self->picture, out_reset(&self->picture->scratch), box);
    return intern(&self->remarks, out_string(&self->picture->scratch));
}

static u64 name_of(struct data_writer *self, const struct box *box)
{
    return table_intern(&self->names,
                        &(struct name_key){box->name_id, box->is_vanished && !box->depth});
}

static u64 color_of(struct data_writer *self, const struct box *box)
{
    return picture_color(self->picture, box);
}

static void write_column(struct data_writer *self, const char *key, field_fn *field, bool wanted)
{
    struct out *out = json_member(&self->json, key);
    const struct layout *layout = &self->picture->layout;
    out_char(out, '[');
    for (size_t i = 0; wanted && i < layout->boxes.count; i++) {
        if (i)
            out_char(out, ',');
        out_decimal(out, field(self, &layout->boxes.items[i]));
    }
    out_char(out, ']');
}

/* Unless colours follow names, each box has its own colour and remark. */
static bool colors_each_box(const struct data_writer *self)
{
    return self->picture->coloring != COLOR_BY_NAME;
}

static void write_remarks(struct data_writer *self)
{
    json_begin_array(&self->json, "remarkTexts");
    for (u32 i = 0; i < self->remarks.entries.count; i++)
        json_text(&self->json, NULL, interned(&self->remarks, i));
    json_end_array(&self->json);
}

/* The whole name is written as 0, or not at all if it is the only form. */
static void write_forms(struct data_writer *self, const struct box *box)
{
    struct name_forms forms = picture_name_forms(self->picture, box);
    for (size_t i = 0; i < forms.count; i++) {
        if (forms.list[i] != picture_name(self->picture, box))
            json_text(&self->json, NULL, forms.list[i]);
        else if (forms.count > 1)
            json_number(&self->json, NULL, 0);
    }
}

static void write_names(struct data_writer *self)
{
    struct json *json = &self->json;
    json_begin_array(json, "labels");
    vec_foreach (name, &self->names) {
        struct box box = {.name_id = name->name_id, .is_vanished = name->is_vanished_root};
        json_begin_array(json, NULL);
        json_text(json, NULL, picture_name(self->picture, &box));
        json_number(json, NULL, colors_each_box(self) ? 0 : picture_color(self->picture, &box));
        write_forms(self, &box);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_settings(struct data_writer *self)
{
    const struct picture *picture = self->picture;
    const struct flamegraph_options *options = &picture->options;
    struct json *json = &self->json;
    json_number(json, "step", self->step);
    json_number(json, "whole", picture->layout.whole);
    json_number(json, "extent", picture->layout.extent);
    json_number(json, "leastDrawn", picture->layout.least_drawn);
    json_flag(json, "inverted", options->inverted);
    json_text(json, "noun", picture->noun);
    json_text(json, "nameType", options->name_type);
    out_printf(json_member(json, "scale"), "%.17g", picture->scale);
    out_printf(json_member(json, "frameHeight"), "%g", options->frame_height);
    out_printf(json_member(json, "fontSize"), "%g", options->font_size);
    out_printf(json_member(json, "fontWidth"), "%g", options->font_width);
    out_printf(json_member(json, "top"), "%g", picture->top);
    out_printf(json_member(json, "bottom"), "%g", picture->bottom);
    json_number(json, "margin", SIDE_MARGIN);
    json_number(json, "textInset", TEXT_INSET);
    json_number(json, "minTextLength", MIN_TEXT_LENGTH);
    json_number(json, "ellipsisWidth", ELLIPSIS_WIDTH);
    out_printf(json_member(json, "baselineDrop"), "%g", BASELINE_DROP);
}

/* The size of the JSON so far, once the characters that XML reserves are escaped. */
static size_t escaped_size(const struct out *out)
{
    size_t size = 0;
    for (const char *at = out->bytes; at < out->bytes + out->size; at++)
        size += *at == '&' || *at == '<' || *at == '>' ? strlen("&amp;") : 1;
    return size;
}

static void write_search_index(struct data_writer *self, size_t spent)
{
    const struct call_tree *calls = &self->picture->calls;
    size_t count = calls->texts.entries.count;
    u32 *label_of = memset(mem_alloc(count, sizeof(u32)), 0xff, count * sizeof(u32));
    vec_foreach (name, &self->names) {
        if (name->name_id != NO_ID)
            label_of[calls->node_names.items[name->name_id].text] = name - self->names.items;
    }
    size_t left = FILE_BUDGET - MIN(spent + escaped_size(self->json.out), FILE_BUDGET);
    size_t budget = MIN(left, GREATEST_INDEX_BUDGET);
    picture_write_search_index(self->picture, &self->json, label_of,
                               MAX(budget, LEAST_INDEX_BUDGET));
    free(label_of);
}

void picture_write_data(struct picture *picture, struct out *out, size_t spent)
{
    struct data_writer self = {.picture = picture};
    json_init(&self.json, out);
    vec_foreach (box, &picture->layout.boxes)
        self.step = common_divisor(common_divisor(self.step, box->start), box->value);

    json_begin_object(&self.json, NULL);
    write_settings(&self);
    write_column(&self, "depths", depth_of, true);
    write_column(&self, "gaps", space_before, true);
    write_column(&self, "values", value_of, true);
    write_column(&self, "names", name_of, true);
    write_column(&self, "samples", samples_of, picture->with_samples);
    write_column(&self, "remarks", remark_of, colors_each_box(&self));
    write_column(&self, "colors", color_of, colors_each_box(&self));
    write_remarks(&self);
    write_names(&self);
    if (!picture->layout.is_complete)
        write_search_index(&self, spent);
    json_end_object(&self.json);

    table_deinit(&self.names);
    interner_deinit(&self.remarks);
    vec_deinit(&self.ends);
}
