#include "exporters/common/tracks.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"
#include "profile/event_names.h"

#define UNTIMED_STEP 1000000
#define LOOK_AHEAD 16 /* entries */

/* No real time is later. `perf record --off-cpu` gives its totals times beyond this. */
#define LATEST_TIME (BIT(62) - 1)

/* The times of one input's entries. `last` is 0 if it has none. */
struct input_span {
    u64 first, last;
    u64 next_untimed;
};

/* A sample that begins or ends a call. */
struct call_edge {
    u64 time, track;
    u64 is_exit;
    u64 identity; /* the event of an entry, or the position of an exit */
};

struct track_name {
    struct track_key key;
    text_id comm; /* that of its latest entry */
};

struct builder {
    struct tracks *tracks;
    const struct profile *profile;
    const bool *sampled;
    bool *marks_instants, *is_wall; /* by event */
    struct input_span *spans;       /* by input */
    TABLE(struct track_name) names; /* parallel to the tracks, until those are sorted */
    u32 *track_of;                  /* by context, plus one */
    TABLE(struct call_edge) edges;
};

void tracks_plan(struct load_plan *plan)
{
    static const char *const keys[] = {PID_KEY, TID_KEY, CPU_KEY, STATE_KEY, SYSCALL_KEY};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        load_plan_add_label(plan, keys[i]);
    plan->labels.fields = plan->events.derived = plan->allows_missing_detail = true;
    plan->timeline.order = plan->timeline.clock = plan->timeline.paired_calls = true;
}

/* Text from `perf script` has no fields, but a tracepoint's name still has its colon. */
bool event_marks_instants(const struct profile *profile, u32 id)
{
    const struct event *event = &profile->events.items[id];
    char *base = event_name_base(profile_text(profile, event->key.name));
    bool marks = event->fields != EMPTY_TEXT || strchr(base, ':') ||
                 (event->fixed_period == 1 && !event->is_exact && !text_equal(base, "offcpu-time"));
    free(base);
    return marks && !event->has_durations;
}

text_id context_text(const struct profile *profile, u32 id, const char *key)
{
    const struct context *context = &profile->contexts.items[id];
    for (size_t i = 0; i < context->label_count; i++) {
        if (context->labels[i].text != NO_ID &&
            text_equal(profile_text(profile, context->labels[i].key), key))
            return context->labels[i].text;
    }
    return NO_ID;
}

enum thread_state context_state(const struct profile *profile, u32 context)
{
    const char *name = profile_text(profile, context_text(profile, context, STATE_KEY));
    for (enum thread_state state = 0; name && state < STATE_COUNT; state++) {
        if (text_equal(name, thread_state_names[state]))
            return state;
    }
    return STATE_RUNNING;
}

text_id occurrence_name(const struct profile *profile, const struct timed_sample *sample)
{
    text_id name = timed_sample_is_call(profile, sample)
                       ? context_text(profile, sample->key.context, SYSCALL_KEY)
                       : NO_ID;
    return name == NO_ID ? profile->events.items[sample->key.event].key.name : name;
}

const char *label_field_name(const struct profile *profile, text_id id)
{
    const char *key = profile_text(profile, id);
    return text_starts(key, FIELD_PREFIX) ? key + strlen(FIELD_PREFIX)
           : text_equal(key, SYSCALL_KEY) ? key
                                          : NULL;
}

static u32 input_of(const struct builder *self, const struct row_key *key)
{
    return self->profile->contexts.items[key->context].input;
}

static u32 find_track(struct builder *self, u32 id)
{
    if (self->track_of[id])
        return self->track_of[id] - 1;
    const struct context *context = &self->profile->contexts.items[id];
    i32 tid = context_id(context, LABEL_TID), pid = context_id(context, LABEL_PID);
    struct track_key key = {.input = context->input,
                            .pid = pid < 0 ? tid : pid,
                            .tid = tid < 0 ? pid : tid,
                            .cpu = tid ? -1 : context_id(context, LABEL_CPU),
                            .comm = tid < 0 && pid < 0 ? context_comm(context) : NO_ID};
    u32 track = table_intern(&self->names, &key);
    if (track == self->tracks->list.count)
        vec_push(&self->tracks->list, {.key = key, .start = UINT64_MAX});
    self->track_of[id] = track + 1;
    return track;
}

