/*
 * Samples go out in the order of a walk of the stack tree. That is the same in every run, and puts
 * like next to like, which compresses well. Runs of them are packed and compressed in parallel.
 */
#include "exporters/pprof/writer.h"

#define ROWS_PER_JOB 8192
#define LOOK_AHEAD ((size_t)4) /* rows */
#define LONGEST_VARINT 10

/* The numbers of fields, as in profile.proto. */
enum { PROFILE_SAMPLES = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABELS };
enum { LABEL_FIELD_KEY = 1, LABEL_FIELD_TEXT, LABEL_FIELD_NUMBER, LABEL_FIELD_UNIT };

struct ordered_row {
    u64 order; /* of the stack, then of the context */
    u32 row;
};

struct plan {
    const struct pprof_writer *writer;
    struct ordered_row *rows;
};

/* Neighbours run on different CPUs, so none shares a cache line with another. */
struct encoder {
    _Alignas(2 * CACHE_LINE_SIZE) const struct plan *plan;
    size_t first, end;
    i64 *values;
    u32 packed_stack; /* which `locations` holds */
    struct out locations, field, sample, plain;
    struct gzip_piece piece;
};

static u32 *rank_stacks(const struct profile *profile)
{
    u32 *location_ranks = NEW_ARRAY(u32, profile_location_count(profile));
    for (u32 i = 0; i < profile_location_count(profile); i++)
        location_ranks[i] = i;
    struct tree_children children;
    tree_children_init(&children, &profile->stacks, location_ranks);
    free(location_ranks);

    u32 *ranks = NEW_ARRAY(u32, profile->stacks.nodes.count), rank = 0;
    struct tree_walk walk;
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (!walk.leaving)
            ranks[walk.node] = rank++;
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    return ranks;
}

/* Rows are counted into place by stack, and only the few of each stack need sorting. */
static void order_rows(struct ordered_row *rows, const struct profile *profile,
                       const u32 *stack_ranks, const u32 *context_ranks)
{
    u32 *ends = NEW_ARRAY(u32, profile->stacks.nodes.count + 1);
    vec_foreach (row, &profile->rows)
        ends[stack_ranks[row->key.stack] + 1]++;
    for (size_t rank = 1; rank < profile->stacks.nodes.count; rank++)
        ends[rank] += ends[rank - 1];
    for (u32 i = 0; i < profile->rows.count; i++) {
        const struct row_key *key = &profile->rows.items[i].key;
        u32 rank = stack_ranks[key->stack];
        rows[ends[rank]++] = (struct ordered_row){(u64)rank << 32 | context_ranks[key->context], i};
    }
    for (u32 rank = 0, first = 0; rank < profile->stacks.nodes.count && first < profile->rows.count;
         first = ends[rank++])
        sort_items(rows + first, ends[rank] - first, sizeof *rows, compare_leading_u64, NULL);
    free(ends);
}

static struct plan make_plan(const struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct plan plan = {writer, NEW_ARRAY(struct ordered_row, profile->rows.count)};
    u32 *context_ranks = rank_ids(profile->contexts.count, profile_compare_context_ids, profile);
    u32 *stack_ranks = rank_stacks(profile);
    order_rows(plan.rows, profile, stack_ranks, context_ranks);
    free(context_ranks);
    free(stack_ranks);
    return plan;
}

static void add_value(i64 *values, u32 column, u64 value)
{
    if (column != NO_ID)
        values[column] = (i64)MIN(add_saturating(values[column], value), INT64_MAX);
}

static void add_values(struct encoder *encoder, const struct row *row)
{
    const struct pprof_writer *writer = encoder->plan->writer;
    add_value(encoder->values, writer->columns[row->key.event].samples, row->weight.samples);
    add_value(encoder->values, writer->columns[row->key.event].period, row->weight.period);
    if (selection_has(writer->selection, &row->key)) {
        add_value(encoder->values, writer->sum.samples, row->weight.samples);
        add_value(encoder->values, writer->sum.period, row->weight.period);
    }
}

/*
 * Samples are nearly all of a profile, and protobuf-c measures each three times as it packs it. So
 * these are packed by hand, each field into a buffer of its own until its size is known.
 */
