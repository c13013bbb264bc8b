/*
 * A profile's timeline, split by thread and put in order, for the viewers that draw a track for
 * each thread. Nothing in the tracks depends on the order of the profile's rows.
 *
 * The inputs are laid side by side: each is moved in time so that it begins when the first does. An
 * input without times has its stacks one after another, a millisecond apart.
 *
 * The tracks own copies of the timeline's entries, and borrow the profile. Nothing here fails.
 */
#pragma once

#include "profile/selection.h"

#define SYSCALL_KEY "syscall"

typedef VEC(struct timed_sample) timed_sample_list;

struct track {
    struct track_key {
        u32 input;
        i32 pid, tid; /* -1 if not known */
        i32 cpu;      /* of an idle task, since all of those have the id 0; otherwise -1 */
        text_id comm; /* of a thread without an id; otherwise NO_ID */
    } key;
    char *name;     /* its latest */
    size_t process; /* the index of its process's first track, which is the main thread if any */
    u64 start, end;

    /* Each list is in order of time. In `states` and `calls` the period is the length. */
    timed_sample_list samples;
    timed_sample_list states;   /* of the event `wall` */
    timed_sample_list calls;    /* a caller comes before its callees */
    timed_sample_list instants; /* tracepoints and the like, unless they begin or end a call */
};

struct tracks {
    const struct profile *profile;
    VEC(struct track) list; /* by input and process */
    u64 start, end;
};

/* Adds what tracks need to a plan. */
void tracks_plan(struct load_plan *plan);

/* `sampled` is by event, and says whose entries go into `samples`. */
void tracks_init(struct tracks *tracks, const struct profile *profile, const bool *sampled);
void tracks_deinit(struct tracks *tracks);

/* Whether each sample of an event is one occurrence of something, as with a tracepoint. */
bool event_marks_instants(const struct profile *profile, u32 event);

/* Whether an entry of the timeline is one of those that the plan's flags for calls add. */
static inline bool timed_sample_is_call(const struct profile *profile,
                                        const struct timed_sample *sample)
{
    const struct event *event = &profile->events.items[sample->key.event];
    return !sample->weight.samples && event->counts_samples && !event->is_derived;
}

/* The text of a context's label, or NO_ID if it has none. */
text_id context_text(const struct profile *profile, u32 context, const char *key);

/* STATE_RUNNING for a context that has no state. */
enum thread_state context_state(const struct profile *profile, u32 context);

/* The name of a paired call or of an instant: that of its system call, or else of its event. */
text_id occurrence_name(const struct profile *profile, const struct timed_sample *sample);

/* The name of the tracepoint's field that a key is for, or NULL if it is for none. */
const char *label_field_name(const struct profile *profile, text_id key);
