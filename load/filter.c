#include "load/filter.h"

#include "base/text.h"
#include "parser/perfdata/format.h"

#include <fnmatch.h>

void filter_deinit(struct filter *filter)
{
    vec_foreach (comm, &filter->comms)
        free(*comm);
    vec_deinit(&filter->comms);
    vec_foreach (where, &filter->conditions)
        where_deinit(where);
    vec_deinit(&filter->conditions);
    vec_deinit(&filter->pids);
    vec_deinit(&filter->tids);
    vec_deinit(&filter->cpus);
}

static const struct raw_label *find_label(const raw_label_list *labels, const char *key)
{
    vec_foreach (label, labels) {
        if (text_equal(label->key, key))
            return label;
    }
    return NULL;
}

static bool keeps_id(const id_list *ids, const raw_label_list *labels, const char *key)
{
    const struct raw_label *label = ids->count ? find_label(labels, key) : NULL;
    vec_foreach (id, ids) {
        if (label && !label->text && label->number == *id)
            return true;
    }
    return !ids->count;
}

/* A name such as "[unnamed]" also matches itself. */
static bool matches_comm(const char *typed, const char *comm)
{
    if (is_spelling_of_comm(typed, comm))
        return true;
    if (!strpbrk(typed, "*?[\\"))
        return false;
    char *folded = mem_strdup(comm);
    for (char *space = folded; (space = strchr(space, ' '));)
        *space = '_';
    bool matches = fnmatch(typed, comm, 0) == 0 || fnmatch(typed, folded, 0) == 0;
    free(folded);
    return matches;
}

static bool keeps_comm(const struct filter *filter, const raw_label_list *labels)
{
    const struct raw_label *label = filter->comms.count ? find_label(labels, COMM_KEY) : NULL;
    vec_foreach (typed, &filter->comms) {
        if (label && label->text && matches_comm(*typed, label->text))
            return true;
    }
    return !filter->comms.count;
}

bool filter_keeps(const struct filter *filter, const raw_label_list *labels)
{
    bool keeps = keeps_id(&filter->pids, labels, PID_KEY) &&
                 keeps_id(&filter->tids, labels, TID_KEY) &&
                 keeps_id(&filter->cpus, labels, CPU_KEY) && keeps_comm(filter, labels);
    vec_foreach (where, &filter->conditions)
        keeps = keeps && where_holds(where, labels);
    return keeps;
}

bool filter_tests_label(const struct filter *filter, const char *key)
{
    bool is_tested = (filter->pids.count && text_equal(key, PID_KEY)) ||
                     (filter->tids.count && text_equal(key, TID_KEY)) ||
                     (filter->cpus.count && text_equal(key, CPU_KEY)) ||
                     (filter->comms.count && text_equal(key, COMM_KEY));
    vec_foreach (where, &filter->conditions)
        is_tested |= text_equal(where->key, key);
    return is_tested;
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
        : filter->start.given ? OFF_CPU_TIME
                              : UINT64_MAX,
    };
}