static ALWAYS_INLINE void put_varint(struct out *out, u64 value)
{
    u8 *start = (u8 *)out_room(out, LONGEST_VARINT), *at = start;
    for (; value >> 7; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    out->size += at - start;
}

static void put_number(struct out *out, unsigned field, u64 value)
{
    if (value) {
        put_varint(out, field << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
        put_varint(out, value);
    }
}

/* Empties `field`. */
static void put_nested(struct out *out, unsigned number, struct out *field)
{
    put_varint(out, number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_varint(out, field->size);
    out_bytes(out, field->bytes, field->size);
    out_reset(field);
}

static void put_label(struct pprof_writer *writer, struct out *out, struct out *field,
                      const struct label *label)
{
    const struct profile *profile = writer->profile;
    i64 key = pprof_string(writer, profile_text(profile, label->key));
    put_number(field, LABEL_FIELD_KEY, key);
    if (label->text != NO_ID) {
        bool is_unnamed = label->key == LABEL_COMM && label->text == EMPTY_TEXT;
        put_number(
            field, LABEL_FIELD_TEXT,
            pprof_string(writer, is_unnamed ? UNNAMED_THREAD : profile_text(profile, label->text)));
    } else {
        /* pprof drops a 0 that has no unit. The key is the unit that it assumes for the others. */
        i64 unit = pprof_string(writer, profile_text(profile, label->unit));
        put_number(field, LABEL_FIELD_NUMBER, label->number);
        put_number(field, LABEL_FIELD_UNIT, unit || label->number ? unit : key);
    }
    put_nested(out, SAMPLE_LABELS, field);
}

void pprof_pack_labels(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    for (text_id key = LABEL_COMM; key < FIRST_OTHER_TEXT; key++)
        pprof_string(writer, profile_text(profile, key));

    struct out field = {0};
    writer->label_ranges = NEW_ARRAY(struct label_range, profile->contexts.count);
    u32 *ids = sorted_ids(profile->contexts.count, profile_compare_context_ids, profile);
    for (const u32 *id = ids; id < ids + profile->contexts.count; id++) {
        const struct context *context = &profile->contexts.items[*id];
        size_t start = writer->labels.size;
        for (size_t i = 0; i < context->label_count; i++)
            put_label(writer, &writer->labels, &field, &context->labels[i]);
        writer->label_ranges[*id] = (struct label_range){start, writer->labels.size - start};
    }
    free(ids);
    out_deinit(&field);
}

/* The threads that share a stack are neighbours, so it is packed once for all of them. */
static void put_locations(struct encoder *encoder, const struct row_key *key)
{
    const struct profile *profile = encoder->plan->writer->profile;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    if (key->stack != encoder->packed_stack) {
        out_reset(&encoder->locations);
        for (u32 stack = key->stack; stack != TREE_ROOT; stack = stacks[stack].parent)
            put_varint(&encoder->locations, stacks[stack].value + 1);
        encoder->packed_stack = key->stack;
    }
    out_bytes(&encoder->field, encoder->locations.bytes, encoder->locations.size);
    if (profile_root(profile, key->context) != NO_ID)
        put_varint(&encoder->field, profile_root(profile, key->context) + 1);
    put_nested(&encoder->sample, SAMPLE_LOCATIONS, &encoder->field);
}

static void pack_sample(struct encoder *encoder, const struct row_key *key)
{
    const struct pprof_writer *writer = encoder->plan->writer;
    put_locations(encoder, key);
    for (size_t i = 0; i < writer->column_count; i++)
        put_varint(&encoder->field, encoder->values[i]);
    put_nested(&encoder->sample, SAMPLE_VALUES, &encoder->field);

    struct label_range labels = writer->label_ranges[key->context];
    if (labels.size)
        out_bytes(&encoder->sample, writer->labels.bytes + labels.start, labels.size);
    put_nested(&encoder->plain, PROFILE_SAMPLES, &encoder->sample);
}

/* Rows and their stacks lie anywhere, so each link is asked for a little before the next. */
static ALWAYS_INLINE void prefetch_after(const struct encoder *encoder, size_t i)
{
    const struct profile *profile = encoder->plan->writer->profile;
    const struct ordered_row *next = encoder->plan->rows + i;
    const struct row *rows = profile->rows.items;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    if (i + 3 * LOOK_AHEAD < encoder->end) {
        __builtin_prefetch(&rows[next[3 * LOOK_AHEAD].row]);
        __builtin_prefetch(&stacks[rows[next[2 * LOOK_AHEAD].row].key.stack]);
        __builtin_prefetch(&stacks[stacks[rows[next[LOOK_AHEAD].row].key.stack].parent]);
    }
}

/* Rows that differ only in their event are neighbours, and become one sample. */
static void run_job(void *argument)
{
    struct encoder *encoder = argument;
    const struct plan *plan = encoder->plan;
    out_reset(&encoder->plain);
    for (size_t i = encoder->first; i < encoder->end; i++) {
        const struct row *row = &plan->writer->profile->rows.items[plan->rows[i].row];
        prefetch_after(encoder, i);
        add_values(encoder, row);
        if (i + 1 == encoder->end || plan->rows[i + 1].order != plan->rows[i].order) {
            pack_sample(encoder, &row->key);
            memset(encoder->values, 0, plan->writer->column_count * sizeof *encoder->values);
        }
    }
    gzip_piece_compress(&encoder->piece, &encoder->plain);
}

static size_t end_of_job(const struct plan *plan, size_t first, size_t count)
{
    size_t end = MIN(first + ROWS_PER_JOB, count);
    while (end < count && plan->rows[end].order == plan->rows[end - 1].order)
        end++;
    return end;
}

void pprof_write_samples(const struct pprof_writer *writer, struct gzip_stream *gzip,
                         struct pool *pool)
{
    struct plan plan = make_plan(writer);
    size_t row_count = writer->profile->rows.count, wave_size = 4 * (size_t)pool_threads(pool);
    struct encoder *encoders = NEW_ALIGNED_ARRAY(struct encoder, wave_size);
    for (size_t next = 0; next < row_count && !gzip->out->failure;) {
        struct job_group group = {0};
        struct encoder *encoder = encoders;
        for (; encoder < encoders + wave_size && next < row_count; next = encoder++->end) {
            encoder->plan = &plan;
            encoder->first = next;
            encoder->end = end_of_job(&plan, next, row_count);
            encoder->values =
                encoder->values ? encoder->values : NEW_ARRAY(i64, writer->column_count);
            pool_submit(pool, &group, run_job, encoder);
        }
        pool_wait(pool, &group);
        for (const struct encoder *done = encoders; done < encoder; done++)
            gzip_stream_append(gzip, &done->piece);
    }

    for (struct encoder *encoder = encoders; encoder < encoders + wave_size; encoder++) {
        out_deinit(&encoder->locations);
        out_deinit(&encoder->field);
        out_deinit(&encoder->sample);
        free(encoder->values);
        out_deinit(&encoder->plain);
        out_deinit(&encoder->piece.bytes);
    }
    free(encoders);
    free(plan.rows);
}
