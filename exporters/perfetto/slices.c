#include "exporters/perfetto/slices.h"

enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum {
    EVENT_CATEGORY_IDS = 3,
    EVENT_ANNOTATIONS = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
};
enum { ANNOTATION_NAME_ID = 1, ANNOTATION_INTEGER = 4, ANNOTATION_TEXT_ID = 17 };
enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, SLICE_INSTANT = 3 };

#define NOTE_UUID 1
#define FIRST_INVENTED_ID (1 << 30)

struct open_slice {
    u64 end;
    u32 depth;
};

struct slice_writer {
    const struct profile *profile;
    struct packet_writer *packets;
    struct callstacks *callstacks;
    u64 last_uuid;
    u32 *depths; /* by stack, not counting [truncated] */
    struct function_ids {
        u64 name, category; /* 0 until they are interned */
    } * function_ids;
    VEC(struct open_slice) open;
};

struct thread_ids perfetto_thread_ids(const struct tracks *tracks, const struct track *track)
{
    if (track->key.tid >= 0)
        return (struct thread_ids){track->key.pid, track->key.tid};
    return (struct thread_ids){FIRST_INVENTED_ID + track->process,
                               FIRST_INVENTED_ID + (track - tracks->list.items)};
}

static size_t begin_descriptor(struct packet_writer *packets, u64 uuid)
{
    size_t start = field_begin(&packets->packet, PACKET_TRACK_DESCRIPTOR);
    field_number(&packets->packet, TRACK_UUID, uuid);
    return start;
}

static void send_message(struct packet_writer *packets, size_t start)
{
    field_end(&packets->packet, start);
    packet_send(packets);
}

/* `parent` is 0 for none. */
static u64 add_named_track(struct slice_writer *self, u64 parent, const char *name)
{
    size_t start = begin_descriptor(self->packets, ++self->last_uuid);
    field_text(&self->packets->packet, TRACK_NAME, name);
    if (parent)
        field_number(&self->packets->packet, TRACK_PARENT, parent);
    send_message(self->packets, start);
    return self->last_uuid;
}

static void add_process(struct slice_writer *self, u32 pid, const char *name)
{
    struct out *packet = &self->packets->packet;
    size_t start = begin_descriptor(self->packets, ++self->last_uuid);
    size_t process = field_begin(packet, TRACK_PROCESS);
    field_number(packet, PROCESS_PID, pid);
    field_text(packet, PROCESS_NAME, name);
    field_end(packet, process);
    send_message(self->packets, start);
}

static u64 add_thread(struct slice_writer *self, struct thread_ids ids, const char *name)
{
    struct out *packet = &self->packets->packet;
    size_t start = begin_descriptor(self->packets, ++self->last_uuid);
    size_t thread = field_begin(packet, TRACK_THREAD);
    field_number(packet, THREAD_PID, ids.pid);
    field_number(packet, THREAD_TID, ids.tid);
    field_text(packet, THREAD_NAME, name);
    field_end(packet, thread);
    send_message(self->packets, start);
    return self->last_uuid;
}

/* The caller adds more fields, and passes the result to send_message(). */
static size_t begin_event(struct packet_writer *packets, u64 uuid, u64 time, enum event_type type)
{
    field_number(&packets->packet, PACKET_TIMESTAMP, time);
    size_t start = field_begin(&packets->packet, PACKET_TRACK_EVENT);
    field_number(&packets->packet, EVENT_TYPE, type);
    field_number(&packets->packet, EVENT_TRACK, uuid);
    return start;
}

static void end_slice(struct packet_writer *packets, u64 uuid, u64 time)
{
    send_message(packets, begin_event(packets, uuid, time, SLICE_END));
}

static void add_name(struct packet_writer *packets, const char *name)
{
    field_number(&packets->packet, EVENT_NAME_ID,
                 packet_intern(packets, INTERNED_EVENT_NAMES, name));
}

