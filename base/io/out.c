#include "base/io/out.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define FILE_BUFFER_SIZE (256 * KIB)

void out_init_file(struct out *out, int fd)
{
    *out = (struct out){
        .bytes = mem_alloc(FILE_BUFFER_SIZE, 1),
        .capacity = FILE_BUFFER_SIZE,
        .to_file = true,
        .fd = fd,
    };
}

void out_deinit(struct out *out)
{
    free(out->bytes);
    *out = (struct out){0};
}

static void send_to_file(struct out *out, const void *bytes, size_t size)
{
    if (!out->failure) {
        out->sent += size;
        out->failure = write_all(out->fd, bytes, size);
    }
}

int out_flush(struct out *out)
{
    if (out->to_file) {
        send_to_file(out, out->bytes, out->size);
        out->size = 0;
    }
    return out->failure;
}

void out_make_room(struct out *out, size_t size)
{
    out_flush(out);
    if (!out->bytes || size > out->capacity - out->size) {
        out->capacity = MAX(out->capacity * 2, out->size + size + 64);
        out->bytes = mem_resize(out->bytes, out->capacity, 1);
    }
}

void out_large(struct out *out, struct span bytes)
{
    if (!out->to_file)
        out_bytes(out, bytes.bytes, bytes.size);
    else if (!out_flush(out))
        send_to_file(out, bytes.bytes, bytes.size);
}

void out_repeat(struct out *out, char c, size_t count)
{
    memset(out_room(out, count), c, count);
    out->size += count;
}

void out_decimal(struct out *out, u64 value)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    out_bytes(out, digits + start, sizeof digits - start);
}

void out_printf(struct out *out, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(out_room(out, room), room, format, arguments);
        va_end(arguments);
        if (size < 0)
            out_of_memory();
        if ((size_t)size < room) {
            out->size += size;
            return;
        }
        room = (size_t)size + 1;
    }
}

int write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const u8 *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += MAX(written, 0);
    }
    return 0;
}
