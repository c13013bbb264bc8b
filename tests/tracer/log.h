/* Reads and writes the records of a step log. */
#pragma once

#include "base/io/out.h"
#include "tests/tracer/log_format.h"

/* The body is padded with zeros to whole words. */
void log_write(struct out *log, enum log_type type, u32 value, const void *body, size_t size);

struct log_reader {
    int fd;
    u8 *buffer;
    size_t start, end;
};

/* "-" is standard input. */
void log_reader_init(struct log_reader *reader, const char *path);
void log_reader_deinit(struct log_reader *reader);

/* NULL at the end. The body follows the header, and both are valid until the next call. */
const struct log_header *log_read(struct log_reader *reader);
