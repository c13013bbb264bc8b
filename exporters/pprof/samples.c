/* Chunks of samples are packed and compressed in parallel. */
#include "exporters/pprof/samples.h"

#include "base/pipeline.h"

#define ROWS_PER_CHUNK 16384
#define LOOK_AHEAD 24  /* rows */
#define VARINT_ROOM 11 /* bytes that pack_varint() may change */

/* Field numbers from profile.proto. */
enum { PROFILE_SAMPLES = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABELS };
enum { LABEL_FIELD_KEY = 1, LABEL_FIELD_TEXT, LABEL_FIELD_NUMBER, LABEL_FIELD_UNIT };

/* A location's id as a varint, which fills the last `size` of the bytes. */
struct packed_id {
    u8 bytes[8];
    u8 size;
};

struct cutter {
    const struct pprof_writer *writer;
    const struct sorted_rows *sorted;
    u32 *context_ranks;
    struct packed_id *packed_ids; /* by location */
    struct gzip_stream *gzip;
    u32 next_node;
};

/* A node of the current stack, and the size of the packed locations from it to the root. */
struct level {
    u32 node;
    size_t size;
};

struct chunk {
    const struct pprof_writer *writer;
    const struct sorted_rows *sorted;
    const u32 *context_ranks;
    const struct packed_id *packed_ids;
    u32 first_node, end_node;

    VEC(struct level) path;
    u8 *locations; /* the current stack's, packed and with the leaf first, at the end of this */
    size_t locations_capacity;

    u64 *values; /* by column, and one more for the weights that are not written */
    u8 *packed_values;
    struct out plain;
    struct gzip_piece piece;
};

static ALWAYS_INLINE void add_to_columns(struct chunk *chunk, struct event_columns columns,
                                         struct weight weight)
{
    size_t spare = chunk->writer->column_count;
    u64 *samples = &chunk->values[MIN(columns.samples, spare)];
    u64 *period = &chunk->values[MIN(columns.period, spare)];
    *samples = add_saturating(*samples, weight.samples);
    *period = add_saturating(*period, weight.period);
}

static ALWAYS_INLINE void add_weight(struct chunk *chunk, u32 event, struct weight weight)
{
    const struct pprof_writer *writer = chunk->writer;
    add_to_columns(chunk, writer->columns[event], weight);
    if (unlikely(writer->sum.period != NO_ID) && writer->selection->events[event])
        add_to_columns(chunk, writer->sum, weight);
}

static ALWAYS_INLINE void add_values(struct chunk *chunk, u32 position)
{
    const struct profile *profile = chunk->writer->profile;
    const struct compact_row *compact = profile_compact_at(profile, position);
    if (!compact) {
        const struct row *row = &profile->rows.items[position];
        add_weight(chunk, row->key.event, row->weight);
    }
    for (size_t i = 0; compact && i < profile->compact.event_count; i++) {
        u32 event = profile->compact.events[i];
        add_weight(chunk, event, profile_compact_weight(profile, event, compact->periods[i]));
    }
}

/*
 * Samples are nearly all of a profile, and protobuf-c measures each three times as it packs it. So
 * these are packed by hand.
 */
static ALWAYS_INLINE size_t varint_size(u64 value)
{
    return unlikely(value >> 14) ? (63 - __builtin_clzll(value)) / 7 + 1 : 1 + (value >> 7 != 0);
}

/*
 * Returns the end of what it wrote, but may change one more byte. Whether a value needs one byte or
 * two is hard to predict, so no branch depends on that.
 */
