/*
 * Samples are written in the order of a walk of the stack tree. That order is the same in every
 * run, and keeps similar samples together, so that each mostly repeats the one before. Chunks of
 * samples are packed and compressed in parallel.
 */
#include "exporters/pprof/samples.h"

#include "base/pipeline.h"
#include "profile/analysis/merged_tree.h"

#define ROWS_PER_CHUNK 16384
#define LOOK_AHEAD 16 /* rows */
#define LONGEST_VARINT 10

/* Field numbers from profile.proto. */
enum { PROFILE_SAMPLES = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABELS };
enum { LABEL_FIELD_KEY = 1, LABEL_FIELD_TEXT, LABEL_FIELD_NUMBER, LABEL_FIELD_UNIT };

/* The rows of node N are rows[first_row[N]] up to rows[first_row[N + 1]]. */
struct sorted_rows {
    const struct pprof_writer *writer;
    struct prefix_tree stacks; /* numbered depth first */
    u32 *first_row, *rows;
    u32 *context_ranks;
};

struct cutter {
    struct sorted_rows sorted;
    struct gzip_stream *gzip;
    u32 next_node;
};

/* A node of the current stack, and the size of the packed locations from it to the root. */
struct level {
    u32 node;
    size_t size;
};

struct chunk {
    const struct sorted_rows *sorted;
    u32 first_node, end_node;

    VEC(struct level) path;
    u8 *locations; /* the current stack's, packed and with the leaf first, at the end of this */
    size_t locations_capacity;

    i64 *values;
    struct out plain;
    struct gzip_piece piece;
};

static void sort_rows(struct sorted_rows *sorted, struct pool *pool)
{
    const struct profile *profile = sorted->writer->profile;
    struct tree_subset subset;
    tree_subset_init(&subset, &profile->stacks, profile_location_count(profile));
    vec_foreach (row, &profile->rows)
        tree_subset_choose(&subset, row->key.stack);
    tree_subset_finish(&subset);
    struct merged_tree merged;
    merged_tree_init_sorted(&merged, &subset, pool);
    tree_subset_deinit(&subset);
    sorted->stacks = merged.tree;

    /* A counting sort: first[N] is the end of N's rows, then steps back over them. */
    u32 *first = sorted->first_row = NEW_ARRAY(u32, merged.tree.nodes.count + 1);
    sorted->rows = mem_alloc(profile->rows.count, sizeof *sorted->rows);
    vec_foreach (row, &profile->rows)
        first[merged.node_of[row->key.stack]]++;
    for (size_t node = 1; node <= merged.tree.nodes.count; node++)
        first[node] += first[node - 1];
    for (u32 id = profile->rows.count; id > 0; id--)
        sorted->rows[--first[merged.node_of[profile->rows.items[id - 1].key.stack]]] = id - 1;
    free(merged.node_of);
    sorted->context_ranks = profile_rank_contexts(profile);
}

static void add_value(i64 *values, u32 column, u64 value)
{
    if (column != NO_ID)
        values[column] = (i64)MIN(add_saturating(values[column], value), INT64_MAX);
}

static ALWAYS_INLINE void add_values(struct chunk *chunk, const struct row *row)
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
 * these are packed by hand.
 */
static ALWAYS_INLINE size_t varint_size(u64 value)
{
    return (63 - __builtin_clzll(value | 1)) / 7 + 1;
}

