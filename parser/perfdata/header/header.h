/*
 * A recording's metadata: its events, its build ids and its machine. In a file this lies before and
 * after the records, so it is complete once the file is open. In a pipe it lies among the records,
 * so it grows as they are read. The header owns all its strings.
 */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/header/tracepoint.h"
#include "parser/perfdata/record.h"

struct perf_build_id {
    const char *path;
    struct build_id id;
    bool in_kernel;
};

struct perf_cgroup {
    u64 id;
    const char *path;
};

enum aux_kind {
    AUX_UNKNOWN,
    AUX_INTEL_PT,
    AUX_INTEL_BTS,
    AUX_CORESIGHT,
    AUX_ARM_SPE,
    AUX_S390_CPUMSF,
    AUX_HISI_PTT,
};

/* Android's simpleperf and OpenHarmony's hiperf write perf's format, with additions. */
enum recorder { RECORDER_PERF, RECORDER_SIMPLEPERF, RECORDER_HIPERF };

/* The strings are NULL where the recording does not say. */
struct perf_header {
    bool swap; /* its byte order is not the host's */
    bool is_pipe, is_directory, is_stat;
    enum recorder recorder;
    struct perf_events events;

    /*
     * The events as they were when reading ahead began. Runs of samples are decoded later, by when
     * a record may have changed `events`.
     */
    struct perf_events run_events;

    VEC(struct perf_build_id) build_ids;
    TABLE(struct perf_tracepoint) tracepoints;
    TABLE(struct perf_cgroup) cgroups; /* from CGROUP records, so it grows in a file too */
    const char *hostname, *os_release, *perf_version, *arch, *cpu_model, *command_line;
    u32 cpus;
    u32 lbr_depth;   /* the smallest among the kinds of core, or 0 */
    u64 wall_offset; /* added to a sample's time, gives nanoseconds since 1970; or 0 */
    enum aux_kind aux_kind;
    u32 unknown_features;
    struct arena arena;
};

void perf_header_deinit(struct perf_header *header);

/* The format of an event. NULL if it is no tracepoint, or if the recording lacks its format. */
static inline const struct perf_tracepoint *perf_header_tracepoint(const struct perf_header *header,
                                                                   u32 event)
{
    const struct perf_event *attr = &header->events.list.items[event];
    u32 known =
        attr->type == EVENT_TRACEPOINT ? table_find(&header->tracepoints, &attr->config) : NO_ID;
    return known == NO_ID ? NULL : &header->tracepoints.items[known];
}

/* Whether perf_header_read_feature() would look at this feature's bytes. */
bool perf_header_wants_feature(u64 feature);

/* Each of these returns false if the bytes are corrupt, and keeps what it read before that. */
bool perf_header_read_feature(struct perf_header *header, u64 feature, struct cursor body);
bool perf_header_read_build_id(struct perf_header *header, u16 misc, struct cursor body);
bool perf_header_read_id_index(struct perf_header *header, struct cursor body);
bool perf_header_read_event_update(struct perf_header *header, struct cursor body);
bool perf_header_read_event_type(struct perf_header *header, struct cursor *entry);
void perf_header_read_tracing_data(struct perf_header *header, struct cursor *data);

/* Names the events that are still without a name. */
void perf_header_name_events(struct perf_header *header);
