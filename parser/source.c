#include "parser/source.h"

#include "base/budget.h"
#include "base/io/decompress.h"
#include "base/io/file.h"
#include "base/io/file_watch.h"
#include "base/memory.h"
#include "base/text.h"
#include "parser/perfdata/framing/container.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CHUNK_SIZE (128 * KIB)
#define TAIL_SIZE (4 * KIB)
#define PROBE_SIZE (4 * KIB)
#define PROBE_SPACING_DIVISOR 16

static struct error *open_error(const char *path, int number)
{
    struct stat status;
    if (number != EACCES || stat(path, &status) != 0 || status.st_uid == geteuid())
        return error_from_errno(path, "open it", number);

    /* One file of a recording's directory has the same owner as the rest. */
    bool is_part = container_part_number(path) >= 0 && strchr(path, '/');
    char *owned = is_part ? path_directory(path) : mem_strdup(path);
    char *word = text_shell_word(owned);
    struct error *error = error_create(ERROR_SYSTEM, path,
                                       "cannot open it, because it belongs to %s; run `sudo chown "
                                       "-R \"$USER\" %s`, or run perfconv with sudo",
                                       status.st_uid == 0 ? "root" : "another user", word);
    free(owned);
    free(word);
    return error;
}

static size_t read_descriptor(struct source *source, void *into, size_t size)
{
    int failure = 0;
    size_t got = source->seekable
                     ? file_read_at(source->fd, into, size, source->base + source->offset, &failure)
                     : file_read(source->fd, into, size, &failure);
    if (failure)
        source->fault = strerror(failure);
    return got;
}

static size_t read_decompressed(struct source *source, u8 *into, size_t size)
{
    size_t got = 0;
    for (;;) {
        got += decompressor_run(source->decompressor, &source->packed_left, into + got, size - got);
        if (got == size)
            return got;
        if (decompressor_fault(source->decompressor)) {
            source->fault = decompressor_fault(source->decompressor);
            return got;
        }
        u8 *chunk = (u8 *)out_room(out_reset(&source->packed), CHUNK_SIZE);
        source->packed_left = (struct span){chunk, read_descriptor(source, chunk, CHUNK_SIZE)};
        source->packed_size += source->packed_left.size;
        if (!source->packed_left.size) {
            if (!source->fault && !decompressor_is_whole(source->decompressor))
                source->fault = "the compressed file is truncated";
            return got;
        }
    }
}

static size_t read_unpeeked(struct source *source, u8 *into, size_t size)
{
    return source->decompressor ? read_decompressed(source, into, size)
                                : read_descriptor(source, into, size);
}

struct span source_peek(struct source *source)
{
    if (source->seekable)
        return (struct span){source->peeked,
                             read_descriptor(source, source->peeked, sizeof source->peeked)};
    if (!source->peeked_size)
        source->peeked_size = read_unpeeked(source, source->peeked, sizeof source->peeked);
    return (struct span){source->peeked, source->peeked_size};
}

static u64 probe_after(u64 offset)
{
    return offset + MAX(PROBE_SIZE, offset / PROBE_SPACING_DIVISOR);
}

/* `bytes` have just been read from a stream, and start at its offset. */
static void keep_probes(struct source *source, const u8 *bytes, size_t size)
{
    for (u64 end = source->offset + size; source->next_probe < end;
         source->next_probe = probe_after(source->next_probe)) {
        u64 from = MAX(source->next_probe, source->offset), to = source->next_probe + PROBE_SIZE;
        out_bytes(&source->probes, bytes + (from - source->offset), MIN(to, end) - from);
        if (to > end)
            return;
    }
}

u64 source_digest(struct source *source)
{
    struct out *probes = source->seekable ? out_reset(&source->probes) : &source->probes;
    for (u64 at = 0; source->seekable && at < source->size; at = probe_after(at)) {
        size_t size = MIN(PROBE_SIZE, source->size - at);
        int failure;
        char *room = out_room(probes, size);
        probes->size += file_read_at(source->fd, room, size, source->base + at, &failure);
    }
    struct span bytes = out_span(probes);
    return XXH3_64bits_withSeed(bytes.bytes, bytes.size,
                                source->seekable ? source->size : source->offset);
}

size_t source_read(struct source *source, void *into, size_t size)
{
    if (source->seekable)
        size = MIN(size, source->size - MIN(source->offset, source->size));
    size_t got = MIN(size, source->peeked_size);
    memcpy(into, source->peeked, got);
    source->peeked_size -= got;
    memmove(source->peeked, source->peeked + got, source->peeked_size);
    if (got < size)
        got += read_unpeeked(source, (u8 *)into + got, size - got);
    if (!source->seekable)
        keep_probes(source, into, got);
    source->offset += got;
    return got;
}

void source_allow_any_expansion(struct source *source)
{
    if (source->decompressor)
        decompressor_allow_any_expansion(source->decompressor);
}

