/*
 * Samples are written in the order of a walk of the stack tree. That order is the same in every
 * run, and keeps similar samples together, which compresses well. Chunks of samples are packed and
 * compressed in parallel.
 */
#include "exporters/pprof/samples.h"

#define ROWS_PER_CHUNK 8192
#define LOOK_AHEAD ((size_t)4) /* rows */
#define LONGEST_VARINT 10

/* Field numbers from profile.proto. */
enum { PROFILE_SAMPLES = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABELS };
enum { LABEL_FIELD_KEY = 1, LABEL_FIELD_TEXT, LABEL_FIELD_NUMBER, LABEL_FIELD_UNIT };

struct ordered_row {
    u64 order; /* the stack's rank, then the context's */
    u32 row;
};

struct sorted_rows {
    const struct pprof_writer *writer;
    struct ordered_row *rows;
};

/* Adjacent chunks run on different CPUs, so they are aligned to avoid false sharing. */
struct chunk {
    _Alignas(2 * CACHE_LINE_SIZE) const struct sorted_rows *sorted;
    size_t first, end;
    i64 *values;
    u32 packed_stack; /* the stack that `locations` holds */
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

/* A counting sort orders the rows by stack, which leaves only each stack's few rows to compare. */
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

static struct sorted_rows sort_rows(const struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct sorted_rows sorted = {writer, NEW_ARRAY(struct ordered_row, profile->rows.count)};
    u32 *context_ranks = rank_ids(profile->contexts.count, profile_compare_context_ids, profile);
    u32 *stack_ranks = rank_stacks(profile);
    order_rows(sorted.rows, profile, stack_ranks, context_ranks);
    free(context_ranks);
    free(stack_ranks);
    return sorted;
}

static void add_value(i64 *values, u32 column, u64 value)
{
    if (column != NO_ID)
        values[column] = (i64)MIN(add_saturating(values[column], value), INT64_MAX);
}

static void add_values(struct chunk *chunk, const struct row *row)
{
    const struct pprof_writer *writer = chunk->sorted->writer;
    add_value(chunk->values, writer->columns[row->key.event].samples, row->weight.samples);
    add_value(chunk->values, writer->columns[row->key.event].period, row->weight.period);
    if (selection_has(writer->selection, &row->key)) {
        add_value(chunk->values, writer->sum.samples, row->weight.samples);
        add_value(chunk->values, writer->sum.period, row->weight.period);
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
        /* pprof drops a 0 that has no unit. For other numbers it takes the key as the unit. */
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

/* Samples with the same stack are adjacent, so the stack is packed once for all of them. */
static void put_locations(struct chunk *chunk, const struct row_key *key)
{
    const struct profile *profile = chunk->sorted->writer->profile;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    if (key->stack != chunk->packed_stack) {
        out_reset(&chunk->locations);
        for (u32 stack = key->stack; stack != TREE_ROOT; stack = stacks[stack].parent)
            put_varint(&chunk->locations, stacks[stack].value + 1);
        chunk->packed_stack = key->stack;
    }
    out_bytes(&chunk->field, chunk->locations.bytes, chunk->locations.size);
    if (profile_root(profile, key->context) != NO_ID)
        put_varint(&chunk->field, profile_root(profile, key->context) + 1);
    put_nested(&chunk->sample, SAMPLE_LOCATIONS, &chunk->field);
}

static void pack_sample(struct chunk *chunk, const struct row_key *key)
{
    const struct pprof_writer *writer = chunk->sorted->writer;
    put_locations(chunk, key);
    for (size_t i = 0; i < writer->column_count; i++)
        put_varint(&chunk->field, chunk->values[i]);
    put_nested(&chunk->sample, SAMPLE_VALUES, &chunk->field);

    struct label_range labels = writer->label_ranges[key->context];
    if (labels.size)
        out_bytes(&chunk->sample, writer->labels.bytes + labels.start, labels.size);
    put_nested(&chunk->plain, PROFILE_SAMPLES, &chunk->sample);
}

/*
 * Rows and stacks are scattered in memory, so each step from row to stack to parent is prefetched.
 */
static ALWAYS_INLINE void prefetch_after(const struct chunk *chunk, size_t i)
{
    const struct profile *profile = chunk->sorted->writer->profile;
    const struct ordered_row *next = chunk->sorted->rows + i;
    const struct row *rows = profile->rows.items;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    if (i + 3 * LOOK_AHEAD < chunk->end) {
        __builtin_prefetch(&rows[next[3 * LOOK_AHEAD].row]);
        __builtin_prefetch(&stacks[rows[next[2 * LOOK_AHEAD].row].key.stack]);
        __builtin_prefetch(&stacks[stacks[rows[next[LOOK_AHEAD].row].key.stack].parent]);
    }
}

/* Rows that differ only in their event are adjacent, and become one sample. */
static void pack_chunk(void *argument)
{
    struct chunk *chunk = argument;
    const struct sorted_rows *sorted = chunk->sorted;
    out_reset(&chunk->plain);
    for (size_t i = chunk->first; i < chunk->end; i++) {
        const struct row *row = &sorted->writer->profile->rows.items[sorted->rows[i].row];
        prefetch_after(chunk, i);
        add_values(chunk, row);
        if (i + 1 == chunk->end || sorted->rows[i + 1].order != sorted->rows[i].order) {
            pack_sample(chunk, &row->key);
            memset(chunk->values, 0, sorted->writer->column_count * sizeof *chunk->values);
        }
    }
    gzip_piece_compress(&chunk->piece, &chunk->plain);
}

static size_t end_of_chunk(const struct sorted_rows *sorted, size_t first, size_t count)
{
    size_t end = MIN(first + ROWS_PER_CHUNK, count);
    while (end < count && sorted->rows[end].order == sorted->rows[end - 1].order)
        end++;
    return end;
}

void pprof_write_samples(const struct pprof_writer *writer, struct gzip_stream *gzip,
                         struct pool *pool)
{
    struct sorted_rows sorted = sort_rows(writer);
    size_t row_count = writer->profile->rows.count, wave_size = 4 * (size_t)pool_threads(pool);
    struct chunk *chunks = NEW_ALIGNED_ARRAY(struct chunk, wave_size);
    for (size_t next = 0; next < row_count && !gzip->out->failure;) {
        struct job_group group = {0};
        struct chunk *chunk = chunks;
        for (; chunk < chunks + wave_size && next < row_count; next = chunk++->end) {
            chunk->sorted = &sorted;
            chunk->first = next;
            chunk->end = end_of_chunk(&sorted, next, row_count);
            chunk->values = chunk->values ? chunk->values : NEW_ARRAY(i64, writer->column_count);
            pool_submit(pool, &group, pack_chunk, chunk);
        }
        pool_wait(pool, &group);
        for (const struct chunk *done = chunks; done < chunk; done++)
            gzip_stream_append(gzip, &done->piece);
    }

    for (struct chunk *chunk = chunks; chunk < chunks + wave_size; chunk++) {
        out_deinit(&chunk->locations);
        out_deinit(&chunk->field);
        out_deinit(&chunk->sample);
        free(chunk->values);
        out_deinit(&chunk->plain);
        out_deinit(&chunk->piece.bytes);
    }
    free(chunks);
    free(sorted.rows);
}
