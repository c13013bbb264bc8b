#include "parser/perfdata/header/header_records.h"

#define TRACING_DATA_LIMIT (256 * MIB)

bool header_record_changes_events(u32 type)
{
    return type == RECORD_ATTR || type == RECORD_EVENT_UPDATE || type == RECORD_FEATURE ||
           type == RECORD_TRACING_DATA || type == RECORD_EVENT_TYPE || type == RECORD_ID_INDEX;
}

static bool read_attr(struct perf_header *header, struct cursor body)
{
    struct cursor peek = body;
    cursor_u32(&peek);
    u32 size = cursor_u32(&peek);
    struct cursor attr = cursor_split(&body, MAX(size, SMALLEST_ATTR_SIZE));
    if (!attr.overrun)
        perf_events_add(&header->events, attr, body);
    return !attr.overrun;
}

static bool read_tracing_data(struct perf_header *header, struct record_stream *stream)
{
    struct out payload = {0};
    record_stream_read_payload(stream, &payload, TRACING_DATA_LIMIT);
    struct span bytes = out_span(&payload);
    bool is_valid =
        perf_header_read_feature(header, FEATURE_TRACING_DATA, cursor_over(bytes, header->swap));
    out_deinit(&payload);
    return is_valid;
}

bool header_record_read(struct perf_header *header, struct record_stream *stream,
                        struct raw_record *record)
{
    struct cursor *body = &record->body;
    switch (record->type) {
    case RECORD_ATTR:
        return read_attr(header, *body);
    case RECORD_EVENT_UPDATE:
        return perf_header_read_event_update(header, *body);
    case RECORD_FEATURE: {
        u64 feature = cursor_u64(body);
        /* An empty one closes the list, and has a number that means nothing. */
        return body->left ? perf_header_read_feature(header, feature, *body) : !body->overrun;
    }
    case RECORD_EVENT_TYPE:
        return perf_header_read_event_type(header, body);
    case RECORD_TRACING_DATA:
        return read_tracing_data(header, stream);
    case RECORD_BUILD_ID:
        return perf_header_read_build_id(header, record->misc, *body);
    case RECORD_ID_INDEX:
        return perf_header_read_id_index(header, *body);
    case RECORD_AUXTRACE_INFO: {
        u32 kind = cursor_u32(body);
        header->aux_kind = kind <= AUX_HISI_PTT ? kind : AUX_UNKNOWN;
        return !body->overrun;
    }
    case RECORD_STAT_CONFIG:
        header->is_stat = true;
        return true;
    default:
        return true;
    }
}