static void add_argument(struct packet_writer *packets, const char *name, u32 field, u64 value)
{
    size_t start = field_begin(&packets->packet, EVENT_ANNOTATIONS);
    field_number(&packets->packet, ANNOTATION_NAME_ID,
                 packet_intern(packets, INTERNED_ANNOTATION_NAMES, name));
    field_number(&packets->packet, field, value);
    field_end(&packets->packet, start);
}

/* The key cannot be a field's, since those are names in C. */
static void add_stack(struct slice_writer *self, const struct row_key *key)
{
    add_argument(self->packets, "call stack", ANNOTATION_TEXT_ID,
                 callstack_text_id(self->callstacks, key));
}

static void describe_occurrence(struct slice_writer *self, const struct timed_sample *entry)
{
    const struct profile *profile = self->profile;
    const struct context *context = &profile->contexts.items[entry->key.context];
    add_name(self->packets, profile_text(profile, occurrence_name(profile, entry)));
    for (size_t i = 0; i < context->label_count; i++) {
        const struct label *label = &context->labels[i];
        const char *name = label_field_name(profile, label->key);
        if (name && label->text == NO_ID)
            add_argument(self->packets, name, ANNOTATION_INTEGER, (u64)label->number);
        else if (name)
            add_argument(self->packets, name, ANNOTATION_TEXT_ID,
                         packet_intern(self->packets, INTERNED_ANNOTATION_VALUES,
                                       profile_text(profile, label->text)));
    }
    add_stack(self, &entry->key);
}

/* The category of a traced call is its object. */
static void describe_traced_call(struct slice_writer *self, const struct timed_sample *call)
{
    const struct profile *profile = self->profile;
    u32 id = profile_real_function(profile, profile->stacks.nodes.items[call->key.stack].value);
    const struct function *function = &profile->functions.items[id];
    struct function_ids *ids = &self->function_ids[id];
    if (!ids->name) {
        const char *path = profile_object_path(profile, function->object);
        ids->name = packet_intern(self->packets, INTERNED_EVENT_NAMES,
                                  profile_text(profile, function->name));
        ids->category =
            packet_intern(self->packets, INTERNED_CATEGORIES, path ? path : UNKNOWN_NAME);
    }
    field_number(&self->packets->packet, EVENT_NAME_ID, ids->name);
    field_number(&self->packets->packet, EVENT_CATEGORY_IDS, ids->category);
}

/* Times cannot tell whether a call of no length came just inside the end of another, or after it.
 */
static bool is_inside(struct open_slice outer, u64 start, struct open_slice inner)
{
    return inner.end <= outer.end && (start < outer.end || inner.depth > outer.depth);
}

static void write_calls(struct slice_writer *self, const struct track *track, u32 event, u64 uuid)
{
    bool is_traced = self->profile->events.items[event].counts_calls;
    vec_foreach (call, &track->calls) {
        if (call->key.event != event)
            continue;
        struct open_slice slice = {call->time + call->weight.period, self->depths[call->key.stack]};
        for (; self->open.count && !is_inside(*vec_last(&self->open), call->time, slice);
             self->open.count--)
            end_slice(self->packets, uuid, vec_last(&self->open)->end);
        vec_push(&self->open, slice);

        size_t start = begin_event(self->packets, uuid, call->time, SLICE_BEGIN);
        if (is_traced)
            describe_traced_call(self, call);
        else
            describe_occurrence(self, call);
        send_message(self->packets, start);
    }
    for (; self->open.count; self->open.count--)
        end_slice(self->packets, uuid, vec_last(&self->open)->end);
}

static void write_call_tracks(struct slice_writer *self, const struct track *track, u64 thread)
{
    TABLE(u32) events = {0};
    vec_foreach (call, &track->calls)
        table_intern(&events, &call->key.event);
    vec_foreach (id, &events) {
        const struct event *event = &self->profile->events.items[*id];
        const char *name = profile_text(self->profile, event->key.name);
        write_calls(self, track, *id,
                    event->counts_calls ? thread : add_named_track(self, thread, name));
    }
    table_deinit(&events);
}

