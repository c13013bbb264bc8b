#include "parser/perfdata/framing/pipe_copy.h"

#include "base/io/file.h"
#include "parser/perfdata/read_field.h"

#define CHUNK_SIZE (128 * KIB)
#define ATTR_READ_FORMAT_OFFSET 32

static bool take_record(struct cursor *records, struct raw_record *record)
{
    size_t size = record_read_header(records, record);
    record->body = cursor_split(records, size - RECORD_HEADER_SIZE);
    return size && !records->overrun;
}

bool pipe_has_events_last(struct span records, bool swap)
{
    struct cursor rest = cursor_over(records, swap);
    for (struct raw_record record; take_record(&rest, &record);) {
        if (record.type == RECORD_ATTR)
            return false;
        if (record.type < FIRST_TOOL_RECORD || record.type == RECORD_COMPRESSED ||
            record.type == RECORD_COMPRESSED2)
            return true;
    }
    return false;
}

bool pipe_has_running_times(struct span records, bool swap)
{
    struct cursor rest = cursor_over(records, swap);
    for (struct raw_record record; take_record(&rest, &record) && record.type == RECORD_ATTR;) {
        cursor_skip(&record.body, ATTR_READ_FORMAT_OFFSET);
        if (read_format_has_times(cursor_u64(&record.body)))
            return true;
    }
    return false;
}

struct error *pipe_copy(struct source *copy, struct source *pipe, struct span records)
{
    *copy = (struct source){.name = mem_strdup(pipe->name)};
    struct error *error = file_create_temporary(&copy->fd);
    if (error)
        return error;
    copy->owns_fd = copy->seekable = true;

    u8 *chunk = NEW_ARRAY(u8, CHUNK_SIZE);
    int failure = write_all(copy->fd, chunk, PIPE_HEADER_SIZE); /* which is never read again */
    if (!failure)
        failure = write_all(copy->fd, records.bytes, records.size);
    for (size_t got; !failure && (got = source_read(pipe, chunk, CHUNK_SIZE));)
        failure = write_all(copy->fd, chunk, got);
    free(chunk);

    copy->size = pipe->offset;
    copy->packed_size = pipe->packed_size;
    copy->fault = pipe->fault;
    return failure ? file_temporary_error(failure) : source_check_is_no_bomb(pipe);
}
