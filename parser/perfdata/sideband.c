#include "parser/perfdata/sideband.h"

#define PROTECTION_EXECUTE 4
#define MAP_FLAG_HUGE_PAGES 0x40000
#define KSYMBOL_FIXED_SIZE 16
#define KSYMBOL_REMOVED 1
#define MAX_TRAILER_WORDS 6

/*
 * Looks up the id in a trailer that ends `end` bytes into the body. Returns NULL if it is unknown.
 */
static const struct perf_event_id *id_ending_at(const struct perf_events *events,
                                                struct cursor body, size_t end)
{
    int position = perf_event_trailer_id_position(events->list.items);
    if (position < 0 || events->list.count == 1)
        return NULL;
    cursor_skip(&body, end - position * sizeof(u64));
    return perf_events_find(events, cursor_u64(&body));
}

/* Some kernels overstate the size of a KSYMBOL, and leave junk after its trailer. */
static void trim_ksymbol(const struct perf_events *events, struct cursor *body)
{
    struct cursor fields = *body;
    cursor_skip(&fields, KSYMBOL_FIXED_SIZE);
    size_t start = KSYMBOL_FIXED_SIZE + round_up(strlen(cursor_string(&fields)) + 1, sizeof(u64));

    for (size_t size = 0; size <= MAX_TRAILER_WORDS * sizeof(u64); size += sizeof(u64)) {
        const struct perf_event_id *id = id_ending_at(events, *body, start + size);
        bool known = id || events->list.count == 1;
        if (known && perf_event_trailer_size(&events->list.items[id ? id->event : 0]) == size) {
            body->left = MIN(body->left, start + size);
            return;
        }
    }
}

bool sideband_split_trailer(const struct perf_events *events, struct raw_record *record,
                            struct trailer *trailer)
{
    *trailer = (struct trailer){.pid = UNKNOWN_TASK, .tid = UNKNOWN_TASK, .cpu = UNKNOWN_CPU};
    if (!events->list.count)
        return true;
    if (record->type == RECORD_KSYMBOL)
        trim_ksymbol(events, &record->body);

    const struct perf_event_id *id = id_ending_at(events, record->body, record->body.left);
    const struct perf_event *event = &events->list.items[id ? id->event : 0];
    size_t size = perf_event_trailer_size(event);
    struct cursor fields = record->body;
    record->body = cursor_split(&fields, fields.left - size);
    if (size && (event->sample_type & SAMPLE_TID)) {
        trailer->pid = (i32)cursor_u32(&fields);
        trailer->tid = (i32)cursor_u32(&fields);
    }
    if (size && (event->sample_type & SAMPLE_TIME))
        trailer->time = cursor_u64(&fields);
    if (size && (event->sample_type & SAMPLE_CPU)) {
        int ids = __builtin_popcountll(event->sample_type & (SAMPLE_ID | SAMPLE_STREAM_ID));
        cursor_skip(&fields, ids * sizeof(u64));
        trailer->cpu = (i32)cursor_u32(&fields);
    }
    trailer->guest = id ? id->guest : 0;
    trailer->event = id ? id->event : 0;
    return !fields.overrun;
}

static void read_file_identity(struct cursor *body, u16 misc, struct perf_mmap *mapping)
{
    if (misc & MISC_MMAP_BUILD_ID) {
        u8 size = cursor_u8(body);
        cursor_skip(body, 3);
        struct span id = cursor_bytes(body, BUILD_ID_MAX);
        id.size = MIN(id.size, size);
        mapping->build_id = build_id_from(id);
    } else {
        mapping->device_major = cursor_u32(body);
        mapping->device_minor = cursor_u32(body);
        mapping->inode = cursor_u64(body);
        mapping->generation = cursor_u64(body);
    }
}

static struct perf_mmap read_mmap(struct raw_record *record)
{
    struct cursor *body = &record->body;
    struct perf_mmap mapping = {
        .in_kernel = (record->misc & MISC_MODE_MASK) == MODE_KERNEL,
        .executable = !(record->misc & MISC_MMAP_DATA),
    };
    mapping.pid = (i32)cursor_u32(body);
    mapping.tid = (i32)cursor_u32(body);
    mapping.start = cursor_u64(body);
    mapping.size = cursor_u64(body);
    mapping.file_offset = cursor_u64(body);
    if (record->type == RECORD_MMAP2) {
        read_file_identity(body, record->misc, &mapping);
        u32 protection = cursor_u32(body);
        mapping.huge_pages = cursor_u32(body) & MAP_FLAG_HUGE_PAGES;
        if (protection) /* perf leaves it 0 in some synthesized records */
            mapping.executable = protection & PROTECTION_EXECUTE;
    }
    mapping.path = cursor_string(body);
    return mapping;
}

bool sideband_decode(struct raw_record *record, struct perf_sideband *sideband)
{
    struct cursor *body = &record->body;
    switch (record->type) {
    case RECORD_COMM:
        sideband->kind = SIDEBAND_COMM;
        sideband->comm.pid = (i32)cursor_u32(body);
        sideband->comm.tid = (i32)cursor_u32(body);
        sideband->comm.name = cursor_string(body);
        sideband->comm.by_exec = record->misc & MISC_COMM_EXEC;
        break;
    case RECORD_FORK:
        sideband->kind = SIDEBAND_FORK;
        sideband->fork.pid = (i32)cursor_u32(body);
        sideband->fork.parent_pid = (i32)cursor_u32(body);
        sideband->fork.tid = (i32)cursor_u32(body);
        sideband->fork.parent_tid = (i32)cursor_u32(body);
        sideband->fork.synthesized = record->misc & MISC_FORK_SYNTHESIZED;
        break;
    case RECORD_EXIT:
        sideband->kind = SIDEBAND_EXIT;
        sideband->exit.pid = (i32)cursor_u32(body);
        cursor_u32(body); /* the parent's pid */
        sideband->exit.tid = (i32)cursor_u32(body);
        break;
    case RECORD_KSYMBOL:
        sideband->kind = SIDEBAND_KSYMBOL;
        sideband->ksymbol.start = cursor_u64(body);
        sideband->ksymbol.size = cursor_u32(body);
        cursor_u16(body); /* what kind of code it is */
        sideband->ksymbol.removed = cursor_u16(body) & KSYMBOL_REMOVED;
        sideband->ksymbol.name = cursor_string(body);
        break;
    default:
        sideband->kind = SIDEBAND_MMAP;
        sideband->mmap = read_mmap(record);
    }
    return !body->overrun;
}