static bool is_shown(const struct builder *self, const struct timed_sample *entry)
{
    u32 event = entry->key.event;
    return self->sampled[event] || self->marks_instants[event] || self->is_wall[event] ||
           timed_sample_is_call(self->profile, entry);
}

static void find_spans(struct builder *self)
{
    vec_foreach (entry, &self->profile->timeline) {
        struct input_span *span = &self->spans[input_of(self, &entry->key)];
        if (entry->time && entry->time <= LATEST_TIME && is_shown(self, entry)) {
            span->first = span->last ? MIN(span->first, entry->time) : entry->time;
            span->last = MAX(span->last, entry->time);
        }
    }
    self->tracks->start = self->tracks->end = self->spans->first;
}

static void note_edges(struct builder *self, const struct timed_sample *call)
{
    u32 track = find_track(self, call->key.context);
    table_intern(&self->edges, &(struct call_edge){call->time, track, false, call->key.event});
    table_intern(&self->edges, &(struct call_edge){call->time + call->weight.period, track, true,
                                                   call->position});
}

static bool is_edge(const struct builder *self, const struct timed_sample *entry, u32 track)
{
    struct call_edge as_entry = {entry->time, track, false, entry->key.event};
    struct call_edge as_exit = {entry->time, track, true, entry->position};
    return table_find(&self->edges, &as_entry) != NO_ID ||
           table_find(&self->edges, &as_exit) != NO_ID;
}

static void add_entry(struct builder *self, const struct timed_sample *from)
{
    const struct profile *profile = self->profile;
    u32 id = find_track(self, from->key.context), event = from->key.event;
    struct track *track = &self->tracks->list.items[id];
    struct input_span *span = &self->spans[track->key.input];
    struct timed_sample entry = *from;
    if (span->last) {
        entry.time = MIN(MAX(entry.time, span->first), span->last) - span->first;
    } else {
        entry.time = span->next_untimed;
        span->next_untimed += UNTIMED_STEP;
    }
    entry.time += self->tracks->start;

    bool has_times = span->last && from->time <= LATEST_TIME;
    bool is_call = has_times && timed_sample_is_call(profile, from);
    bool is_state = self->is_wall[event] && has_times &&
                    !profile->inputs.items[track->key.input].has_timeless_totals;
    if (self->sampled[event] && !is_call)
        vec_push(&track->samples, entry);
    entry.weight.period = is_call || is_state ? MIN(entry.weight.period, LATEST_TIME) : 0;
    if (is_call)
        vec_push(&track->calls, entry);
    else if (is_state)
        vec_push(&track->states, entry);
    else if (self->marks_instants[event] && has_times && !is_edge(self, from, id))
        vec_push(&track->instants, entry);

    self->names.items[id].comm = context_comm(&profile->contexts.items[entry.key.context]);
    track->start = MIN(track->start, entry.time);
    track->end = MAX(track->end, entry.time + entry.weight.period);
    self->tracks->end = MAX(self->tracks->end, track->end);
}

static void add_timeline(struct builder *self)
{
    const struct profile *profile = self->profile;
    struct keyed_id *order = mem_alloc(profile->timeline.count, sizeof *order);
    size_t count = 0;
    for (u32 i = 0; i < profile->timeline.count; i++) {
        const struct timed_sample *entry = &profile->timeline.items[i];
        /* Of two paired calls that begin together, the caller has the later exit. */
        bool is_paired = timed_sample_is_call(profile, entry) &&
                         !profile->events.items[entry->key.event].counts_calls;
        if (is_paired)
            note_edges(self, entry);
        if (is_shown(self, entry))
            order[count++] = (struct keyed_id){is_paired ? ~entry->position : entry->position, i};
    }
    radix_sort(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = profile->timeline.items[order[i].id].time;
    radix_sort(order, count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&profile->timeline.items[order[MIN(i + LOOK_AHEAD, count - 1)].id].key);
        add_entry(self, &profile->timeline.items[order[i].id]);
    }
    free(order);
}