/* Prefetches the stacks of the next group of entries, and returns the end of that group. */
static const struct timed_sample *prefetch_group(const struct slice_writer *self,
                                                 const struct timed_sample *first,
                                                 const struct timed_sample *end)
{
    struct row_key keys[ROW_GROUP_SIZE];
    size_t count = MIN(end - first, ROW_GROUP_SIZE);
    for (size_t i = 0; i < count; i++)
        keys[i] = first[i].key;
    callstacks_prefetch(self->callstacks, keys, count, true);
    return first + count;
}

/* A running thread has an interval for each of its samples, and those are joined. */
static void write_states(struct slice_writer *self, const struct track *track, u64 uuid)
{
    const struct timed_sample *end = track->states.items + track->states.count;
    const struct timed_sample *prefetched = track->states.items;
    for (const struct timed_sample *first = track->states.items, *next; first < end; first = next) {
        if (first >= prefetched)
            prefetched = prefetch_group(self, first, end);
        enum thread_state state = context_state(self->profile, first->key.context);
        u64 until = first->time + first->weight.period;
        for (next = first + 1; state == STATE_RUNNING && next < end && next->time == until &&
                               context_state(self->profile, next->key.context) == state;
             next++)
            until += next->weight.period;

        size_t start = begin_event(self->packets, uuid, first->time, SLICE_BEGIN);
        add_name(self->packets, thread_state_names[state]);
        if (state != STATE_RUNNING)
            add_stack(self, &first->key);
        send_message(self->packets, start);
        end_slice(self->packets, uuid, until);
    }
}

static void write_instants(struct slice_writer *self, const struct track *track, u64 uuid)
{
    const struct timed_sample *prefetched = track->instants.items;
    vec_foreach (instant, &track->instants) {
        if (instant == prefetched)
            prefetched = prefetch_group(self, instant, vec_last(&track->instants) + 1);
        size_t start = begin_event(self->packets, uuid, instant->time, SLICE_INSTANT);
        describe_occurrence(self, instant);
        send_message(self->packets, start);
    }
}

static void write_thread(struct slice_writer *self, const struct tracks *tracks,
                         const struct track *track)
{
    /* To Perfetto the idle tasks of all CPUs are one thread, whose slices would not nest. */
    struct thread_ids ids = perfetto_thread_ids(tracks, track);
    if (ids.tid && track == &tracks->list.items[track->process])
        add_process(self, ids.pid, track->name);
    u64 thread =
        ids.tid ? add_thread(self, ids, track->name) : add_named_track(self, 0, track->name);
    if (track->states.count)
        write_states(self, track, add_named_track(self, thread, STATE_KEY));
    write_call_tracks(self, track, thread);
    if (track->instants.count)
        write_instants(self, track, add_named_track(self, thread, "events"));
}

void perfetto_write_slices(struct callstacks *callstacks, const struct tracks *tracks)
{
    const struct profile *profile = tracks->profile;
    struct slice_writer self = {
        .profile = profile,
        .packets = callstacks->packets,
        .callstacks = callstacks,
        .last_uuid = NOTE_UUID,
        .depths = NEW_ARRAY(u32, profile->stacks.nodes.count),
        .function_ids = NEW_ARRAY(struct function_ids, profile->functions.count),
    };
    for (u32 stack = TREE_ROOT + 1; stack < profile->stacks.nodes.count; stack++)
        self.depths[stack] = self.depths[profile->stacks.nodes.items[stack].parent] +
                             !profile_leaf(profile, stack)->is_cut;
    vec_foreach (track, &tracks->list)
        write_thread(&self, tracks, track);
    free(self.depths);
    free(self.function_ids);
    vec_deinit(&self.open);
}

void perfetto_write_note(struct packet_writer *packets, const struct tracks *tracks,
                         const char *note)
{
    size_t start = begin_descriptor(packets, NOTE_UUID);
    field_text(&packets->packet, TRACK_NAME, "perfconv");
    send_message(packets, start);
    start = begin_event(packets, NOTE_UUID, tracks->start, SLICE_BEGIN);
    add_name(packets, note);
    send_message(packets, start);
    end_slice(packets, NOTE_UUID, tracks->end);
}
