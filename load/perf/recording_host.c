#include "load/perf/recording_host.h"

#include "base/io/file.h"
#include "base/text.h"

#include <time.h>

/* File timestamps use a coarser clock than samples do, and the two clocks can drift apart. */
#define FILE_CLOCK_SLACK (NS_PER_SECOND / 10)
#define CLOCK_DRIFT_DIVISOR 1000

static u64 read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return file_time(now);
}

/* perf's default clock counts from boot, and stays close to one of the two monotonic clocks. */
static u64 read_boot_offset(void)
{
    u64 monotonic = read_clock(CLOCK_MONOTONIC), raw = read_clock(CLOCK_MONOTONIC_RAW);
    return read_clock(CLOCK_REALTIME) - MIN(monotonic, raw);
}

void describe_recording_host(struct recording_host *origin, const struct perfdata *data)
{
    const struct perf_header *header = &data->header;
    const struct container *container = data->container;
    const struct perf_event *event = header->events.list.count ? header->events.list.items : NULL;
    const char *arch = header->arch;
    *origin = (struct recording_host){
        .hostname = header->hostname,
        .os_release = header->os_release,
        .arch = arch,
        .boot_offset = read_boot_offset(),
        .directory = container->directory,
        .is_directory = container->directory && text_equal(path_base(container->main_file), "data"),
        .monotonic_clock =
            event && (event->flags & ATTR_USE_CLOCKID) && event->clock == CLOCK_MONOTONIC,
        .is_64_bit = arch && (strstr(arch, "64") || text_equal(arch, "s390x")),
    };
}

/*
 * Without clock data, only the file's timestamps tell when it was recorded, and those of a copy are
 * useless. We detect a copy because it was written faster than the recording ran.
 */
void set_recording_dates(struct recording_host *origin, const struct perfdata *data)
{
    const struct source *source = data->source;
    u64 first = data->stats.first_time, last = data->stats.last_time;
    bool is_original = source->created && last > first &&
                       source->modified - source->created >= last - first &&
                       source->modified > source->created;
    origin->last_time = last;
    origin->began = is_original ? source->created : 0;
    origin->wall_offset = data->header.wall_offset ? data->header.wall_offset
                          : is_original            ? source->modified - last + FILE_CLOCK_SLACK +
                                              (last - first) / CLOCK_DRIFT_DIVISOR
                                        : 0;
    origin->ended = data->header.wall_offset && last && !is_original
                        ? data->header.wall_offset + last
                        : source->modified;
}
