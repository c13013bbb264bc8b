#include "load/filter.h"

#include "parser/perfdata/format.h"

void filter_deinit(struct filter *filter)
{
    vec_foreach (comm, &filter->comms)
        free(*comm);
    vec_deinit(&filter->comms);
    vec_deinit(&filter->pids);
    vec_deinit(&filter->tids);
    vec_deinit(&filter->cpus);
}

static bool list_keeps(const id_list *list, i32 id)
{
    vec_foreach (listed, list) {
        if (*listed == id)
            return true;
    }
    return !list->count;
}

bool filter_keeps_ids(const struct filter *filter, i32 pid, i32 tid, i32 cpu)
{
    return list_keeps(&filter->pids, pid) && list_keeps(&filter->tids, tid) &&
           list_keeps(&filter->cpus, cpu);
}

static bool is_spelling_of(const char *wanted, const char *comm)
{
    for (; *comm && (*wanted == *comm || (*wanted == '_' && *comm == ' ')); comm++)
        wanted++;
    return !*wanted && !*comm;
}

bool filter_keeps_comm(const struct filter *filter, const char *comm)
{
    vec_foreach (wanted, &filter->comms) {
        if (comm && is_spelling_of(*wanted, comm))
            return true;
    }
    return !filter->comms.count;
}

static u64 time_of(struct time_bound bound, u64 first_time, u64 last_time)
{
    if (bound.is_percent && bound.value >= 100)
        return last_time + 1;
    double unit = bound.is_percent ? (double)(last_time - first_time) / 100 : NS_PER_SECOND;
    return add_saturating(first_time, (u64)MIN(bound.value * unit + 0.5, (double)INT64_MAX));
}

struct time_window filter_window(const struct filter *filter, u64 first_time, u64 last_time)
{
    if (filter->run.first) {
        first_time = filter->run.first;
        last_time = filter->run.last;
    }
    return (struct time_window){
        filter->start.given ? time_of(filter->start, first_time, last_time) : 0,
        filter->end.given     ? time_of(filter->end, first_time, last_time)
        : filter->start.given ? MADE_UP_TIME
                              : UINT64_MAX,
    };
}