static ALWAYS_INLINE u8 *pack_varint(u8 *at, u64 value)
{
    for (; unlikely(value >> 14); value >>= 7)
        *at++ = value | 0x80;
    bool has_second = value >> 7;
    at[0] = value | has_second << 7;
    at[1] = value >> 7;
    return at + 1 + has_second;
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
    u8 *start = (u8 *)out_room(out, VARINT_ROOM);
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

static struct packed_id *pack_ids(const struct pprof_writer *writer)
{
    size_t count = profile_location_count(writer->profile);
    struct packed_id *ids = NEW_ARRAY(struct packed_id, count);
    for (size_t i = 0; i < count; i++) {
        u8 bytes[VARINT_ROOM];
        ids[i].size = pack_varint(bytes, writer->location_ids[i]) - bytes;
        memcpy(ids[i].bytes + sizeof ids->bytes - ids[i].size, bytes, ids[i].size);
    }
    return ids;
}

/* Makes a child of the path's last node the current stack. */
static ALWAYS_INLINE void descend(struct chunk *chunk, u32 node)
{
    struct packed_id id = chunk->packed_ids[chunk->sorted->stacks.nodes.items[node].value];
    size_t before = vec_last(&chunk->path)->size, size = before + id.size;
    if (unlikely(before + sizeof id.bytes > chunk->locations_capacity)) {
        size_t capacity = 2 * (before + sizeof id.bytes);
        chunk->locations = mem_resize(chunk->locations, capacity, 1);
        memmove(chunk->locations + capacity - before,
                chunk->locations + chunk->locations_capacity - before, before);
        chunk->locations_capacity = capacity;
    }
    memcpy(chunk->locations + chunk->locations_capacity - before - sizeof id.bytes, id.bytes,
           sizeof id.bytes);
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
    const struct pprof_writer *writer = chunk->writer;
    struct label_range labels = writer->label_ranges[context];
    u32 root = profile_root(writer->profile, context);
    u32 root_id = root == NO_ID ? 0 : writer->location_ids[root];
    size_t locations = vec_last(&chunk->path)->size + (root_id ? varint_size(root_id) : 0);
    u8 *values_end = chunk->packed_values;
    for (u64 *value = chunk->values, *end = value + writer->column_count; value < end; *value++ = 0)
        values_end = pack_varint(values_end, MIN(*value, INT64_MAX));
    size_t values = values_end - chunk->packed_values;
    size_t size = field_size(locations) + field_size(values) + labels.size;

    u8 *at = (u8 *)out_room(&chunk->plain, field_size(size) + 1);
    at = pack_field_head(at, PROFILE_SAMPLES, size);
    at = pack_stack(chunk, pack_field_head(at, SAMPLE_LOCATIONS, locations));
    if (root_id)
        at = pack_varint(at, root_id);
    at = pack_field_head(at, SAMPLE_VALUES, values);
    at = mempcpy(at, chunk->packed_values, values);
    if (labels.size)
        memcpy(at, writer->labels.bytes + labels.start, labels.size);
    chunk->plain.size += field_size(size);
}

static int compare_contexts(const void *a, const void *b, void *context)
{
    const struct chunk *chunk = context;
    const struct profile *profile = chunk->writer->profile;
    return COMPARE(chunk->context_ranks[profile_context_at(profile, *(const u32 *)a)],
                   chunk->context_ranks[profile_context_at(profile, *(const u32 *)b)]);
}

/* Rows that differ only in their event become one sample. */
static ALWAYS_INLINE void pack_rows(struct chunk *chunk, u32 node)
{
    const struct sorted_rows *sorted = chunk->sorted;
    const struct profile *profile = chunk->writer->profile;
    u32 *first = sorted->positions + sorted->first[node];
    const u32 *end = sorted->positions + sorted->first[node + 1],
              *chunk_end = sorted->positions + sorted->first[chunk->end_node];
    bool has_contexts = false;
    for (const u32 *at = first; at < end; at++) {
        if (chunk_end - at > LOOK_AHEAD)
            profile_prefetch_row(profile, at[LOOK_AHEAD]);
        has_contexts |= profile_context_at(profile, *at) != profile_context_at(profile, *first);
    }
    if (has_contexts)
        sort_items(first, end - first, sizeof *first, compare_contexts, chunk);
    for (const u32 *at = first; at < end; at++) {
        u32 context = profile_context_at(profile, *at);
        add_values(chunk, *at);
        if (at + 1 == end || profile_context_at(profile, at[1]) != context)
            pack_sample(chunk, context);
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
    gzip_piece_compress_quickly(&chunk->piece, &chunk->plain);
}

static bool cut_chunk(void *context, void *argument)
{
    struct cutter *cutter = context;
    struct chunk *chunk = argument;
    const struct sorted_rows *sorted = chunk->sorted = cutter->sorted;
    chunk->writer = cutter->writer;
    chunk->context_ranks = cutter->context_ranks;
    chunk->packed_ids = cutter->packed_ids;
    u32 first = cutter->next_node, end = first;
    while (end < sorted->stacks.nodes.count &&
           sorted->first[end] - sorted->first[first] < ROWS_PER_CHUNK)
        end++;
    chunk->first_node = first;
    chunk->end_node = cutter->next_node = end;
    if (!chunk->values) {
        chunk->values = NEW_ARRAY(u64, cutter->writer->column_count + 1);
        chunk->packed_values = mem_alloc(cutter->writer->column_count, VARINT_ROOM);
    }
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
    free(chunk->packed_values);
    out_deinit(&chunk->plain);
    out_deinit(&chunk->piece.bytes);
}

void pprof_write_samples(const struct pprof_writer *writer, const struct sorted_rows *sorted,
                         struct gzip_stream *gzip, struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct chunk),
                                          .cut = cut_chunk,
                                          .work = pack_chunk,
                                          .collect = append_chunk,
                                          .deinit = chunk_deinit};
    const struct profile *profile = writer->profile;
    struct cutter cutter = {
        .writer = writer,
        .sorted = sorted,
        .context_ranks = profile_rank_contexts(profile),
        .packed_ids = pack_ids(writer),
        .gzip = gzip,
        .next_node = TREE_ROOT + 1,
    };
    pipeline_run(&steps, &cutter, pool);
    free(cutter.context_ranks);
    free(cutter.packed_ids);
}