/* By stack: its place in a depth-first walk, which is the same in every run. */
static u32 *rank_stacks(const struct profile *profile)
{
    u32 *location_ranks = mem_alloc(profile_location_count(profile), sizeof(u32));
    for (u32 i = 0; i < profile_location_count(profile); i++)
        location_ranks[i] = i;
    struct tree_children children;
    tree_children_init(&children, &profile->stacks, location_ranks);
    struct tree_walk walk;
    tree_walk_init(&walk, &children);
    u32 *ranks = NEW_ARRAY(u32, profile->stacks.nodes.count);
    for (u32 next = 0; tree_walk_step(&walk);) {
        if (!walk.leaving)
            ranks[walk.node] = next++;
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    free(location_ranks);
    return ranks;
}

/* Adds the rows of the inputs that have nothing in the timeline. */
static void add_untimed_rows(struct builder *self)
{
    const struct profile *profile = self->profile;
    VEC(struct keyed_id) order = {0};
    for (u32 i = 0; i < profile->rows.count; i++) {
        const struct row_key *key = &profile->rows.items[i].key;
        const struct input_span *span = &self->spans[input_of(self, key)];
        if (self->sampled[key->event] && !span->last && !span->next_untimed)
            vec_push(&order, {key->event, i});
    }
    if (!order.count)
        return;
    u32 *stack_ranks = rank_stacks(profile);
    u32 *context_ranks = profile_rank_contexts(profile);
    radix_sort(order.items, order.count);
    vec_foreach (item, &order) {
        const struct row_key *key = &profile->rows.items[item->id].key;
        item->key = (u64)context_ranks[key->context] << 32 | stack_ranks[key->stack];
    }
    radix_sort(order.items, order.count);
    vec_foreach (item, &order) {
        const struct row *row = &profile->rows.items[item->id];
        add_entry(self, &(struct timed_sample){.key = row->key, .weight = row->weight});
    }
    free(context_ranks);
    free(stack_ranks);
    vec_deinit(&order);
}

static int compare_tracks(const void *a, const void *b, void *profile)
{
    const struct track_key *x = a, *y = b;
    int order = COMPARE(x->input, y->input);
    order = order ? order : COMPARE(x->pid, y->pid);
    order = order ? order : COMPARE(x->tid != x->pid, y->tid != y->pid);
    order = order ? order : COMPARE(x->tid, y->tid);
    order = order ? order : COMPARE(x->cpu, y->cpu);
    return order ? order : profile_compare_texts(profile, x->comm, y->comm);
}

static void finish_tracks(struct builder *self)
{
    struct track *list = self->tracks->list.items;
    for (size_t i = 0; i < self->tracks->list.count; i++) {
        const char *comm = profile_text(self->profile, self->names.items[i].comm);
        const char *name = comm && *comm ? comm : UNNAMED_THREAD;
        list[i].name = list[i].key.cpu < 0 ? mem_strdup(name)
                                           : mem_printf("%s/%" PRId32, name, list[i].key.cpu);
    }
    vec_sort(&self->tracks->list, compare_tracks, self->profile);
    for (size_t i = 0; i < self->tracks->list.count; i++) {
        bool is_same = i && list[i].key.input == list[i - 1].key.input &&
                       list[i].key.pid == list[i - 1].key.pid;
        list[i].process = is_same ? list[i - 1].process : i;
    }
}

void tracks_init(struct tracks *tracks, const struct profile *profile, const bool *sampled)
{
    *tracks = (struct tracks){.profile = profile};
    struct builder self = {
        .tracks = tracks,
        .profile = profile,
        .sampled = sampled,
        .marks_instants = NEW_ARRAY(bool, profile->events.count),
        .is_wall = NEW_ARRAY(bool, profile->events.count),
        .spans = NEW_ARRAY(struct input_span, profile->inputs.count),
        .track_of = NEW_ARRAY(u32, profile->contexts.count),
    };
    for (u32 i = 0; i < profile->events.count; i++) {
        const struct event *event = &profile->events.items[i];
        self.marks_instants[i] = event_marks_instants(profile, i);
        self.is_wall[i] =
            event->is_derived &&
            derived_event_named(profile_text(profile, event->key.name)) == DERIVED_WALL;
    }
    find_spans(&self);
    add_timeline(&self);
    add_untimed_rows(&self);
    finish_tracks(&self);

    table_deinit(&self.edges);
    table_deinit(&self.names);
    free(self.track_of);
    free(self.spans);
    free(self.is_wall);
    free(self.marks_instants);
}

void tracks_deinit(struct tracks *tracks)
{
    vec_foreach (track, &tracks->list) {
        free(track->name);
        vec_deinit(&track->samples);
        vec_deinit(&track->states);
        vec_deinit(&track->calls);
        vec_deinit(&track->instants);
    }
    vec_deinit(&tracks->list);
}
