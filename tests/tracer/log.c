#include "tests/tracer/log.h"

#include "base/memory.h"
#include "tests/tracer/fail.h"

#include <fcntl.h>
#include <unistd.h>

#define BUFFER_SIZE MIB /* more than the largest record */

void log_write(struct out *log, enum log_type type, u32 value, const void *body, size_t size)
{
    struct log_header header = {type, round_up(size, 8) / 8, value};
    out_bytes(log, &header, sizeof header);
    out_bytes(log, body, size);
    out_repeat(log, 0, -size % 8);
}

void log_reader_init(struct log_reader *reader, const char *path)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (fd < 0)
        fail("cannot open %s: %m", path);
    *reader = (struct log_reader){.fd = fd, .buffer = mem_alloc(BUFFER_SIZE, 1)};
}

void log_reader_deinit(struct log_reader *reader)
{
    close(reader->fd);
    free(reader->buffer);
}

/* False if the log has ended cleanly instead. */
static bool refill(struct log_reader *reader, size_t wanted)
{
    reader->end -= reader->start;
    memmove(reader->buffer, reader->buffer + reader->start, reader->end);
    reader->start = 0;
    while (reader->end < wanted) {
        ssize_t got = read(reader->fd, reader->buffer + reader->end, BUFFER_SIZE - reader->end);
        if (got == 0 && reader->end == 0)
            return false;
        if (got <= 0)
            fail("the step log ends within a record");
        reader->end += got;
    }
    return true;
}

static const struct log_header *peek(struct log_reader *reader, size_t size)
{
    if (reader->end - reader->start < size && !refill(reader, size))
        return NULL;
    return (const struct log_header *)(reader->buffer + reader->start);
}

const struct log_header *log_read(struct log_reader *reader)
{
    const struct log_header *header = peek(reader, sizeof *header);
    if (!header)
        return NULL;
    size_t size = sizeof *header + 8 * (size_t)header->words;
    header = peek(reader, size);
    reader->start += size;
    return header;
}
