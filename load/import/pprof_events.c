#include "load/import/pprof_events.h"

#include "base/text.h"
#include "load/import/named.h"
#include "profile/event_names.h"

/*
 * If one type counts the samples of the next, gives the name of their event. That is so of ours,
 * of perf_to_profile's, and of the "samples" and "cpu" of Go and gperftools.
 */
static char *name_of_pair(const char *first, const char *second)
{
    size_t stem = strlen(second);
    if (text_equal(first, "samples") ||
        (text_starts(first, second) && text_equal(first + stem, "_samples")))
        return text_ends(second, "_samples") || text_ends(second, "_sample") ? NULL
                                                                             : mem_strdup(second);
    stem -= MIN(stem, strlen("_event"));
    bool legacy = text_ends(second, "_event") && strncmp(first, second, stem) == 0 &&
                  text_equal(first + stem, "_sample");
    return legacy ? mem_printf("%.*s", (int)stem, second) : NULL;
}

/* Cuts "count/1000" down to "count", and gives the number of zeros. */
static u32 cut_decimals(char *unit)
{
    char *scale = strstr(unit, "/1");
    size_t zeros = scale ? strspn(scale + 2, "0") : 0;
    if (!zeros || zeros > 9 || scale[2 + zeros])
        return 0;
    *scale = '\0';
    return zeros;
}

/*
 * Go and gperftools call CPU time "cpu". In a baseline it takes the name that perf has for it in
 * the other inputs, so that the two can be compared.
 */
static const char *name_in_baseline(const struct profile *profile, const char *name,
                                    const char *unit)
{
    if (profile->first_baseline_input == NO_ID || !text_equal(name, "cpu") ||
        !text_equal(unit, UNIT_NANOSECONDS))
        return name;
    const char *clock = NULL;
    vec_foreach (event, &profile->events) {
        const char *other = profile_text(profile, event->key.name);
        if (event->key.in_baseline || weight_is_zero(event->recorded))
            continue;
        if (text_equal(other, name))
            return name;
        if (!clock &&
            (event_name_matches(other, "cpu-clock") || event_name_matches(other, "task-clock")))
            clock = other;
    }
    return clock ? clock : name;
}

static struct error *add_column(struct pprof_events *self, const char *name, u32 samples,
                                u32 period)
{
    struct profile *profile = self->profile;
    char *unit =
        mem_strdup(pprof_file_string(self->file, self->file->head->sample_types[period]->unit));
    u32 decimals = cut_decimals(unit);
    /* perf_to_profile calls every unit a count. */
    if (text_ends(pprof_file_string(self->file, self->file->head->sample_types[period]->type),
                  "_event") &&
        (text_starts(name, "cpu-clock") || text_starts(name, "task-clock"))) {
        free(unit);
        unit = mem_strdup(UNIT_NANOSECONDS);
    }
    name = name_in_baseline(profile, name, unit);
    struct pprof_column column = {profile_add_event(profile, name, *unit ? unit : UNIT_COUNT),
                                  samples, period, .factor = 1};
    free(unit);
    profile->events.items[column.event].counts_samples |= samples != NO_ID;
    struct error *error = align_decimals(profile, column.event, decimals, &column.factor);
    vec_push(&self->columns, column);
    return error;
}

static const char *column_name(const struct pprof_events *self, const struct pprof_column *column)
{
    return profile_text(self->profile, self->profile->events.items[column->event].key.name);
}

/* The second event of a name was written as "NAME#2". */
static void cut_duplicate_index(const struct pprof_events *self, char *name)
{
    char *mark = strrchr(name, '#');
    if (!mark || !text_is_digits(mark + 1))
        return;
    *mark = '\0';
    vec_foreach (column, &self->columns) {
        if (text_equal(column_name(self, column), name))
            return;
    }
    *mark = '#';
}

/* Whether in every sample one value is the sum of those that `is_term` marks. */
static bool always_adds_up(struct pprof_events *self, const bool *is_term, u32 sum)
{
    struct cursor start = self->file->unread;
    bool adds_up = true;
    Pprof__Sample *sample;
    for (u64 offset; adds_up && pprof_file_next_sample(self->file, &sample, &offset);) {
        if (sample && sample->n_values == self->file->head->n_sample_types) {
            u64 total = 0;
            for (u32 i = 0; i < sum; i++)
                total += is_term[i] ? sample->values[i] : 0;
            adds_up = total == (u64)sample->values[sum];
        }
        if (sample)
            pprof__sample__free_unpacked(sample, NULL);
    }
    self->file->unread = start;
    return adds_up;
}