/* Returns the end of what it wrote. */
static ALWAYS_INLINE u8 *pack_varint(u8 *at, u64 value)
{
    for (; value >> 7; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    return at;
}

/* Writes what comes before the contents of a nested field. Its number must fit in one byte. */
static ALWAYS_INLINE u8 *pack_field_head(u8 *at, unsigned number, size_t size)
{
    *at = number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    return pack_varint(at + 1, size);
}

static ALWAYS_INLINE size_t field_size(size_t size)
{
    return 1 + varint_size(size) + size;
}

static void put_varint(struct out *out, u64 value)
{
    u8 *start = (u8 *)out_room(out, LONGEST_VARINT);
    out->size += pack_varint(start, value) - start;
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
    u32 *ids = profile_sort_contexts(profile);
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

/* Makes a child of the path's last node the current stack. */
static ALWAYS_INLINE void descend(struct chunk *chunk, u32 node)
{
    u64 id = chunk->sorted->stacks.nodes.items[node].value + 1;
    size_t before = vec_last(&chunk->path)->size, size = before + varint_size(id);
    if (unlikely(size > chunk->locations_capacity)) {
        chunk->locations = mem_resize(chunk->locations, 2 * size, 1);
        memmove(chunk->locations + 2 * size - before,
                chunk->locations + chunk->locations_capacity - before, before);
        chunk->locations_capacity = 2 * size;
    }
    pack_varint(chunk->locations + chunk->locations_capacity - size, id);
    vec_push(&chunk->path, {.node = node, .size = size});
}

/* Makes the parent of the chunk's first node the current stack. */
static void begin_path(struct chunk *chunk)
{
    const struct tree_node *nodes = chunk->sorted->stacks.nodes.items;
    VEC(u32) callers = {0};
    for (u32 node = nodes[chunk->first_node].parent; node != TREE_ROOT; node = nodes[node].parent)
        vec_push(&callers, node);
    chunk->path.count = 0;
    vec_push(&chunk->path, {.node = TREE_ROOT});
    while (callers.count)
        descend(chunk, callers.items[--callers.count]);
    vec_deinit(&callers);
}

/* Copies the current stack's locations. */
static ALWAYS_INLINE u8 *pack_stack(const struct chunk *chunk, u8 *at)
{
    size_t size = vec_last(&chunk->path)->size;
    memcpy(at, chunk->locations + chunk->locations_capacity - size, size);
    return at + size;
}

/* Writes the current stack and values as a sample, and clears the values. */
static ALWAYS_INLINE void pack_sample(struct chunk *chunk, u32 context)
{
    const struct pprof_writer *writer = chunk->sorted->writer;
    struct label_range labels = writer->label_ranges[context];
    u32 root = profile_root(writer->profile, context);
    size_t locations = vec_last(&chunk->path)->size + (root == NO_ID ? 0 : varint_size(root + 1));
    size_t column_count = writer->column_count, values = 0;
    i64 *value = chunk->values;
    for (size_t i = 0; i < column_count; i++)
        values += varint_size(value[i]);
    size_t size = field_size(locations) + field_size(values) + labels.size;

    u8 *at = (u8 *)out_room(&chunk->plain, field_size(size));
    at = pack_field_head(at, PROFILE_SAMPLES, size);
    at = pack_stack(chunk, pack_field_head(at, SAMPLE_LOCATIONS, locations));
    if (root != NO_ID)
        at = pack_varint(at, root + 1);
    at = pack_field_head(at, SAMPLE_VALUES, values);
    for (size_t i = 0; i < column_count; i++) {
        at = pack_varint(at, value[i]);
        value[i] = 0;
    }
    if (labels.size)
        memcpy(at, writer->labels.bytes + labels.start, labels.size);
    chunk->plain.size += field_size(size);
}

static int compare_contexts(const void *a, const void *b, void *context)
{
    const struct sorted_rows *sorted = context;
    const struct row *rows = sorted->writer->profile->rows.items;
    return COMPARE(sorted->context_ranks[rows[*(const u32 *)a].key.context],
                   sorted->context_ranks[rows[*(const u32 *)b].key.context]);
}

/* Rows that differ only in their event become one sample. */
static ALWAYS_INLINE void pack_rows(struct chunk *chunk, u32 node)
{
    const struct sorted_rows *sorted = chunk->sorted;
    const struct row *rows = sorted->writer->profile->rows.items;
    u32 *first = sorted->rows + sorted->first_row[node];
    const u32 *end = sorted->rows + sorted->first_row[node + 1],
              *chunk_end = sorted->rows + sorted->first_row[chunk->end_node];
    bool has_contexts = false;
    for (const u32 *id = first; id < end; id++) {
        if (chunk_end - id > LOOK_AHEAD)
            __builtin_prefetch(&rows[id[LOOK_AHEAD]]);
        has_contexts |= rows[*id].key.context != rows[*first].key.context;
    }
    if (has_contexts)
        sort_items(first, end - first, sizeof *first, compare_contexts, sorted);
    for (const u32 *id = first; id < end; id++) {
        add_values(chunk, &rows[*id]);
        if (id + 1 == end || rows[id[1]].key.context != rows[*id].key.context)
            pack_sample(chunk, rows[*id].key.context);
    }
}

static void pack_chunk(void *argument)
{
    struct chunk *chunk = argument;
    out_reset(&chunk->plain);
    begin_path(chunk);
    for (u32 node = chunk->first_node; node < chunk->end_node; node++) {
        while (vec_last(&chunk->path)->node != chunk->sorted->stacks.nodes.items[node].parent)
            chunk->path.count--;
        descend(chunk, node);
        pack_rows(chunk, node);
    }
    gzip_piece_compress(&chunk->piece, &chunk->plain);
}

static bool cut_chunk(void *context, void *argument)
{
    struct cutter *cutter = context;
    struct chunk *chunk = argument;
    const struct sorted_rows *sorted = chunk->sorted = &cutter->sorted;
    u32 first = cutter->next_node, end = first;
    while (end < sorted->stacks.nodes.count &&
           sorted->first_row[end] - sorted->first_row[first] < ROWS_PER_CHUNK)
        end++;
    chunk->first_node = first;
    chunk->end_node = cutter->next_node = end;
    chunk->values = chunk->values ? chunk->values : NEW_ARRAY(i64, sorted->writer->column_count);
    return first < end && !cutter->gzip->out->failure;
}

static void append_chunk(void *context, void *chunk)
{
    gzip_stream_append(((struct cutter *)context)->gzip, &((struct chunk *)chunk)->piece);
}

static void chunk_deinit(void *argument)
{
    struct chunk *chunk = argument;
    vec_deinit(&chunk->path);
    free(chunk->locations);
    free(chunk->values);
    out_deinit(&chunk->plain);
    out_deinit(&chunk->piece.bytes);
}

void pprof_write_samples(const struct pprof_writer *writer, struct gzip_stream *gzip,
                         struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct chunk),
                                          .cut = cut_chunk,
                                          .work = pack_chunk,
                                          .collect = append_chunk,
                                          .deinit = chunk_deinit};
    struct cutter cutter = {.sorted = {.writer = writer}, .gzip = gzip, .next_node = TREE_ROOT + 1};
    sort_rows(&cutter.sorted, pool);
    pipeline_run(&steps, &cutter, pool);
    prefix_tree_deinit(&cutter.sorted.stacks);
    free(cutter.sorted.first_row);
    free(cutter.sorted.rows);
    free(cutter.sorted.context_ranks);
}