static struct error *bomb_error(const struct source *source)
{
    return error_create(ERROR_INPUT, source->name,
                        "the data expands so much that it may be a decompression bomb; if you "
                        "trust the file, decompress it first");
}

struct error *source_check_can_hold(const struct source *source, u64 size)
{
    u64 stored = source->packed_size ? source->packed_size : source->offset;
    return budget_allows(size, stored) ? NULL : bomb_error(source);
}

struct error *source_check_is_no_bomb(const struct source *source)
{
    bool is_bomb = source->decompressor && decompressor_met_bomb(source->decompressor);
    return is_bomb ? bomb_error(source) : NULL;
}

u64 source_skip(struct source *source, u64 size)
{
    if (source->seekable) {
        size = MIN(size, source->size - MIN(source->offset, source->size));
        source->offset += size;
        return size;
    }
    u8 waste[16 * KIB];
    u64 skipped = 0;
    for (size_t got = 1; got && skipped < size; skipped += got)
        got = source_read(source, waste, MIN(size - skipped, sizeof waste));
    return skipped;
}

static void start_decompressing(struct source *source, enum codec codec)
{
    u8 *start = (u8 *)out_room(&source->packed, sizeof source->peeked);
    memcpy(start, source->peeked, source->peeked_size);
    source->packed_left = (struct span){start, source->peeked_size};
    source->peeked_size = 0;
    source->seekable = false;
    source->decompressor = decompressor_create(codec);
}

static u64 creation_time(int fd)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
        return 0;
    return status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
}

static u64 digest_tail(const struct source *source)
{
    u8 tail[TAIL_SIZE];
    u64 end = source->status.st_size;
    size_t size = MIN(end, sizeof tail);
    int failure;
    return XXH3_64bits(tail, file_read_at(source->fd, tail, size, end - size, &failure));
}

/* A recording that perf is still writing only grows, and what was there stays as it was read. */
static bool was_overwritten(const struct source *source)
{
    struct stat now;
    if (!source->status.st_size || fstat(source->fd, &now) != 0 ||
        !file_was_written(&source->status, &now))
        return false;
    return now.st_size <= source->status.st_size || digest_tail(source) != source->tail_digest;
}

struct error *source_open(struct source *source, const char *path)
{
    bool is_stdin = text_equal(path, "-");
    *source = (struct source){
        .name = mem_strdup(is_stdin ? "standard input" : path),
        .fd = is_stdin ? STDIN_FILENO : file_open(path, O_RDONLY),
    };
    if (source->fd < 0)
        return open_error(path, errno);
    source->owns_fd = !is_stdin;

    struct stat status;
    if (fstat(source->fd, &status) != 0)
        return error_from_errno(source->name, "read it", errno);
    off_t position = S_ISREG(status.st_mode) ? lseek(source->fd, 0, SEEK_CUR) : -1;
    if (position >= 0 && position < status.st_size) {
        source->seekable = true;
        source->base = position;
        source->size = status.st_size - position;
        source->modified = file_time(status.st_mtim);
        source->created = creation_time(source->fd);
        source->status = status;
        source->tail_digest = digest_tail(source);
    }

    enum codec codec = codec_of(source_peek(source));
    if (source->fault)
        return error_create(ERROR_SYSTEM, source->name, "cannot read it: %s", source->fault);
    if (codec != CODEC_NONE)
        start_decompressing(source, codec);
    return NULL;
}

static void release_stream(struct source *source)
{
    if (was_overwritten(source))
        file_watch_note_change(source->name);
    source->status.st_size = 0;
    if (source->owns_fd)
        close(source->fd);
    decompressor_destroy(source->decompressor);
    source->decompressor = NULL;
    out_deinit(&source->packed);
}

void source_close(struct source *source)
{
    release_stream(source);
    out_deinit(&source->probes);
    free(source->name);
    *source = (struct source){0};
}

struct error *source_make_seekable(struct source *source)
{
    if (source->seekable)
        return NULL;
    int copy;
    struct error *error = file_create_temporary(&copy);
    if (error)
        return error;

    u8 *chunk = mem_alloc(CHUNK_SIZE, 1);
    int failure = 0;
    for (size_t got; !failure && (got = source_read(source, chunk, CHUNK_SIZE));)
        failure = write_all(copy, chunk, got);
    free(chunk);

    error = failure ? file_temporary_error(failure) : source_check_is_no_bomb(source);
    release_stream(source);
    source->fd = copy;
    source->owns_fd = source->seekable = true;
    source->size = source->offset;
    source->base = source->offset = 0;
    return error;
}

bool source_read_part(struct source *source, u64 offset, u64 size, struct out *into)
{
    out_room(out_reset(into), 0);
    if (offset > source->size || size > source->size - offset)
        return false;
    source_seek(source, offset);
    into->size = source_read(source, out_room(into, size), size);
    return into->size == size;
}