/*
 * A hybrid CPU's events were written with their sum after them, for pprof to show. That is no event
 * of its own. If this is such a sum, gives the first of those events; otherwise NO_ID.
 */
static u32 first_summed_event(struct pprof_events *self, const char *name, u32 period)
{
    bool *is_term = NEW_ARRAY(bool, period);
    const struct pprof_column *first = NULL;
    vec_foreach (one, &self->columns) {
        vec_foreach (other, &self->columns) {
            const char *kind = column_name(self, one);
            if (one == other || !event_names_are_core_kinds(kind, column_name(self, other)))
                continue;
            char *sum = event_name_of_sum(kind);
            is_term[one->period] = text_equal(sum, name);
            first = first || !is_term[one->period] ? first : one;
            free(sum);
        }
    }
    u32 event = first && always_adds_up(self, is_term, period) ? first->event : NO_ID;
    free(is_term);
    return event;
}

struct error *pprof_events_init(struct pprof_events *self, struct profile *profile,
                                struct pprof_file *file)
{
    *self = (struct pprof_events){.profile = profile, .file = file, .shown_event = NO_ID};
    const Pprof__Profile *head = file->head;
    const char *wanted = pprof_file_string(self->file, head->default_sample_type);
    struct error *error = NULL;
    for (u32 i = 0; i < head->n_sample_types && !error; i++) {
        const char *type = pprof_file_string(self->file, head->sample_types[i]->type);
        const char *next = i + 1 < head->n_sample_types
                               ? pprof_file_string(self->file, head->sample_types[i + 1]->type)
                               : NULL;
        char *pair = next ? name_of_pair(type, next) : NULL, *name = pair ? pair : mem_strdup(type);
        u32 period = pair ? i + 1 : i;
        cut_duplicate_index(self, name);
        u32 event =
            period + 1 == head->n_sample_types ? first_summed_event(self, name, period) : NO_ID;
        if (event == NO_ID) {
            error = add_column(self, name, pair ? i : NO_ID, period);
            event = vec_last(&self->columns)->event;
        }
        if (text_equal(type, wanted) || (pair && text_equal(next, wanted)))
            self->shown_event = event;
        i = period;
        free(name);
    }
    if (self->shown_event == NO_ID) /* failing a choice, pprof shows the last */
        self->shown_event = vec_last(&self->columns)->event;
    return error;
}

static bool is_named(const struct pprof_events *self, const struct pprof_column *column,
                     const struct load_options *options)
{
    const struct event *event = &self->profile->events.items[column->event];
    for (size_t i = 0; i < options->chosen.names.count; i++) {
        const char *wanted = options->chosen.names.items[i];
        if (event_name_matches(column_name(self, column), wanted) ||
            event_name_counts_as(column_name(self, column), wanted))
            return true;
        /* A position counts the events of the other inputs, and any of a baseline's may match. */
        if (text_is_digits(wanted) &&
            (event->key.in_baseline || strtoull(wanted, NULL, 10) == column->event))
            return true;
    }
    return false;
}

/* The default event is the one that some input prefers, or else the first that has samples. */
static bool may_be_default(const struct pprof_events *self, const struct pprof_column *column)
{
    const struct profile *profile = self->profile;
    u32 earlier = profile->preferred_event;
    for (u32 i = 0; earlier == NO_ID && i < profile->events.count; i++)
        earlier = weight_is_zero(profile->events.items[i].recorded) ? NO_ID : i;
    if (column->event == self->shown_event || earlier == NO_ID)
        return column->event == self->shown_event;
    char *counted =
        event_name_with_scope_only(profile_text(profile, profile->events.items[earlier].key.name));
    bool is_same = event_name_counts_as(column_name(self, column), counted);
    free(counted);
    return is_same;
}

void pprof_events_mark_those_in_use(struct pprof_events *self, const struct load_options *options)
{
    vec_foreach (column, &self->columns)
        column->is_in_use = options->plan.events.all || is_named(self, column, options) ||
                            (options->chosen.has_default && may_be_default(self, column));
}

/*
 * Any recording shows its first event with samples, so a profile that does the same states no
 * preference. It must not overrule an earlier event that only other inputs have samples of.
 */
void pprof_events_state_preference(struct pprof_events *self)
{
    const struct pprof_column *first = self->columns.items;
    while (first < vec_last(&self->columns) && !first->has_weight)
        first++;
    if (self->profile->preferred_event == NO_ID && self->shown_event != first->event)
        self->profile->preferred_event = self->shown_event;
}

void pprof_events_deinit(struct pprof_events *self)
{
    vec_deinit(&self->columns);
}
