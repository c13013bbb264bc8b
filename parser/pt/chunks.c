#include "parser/pt/chunks.h"

#include "base/io/file.h"

#include <errno.h>

/*
 * A chunk must be large enough to repay the cost of a job, yet its steps should fit a core's cache.
 */
#define MIN_CHUNK_SIZE (8 * KIB)

#define STATUS_SIZE_LIMIT ((size_t)512) /* of a PSB and all up to its PSBEND */
#define READ_SIZE (64 * KIB)
#define PADDING_LIMIT 7 /* perf pads each piece to a multiple of 8 bytes */

static int append(struct out *into, const struct pt_extent *extent, u64 from, size_t size)
{
    int failure = 0;
    size_t got =
        file_read_at(extent->fd, out_room(into, size), size, extent->file_offset + from, &failure);
    into->size += got;
    return failure ? failure : got < size ? EIO : 0;
}

static struct span span_from(const struct out *bytes, size_t start)
{
    start = MIN(start, bytes->size);
    return (struct span){(const u8 *)bytes->bytes + start, bytes->size - start};
}

/*
 * If `later`, from its first PSB on, repeats the end of `earlier`, returns the offset in `later` at
 * which the repetition ends. Otherwise returns 0.
 */
static size_t end_of_overlap(struct span earlier, struct span later)
{
    const u8 *start = pt_find_psb(later), *end = earlier.bytes + earlier.size;
    for (const u8 *psb = earlier.bytes; start && (psb = pt_find_psb((struct span){psb, end - psb}));
         psb += PT_PSB_SIZE) {
        size_t size = end - psb, before = start - later.bytes;
        if (size <= later.size - before && memcmp(psb, start, size) == 0)
            return before + size;
    }
    return 0;
}

int pt_join_snapshots(pt_extents *extents)
{
    struct out bytes[2] = {0};
    int failure = 0;
    for (size_t i = 0; !failure && i < extents->count; i++) {
        struct pt_extent extent = extents->items[i], *last = i ? &extents->items[i - 1] : NULL;
        struct out *earlier = &bytes[(i + 1) % 2], *later = out_reset(&bytes[i % 2]);
        failure = append(later, &extent, 0, extent.size);

        size_t padding = 0;
        while (last && padding < MIN(PADDING_LIMIT, last->size) &&
               !earlier->bytes[earlier->size - padding - 1])
            padding++;
        size_t repeated =
            last && !failure
                ? end_of_overlap((struct span){(u8 *)earlier->bytes, earlier->size - padding},
                                 span_from(later, 0))
                : 0;
        if (repeated)
            last->size -= padding;
        extent.file_offset += repeated;
        extent.size -= repeated;
        extent.offset = last ? last->offset + last->size : 0;
        extent.after = repeated ? AFTER_NOTHING : AFTER_SNAPSHOT;
        extents->items[i] = extent;
    }
    out_deinit(&bytes[0]);
    out_deinit(&bytes[1]);
    return failure;
}

static size_t buffered_size(const struct pt_chunker *self)
{
    return self->window.size - self->start;
}

static void drop(struct pt_chunker *self, size_t size)
{
    self->start += size;
    self->offset += size;
}

/* Drops bytes that have no PSB before them. */
static void skip(struct pt_chunker *self, size_t size)
{
    const char *bytes = self->window.bytes + self->start;
    size_t padding = 0;
    while (padding < size && !bytes[padding])
        padding++;
    self->skipped += padding < size ? size : 0;
    drop(self, size);
}

/* Appends to the window. Returns false where the stream is interrupted, and at its end. */
static bool read_more(struct pt_chunker *self)
{
    const pt_extents *extents = self->extents;
    while (self->extent < extents->count &&
           self->extent_used == extents->items[self->extent].size) {
        if (self->extent + 1 == extents->count || extents->items[self->extent + 1].after)
            return false;
        self->extent++;
        self->extent_used = 0;
    }
    if (self->extent == extents->count || self->failure)
        return false;

    if (self->start) {
        memmove(self->window.bytes, self->window.bytes + self->start, buffered_size(self));
        self->window.size -= self->start;
        self->start = 0;
    }
    const struct pt_extent *extent = &extents->items[self->extent];
    size_t size = MIN(READ_SIZE, extent->size - self->extent_used);
    self->failure = append(&self->window, extent, self->extent_used, size);
    self->extent_used += size;
    self->reference = extent->reference;
    return true;
}

/*
 * Finds the first PSB at or after offset `from` in the window, and makes sure that its status
 * packets have been read. Returns its offset, or SIZE_MAX. Unless `keeps_bytes` is true, the bytes
 * that have been searched are dropped.
 */
static size_t find_psb(struct pt_chunker *self, size_t from, bool keeps_bytes)
{
    for (bool has_more = true;; has_more = read_more(self)) {
        struct span rest = span_from(&self->window, self->start + from);
        const u8 *psb = pt_find_psb(rest);
        if (psb && (!has_more || (size_t)(rest.bytes + rest.size - psb) >= STATUS_SIZE_LIMIT))
            return from + (psb - rest.bytes);
        if (!has_more)
            return SIZE_MAX;
        from += rest.size - MIN(rest.size, 2 * STATUS_SIZE_LIMIT);
        if (!keeps_bytes) {
            skip(self, from);
            from = 0;
        }
    }
}

