#include "exporters/firefox/samples.h"

#include "base/text.h"

struct firefox_sample {
    u64 time, weight;
    u64 cpu;   /* used since the previous sample */
    u32 stack; /* or NO_ID */
};

typedef VEC(struct firefox_sample) firefox_sample_list;

static enum derived_event derived_event_of(const struct selection *selection)
{
    return selection_event(selection)->is_derived ? derived_event_named(selection->name)
                                                  : DERIVED_EVENT_COUNT;
}

const char *firefox_cpu_unit(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const struct event *event = selection_event(selection);
    const char *unit = profile_text(profile, event->key.unit);
    if (event->is_derived)
        return derived_event_of(selection) == DERIVED_WALL ? "ns" : NULL;
    if (event->has_durations || event_marks_instants(profile, selection->first_event) ||
        !profile->inputs.items->format->has_times)
        return NULL;
    return text_equal(unit, UNIT_NANOSECONDS) ? "ns"
           : text_equal(unit, UNIT_COUNT)     ? "variable CPU cycles"
                                              : NULL;
}

static firefox_sample_list list_points(struct firefox_tables *tables,
                                       const struct selection *selection, const struct track *track)
{
    firefox_sample_list list = {0};
    vec_reserve(&list, track->samples.count);
    vec_foreach (sample, &track->samples) {
        enum thread_state state = context_state(tables->profile, sample->key.context);
        vec_push(&list, {.time = sample->time,
                         .weight = selection_value(selection, sample->weight),
                         .cpu = state == STATE_RUNNING ? sample->weight.period : 0,
                         .stack = firefox_stack(tables, &sample->key, state)});
    }
    return list;
}

/*
 * The viewer stretches each sample to the next. So samples without weight mark where a thread
 * stopped running, and where nothing more is known of it.
 */
static firefox_sample_list list_intervals(struct firefox_tables *tables,
                                          const struct selection *selection,
                                          const struct track *track)
{
    firefox_sample_list list = {0};
    u64 cpu = 0;
    vec_foreach (sample, &track->samples) {
        enum thread_state state = context_state(tables->profile, sample->key.context);
        u32 stack = firefox_stack(tables, &sample->key, state);
        vec_push(&list, {sample->time, selection_value(selection, sample->weight), cpu, stack});

        const struct timed_sample *next = sample == vec_last(&track->samples) ? NULL : sample + 1;
        u64 end = MIN(add_saturating(sample->time, sample->weight.period),
                      next ? next->time : track->end);
        bool has_gap = !next || next->time > end;
        cpu = state == STATE_RUNNING ? end - sample->time : 0;
        if (cpu &&
            (has_gap || context_state(tables->profile, next->key.context) != STATE_RUNNING)) {
            vec_push(&list, {.time = end, .cpu = cpu, .stack = stack});
            cpu = 0;
        }
        if (has_gap)
            vec_push(&list, {.time = end, .stack = NO_ID});
    }
    return list;
}

static void write_weights(struct document *document, const struct selection *selection,
                          const firefox_sample_list *list)
{
    const char *unit = selection_unit(selection);
    bool is_time = text_equal(unit, UNIT_NANOSECONDS);
    json_text(&document->json, "weightType",
              is_time                     ? "tracing-ms"
              : text_equal(unit, "bytes") ? "bytes"
                                          : "samples");
    u32 decimals = selection_decimals(selection) + (is_time ? MILLISECOND_DECIMALS : 0);
    column_begin(document, "weight");
    vec_foreach (sample, list)
        column_add_fixed_point(document, sample->weight, decimals);
    column_end(document);
}

void firefox_write_samples(struct document *document, struct firefox_tables *tables,
                           const struct selection *selection, const struct track *track, u64 origin)
{
    enum derived_event derived = derived_event_of(selection);
    bool has_intervals =
        track->states.count && (derived == DERIVED_WALL || derived == DERIVED_OFF_CPU);
    firefox_sample_list list = has_intervals ? list_intervals(tables, selection, track)
                                             : list_points(tables, selection, track);
    json_begin_object(&document->json, "samples");
    json_number(&document->json, "length", list.count);
    column_of_indexes(document, "stack", &list, stack);

    column_begin(document, "timeDeltas");
    vec_foreach (sample, &list)
        column_add_fixed_point(document,
                               sample->time - (sample == list.items ? origin : sample[-1].time),
                               MILLISECOND_DECIMALS);
    column_end(document);

    write_weights(document, selection, &list);
    if (firefox_cpu_unit(selection)) {
        column_begin(document, "threadCPUDelta");
        vec_foreach (sample, &list)
            out_decimal(column_value(document), sample->cpu);
        column_end(document);
    }
    json_end_object(&document->json);
    vec_deinit(&list);
}