/* Returns the time at the end of the packets or, with `first_only`, at the first TSC. */
static u64 time_in_packets(struct span bytes, const struct pt_rates *rates, u64 reference,
                           bool first_only)
{
    struct pt_reader reader;
    struct pt_clock clock;
    pt_reader_init(&reader, bytes);
    pt_clock_init(&clock, rates, reference);
    for (struct pt_packet packet; (packet = pt_read_packet(&reader)).kind > PT_INCOMPLETE;) {
        pt_clock_advance(&clock, packet);
        if (first_only && clock.tsc)
            break;
    }
    return pt_clock_fine_time(&clock);
}

struct pt_clock pt_chunk_clock_at_end(const struct pt_chunk *chunk, struct pt_clock clock)
{
    struct pt_reader reader;
    pt_reader_init(&reader, span_from(&chunk->bytes, chunk->own_size));
    for (struct pt_packet packet;
         (packet = pt_read_packet(&reader)).kind > PT_INCOMPLETE && packet.kind != PT_PSBEND;)
        pt_clock_advance(&clock, packet);
    return clock;
}

static void note_next_time(struct pt_chunker *self)
{
    struct span status = span_from(&self->window, self->start);
    status.size = MIN(status.size, STATUS_SIZE_LIMIT);
    u64 time = time_in_packets(status, self->rates, self->reference, true);
    self->next_time = MAX(self->next_time, time);
}

/* Moves to the first PSB in the current extent or a later one. */
static void seek_psb(struct pt_chunker *self)
{
    for (; self->extent < self->extents->count && !self->failure; self->extent++) {
        self->window.size = self->start = self->extent_used = 0;
        self->offset = self->extents->items[self->extent].offset;
        size_t psb = find_psb(self, 0, false);
        skip(self, MIN(psb, buffered_size(self)));
        if (psb != SIZE_MAX) {
            note_next_time(self);
            return;
        }
    }
    self->has_next = false;
    self->next_time = UINT64_MAX;
}

void pt_chunker_init(struct pt_chunker *self, const pt_extents *extents,
                     const struct pt_rates *rates)
{
    *self = (struct pt_chunker){.extents = extents, .rates = rates, .has_next = true};
    out_room(&self->window, 0);
    seek_psb(self);
}

void pt_chunker_deinit(struct pt_chunker *self)
{
    out_deinit(&self->window);
}

void pt_chunker_next(struct pt_chunker *self, struct pt_chunk *chunk)
{
    chunk->offset = self->offset;
    chunk->reference = self->reference;
    chunk->time = self->next_time;
    size_t psb = find_psb(self, MIN_CHUNK_SIZE, true);
    chunk->own_size = MIN(psb, buffered_size(self));
    out_bytes(out_reset(&chunk->bytes), self->window.bytes + self->start,
              MIN(chunk->own_size + STATUS_SIZE_LIMIT, buffered_size(self)));
    drop(self, chunk->own_size);

    if (psb != SIZE_MAX) {
        chunk->end = CHUNK_CONTINUES;
        note_next_time(self);
    } else {
        self->extent++;
        chunk->end = self->extent >= self->extents->count                     ? CHUNK_ENDS_BUFFER
                     : self->extents->items[self->extent].after == AFTER_LOSS ? CHUNK_BEFORE_LOSS
                                                                              : CHUNK_ENDS_SNAPSHOT;
        seek_psb(self);
    }
    chunk->next_time = self->next_time;
}

u64 pt_bytes_before_first_psb(const pt_extents *extents)
{
    struct pt_chunker chunker;
    pt_chunker_init(&chunker, extents, &(struct pt_rates){0});
    pt_chunker_deinit(&chunker);
    return chunker.skipped;
}

u64 pt_first_time(const pt_extents *extents, const struct pt_rates *rates)
{
    struct pt_chunker chunker;
    pt_chunker_init(&chunker, extents, rates);
    pt_chunker_deinit(&chunker);
    return chunker.has_next ? chunker.next_time : 0;
}

u64 pt_last_time(const pt_extents *extents, const struct pt_rates *rates)
{
    /* Read longer and longer tails of the buffer, until one has a PSB. */
    u64 time = 0;
    bool has_all = !rates->multiplier;
    for (u64 wanted = READ_SIZE; !time && !has_all; wanted *= 16) {
        size_t first = extents->count;
        u64 size = 0;
        while (first && size < wanted)
            size += extents->items[--first].size;
        u64 surplus = size - MIN(size, wanted);
        has_all = !first && !surplus;

        pt_extents tail = {0};
        for (size_t i = first; i < extents->count; i++, surplus = 0) {
            vec_push(&tail, extents->items[i]);
            vec_last(&tail)->file_offset += surplus;
            vec_last(&tail)->size -= surplus;
        }
        struct pt_chunker chunker;
        struct pt_chunk chunk = {0};
        for (pt_chunker_init(&chunker, &tail, rates); chunker.has_next;)
            pt_chunker_next(&chunker, &chunk);
        if (chunk.own_size)
            time = time_in_packets(span_from(&chunk.bytes, 0), rates, chunk.reference, false);
        has_all |= chunk.own_size != 0;
        out_deinit(&chunk.bytes);
        pt_chunker_deinit(&chunker);
        vec_deinit(&tail);
    }
    return time;
}
