#include "load/session.h"

#include "base/io/file.h"
#include "load/categorize.h"
#include "load/switch_output.h"
#include "profile/analysis/edges.h"
#include "profile/ancestry.h"
#include "symbolize/cache.h"

#define ATTEMPT_LIMIT 3

/* One try at making a profile. */
struct attempt {
    const struct session *session;
    const struct profile_spec *spec;
    const struct session_sink *sink;
    struct load_options options;
};

void session_init(struct session *session, unsigned threads, bool loads_several)
{
    *session = (struct session){.pool = pool_create(threads),
                                .cache = loads_several ? symbol_cache_create() : NULL};
}

void session_deinit(struct session *session)
{
    symbol_cache_destroy(session->cache);
    pool_destroy(session->pool);
    if (session->categories)
        categories_deinit(session->categories);
    free(session->categories);
}

struct error *session_read_categories(struct session *session, const char *path, const char *order)
{
    if (session->categories)
        return NULL;
    session->categories = NEW(struct categories);
    struct error *error = categories_read(session->categories, path);
    return !error && order ? categories_reorder(session->categories, order) : error;
}

static bool has_stream(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (paths[i] && path_is_stream(paths[i]))
            return true;
    }
    return false;
}

static struct attempt begin_attempt(const struct session *session, const struct profile_spec *spec,
                                    const struct session_sink *sink, unsigned retries,
                                    bool input_is_stream)
{
    struct attempt attempt = {
        .session = session, .spec = spec, .sink = sink, .options = spec->load};
    attempt.options.pool = session->pool;
    attempt.options.symbols.cache = session->cache;
    attempt.options.progress = sink->progress;
    attempt.options.sink = sink->trace;
    attempt.options.allows_compact_rows &= !spec->bases.count && !spec->roots_in_ancestry &&
                                           !transforms_edit_frames(&spec->transforms);
    attempt.options.may_read_again = retries + 1 < ATTEMPT_LIMIT && !sink->trace &&
                                     !input_is_stream &&
                                     !has_stream(spec->bases.items, spec->bases.count) &&
                                     !has_stream(&spec->load.symbols.kallsyms, 1);
    return attempt;
}

static bool must_start_again(const struct session_sink *sink, const struct error *error)
{
    bool must = error && error->kind == ERROR_CHANGED;
    if (must)
        sink->starts_again(sink->context, error);
    return must;
}

static struct error *load_each(const struct session_sink *sink, struct load_options options,
                               const text_list *paths, bool are_bases, struct profile *profile)
{
    /* For the files of one --switch-output, --time counts from the start of the whole run. */
    struct sampled_span *runs = filter_has_time(&options.filter)
                                    ? find_spans_of_runs(paths)
                                    : NEW_ARRAY(struct sampled_span, paths->count);
    struct error *error = NULL;
    for (u32 i = 0; !error && i < paths->count; i++) {
        options.filter.run = runs[i];
        sink->input_begins(sink->context, paths->items[i], are_bases ? NO_ID : i);
        error = load_input(profile, paths->items[i], &options);
        sink->input_ends(sink->context, error ? NULL : profile);
    }
    free(runs);
    return error;
}

/*
 * An event that is chosen by position or by default refers to the inputs, so the baseline's events
 * are requested by name.
 */
static struct error *load_baseline(const struct attempt *self, struct profile *profile)
{
    struct load_options options = self->options;
    options.events = (text_list){0};
    vec_foreach (name, &self->options.events)
        vec_push(&options.events, *name);
    vec_foreach (event, &profile->events) {
        if (!weight_is_zero(event->kept))
            vec_push(&options.events, profile_text(profile, event->key.name));
    }
    profile_begin_baseline(profile);
    struct error *error = load_each(self->sink, options, &self->spec->bases, true, profile);
    profile_end_baseline(profile);
    vec_deinit(&options.events);
    return error;
}

static bool chosen_event_has_branches(const struct chosen_events *chosen,
                                      const struct profile *profile)
{
    struct selection selection;
    struct error *error = selection_init(&selection, profile,
                                         chosen->has_default ? NULL : *chosen->names.items, false);
    bool has_branches = !error && selection_has_branches(&selection);
    error_destroy(error);
    selection_deinit(&selection);
    return has_branches;
}

/* Does all that follows the loading of a profile's own inputs. */
static struct error *finish_profile(const struct attempt *self, struct profile *profile)
{
    const struct profile_spec *spec = self->spec;
    struct error *error = spec->bases.count ? load_baseline(self, profile) : NULL;
    vec_foreach (where, &spec->load.filter.conditions)
        error = error ? error : profile_check_label(profile, where->key, "--where", NULL);
    if (!error)
        error = self->sink->inputs_loaded(self->sink->context, profile);

    /* A sample whose call stack the filters would drop may still have a chain that they keep. */
    struct transforms transforms = spec->transforms;
    transforms.only_branches |=
        spec->shows_chains && chosen_event_has_branches(&spec->load.chosen, profile);
    unsigned matched;
    if (!error)
        error = transform_profile(profile, &transforms, &matched);
    if (!error && spec->roots_in_ancestry)
        error = profile_check_label(profile, ANCESTRY_KEY, "--root", NULL);
    if (!error && spec->roots_in_ancestry)
        profile_root_in_ancestry(profile);
    if (!error && spec->categorizes)
        categorize(profile, self->session->categories);
    self->sink->finished(self->sink->context, profile, error ? NULL : &matched);
    return error;
}

struct error *session_load(const struct session *session, const struct profile_spec *spec,
                           const struct session_sink *sink, const text_list *paths,
                           struct profile *profile)
{
    for (unsigned retries = 0;; retries++) {
        struct attempt attempt =
            begin_attempt(session, spec, sink, retries, has_stream(paths->items, paths->count));
        attempt.options.allows_compact_rows &= paths->count == 1;
        profile_init(profile);
        struct error *error = load_each(sink, attempt.options, paths, false, profile);
        if (!error)
            error = finish_profile(&attempt, profile);
        if (!must_start_again(sink, error))
            return error;
        error_destroy(error);
        profile_deinit(profile);
    }
}

static struct error *try_with_trace(struct attempt *self, const char *path, struct profile *profile,
                                    struct trace_profile *of_trace)
{
    self->options.of_trace = of_trace;
    self->sink->input_begins(self->sink->context, path, 0);
    struct error *error = load_input(profile, path, &self->options);
    self->sink->input_ends(self->sink->context, error ? NULL : profile);
    if (!error)
        error = finish_profile(self, profile);

    struct transforms transforms = self->spec->transforms;
    transforms.collapses_recursion = false; /* it would change no instruction's count */
    unsigned matched;
    if (!error && of_trace->profile.inputs.count)
        error = transform_profile(&of_trace->profile, &transforms, &matched);
    return error;
}

struct error *session_load_with_trace(const struct session *session,
                                      const struct profile_spec *spec,
                                      const struct session_sink *sink, const char *path,
                                      struct profile *profile, struct trace_profile *of_trace)
{
    for (unsigned retries = 0;; retries++) {
        struct attempt attempt = begin_attempt(session, spec, sink, retries, path_is_stream(path));
        profile_init(profile);
        profile_init(&of_trace->profile);
        struct error *error = try_with_trace(&attempt, path, profile, of_trace);
        if (!must_start_again(sink, error))
            return error;
        error_destroy(error);
        profile_deinit(profile);
        profile_deinit(&of_trace->profile);
    }
}

/* Two specs that both have an option have the same value for it, so only its presence counts. */
static bool transforms_are_alike(const struct transforms *a, const struct transforms *b)
{
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (pattern_is_given(&a->filters[i]) != pattern_is_given(&b->filters[i]))
            return false;
    }
    return a->granularity == b->granularity && a->collapses_recursion == b->collapses_recursion &&
           a->renaming.rules.count == b->renaming.rules.count && a->has_root == b->has_root &&
           a->only_branches == b->only_branches &&
           a->renaming.marks_wakers == b->renaming.marks_wakers;
}

static bool give_same_profile(const struct profile_spec *a, const struct profile_spec *b)
{
    return load_plan_equal(&a->load.plan, &b->load.plan) &&
           a->load.allows_compact_rows == b->load.allows_compact_rows &&
           a->load.symbols.inlines == b->load.symbols.inlines &&
           a->load.events.count == b->load.events.count && a->bases.count == b->bases.count &&
           a->categorizes == b->categorizes && a->shows_chains == b->shows_chains &&
           a->only_describes == b->only_describes &&
           transforms_are_alike(&a->transforms, &b->transforms);
}

static struct wanted_profile *find_owner(struct wanted_profile *wanted, size_t index)
{
    struct wanted_profile *owner = wanted;
    while (!give_same_profile(owner->spec, wanted[index].spec))
        owner++;
    return owner;
}

/* Returns false if a file was overwritten, and the load must be repeated. */
static bool try_for_all(const struct session *session, const struct session_sink *sink,
                        const char *path, struct wanted_profile *wanted, size_t count,
                        unsigned retries)
{
    struct attempt *attempts = NEW_ARRAY(struct attempt, count);
    size_t *target_of = NEW_ARRAY(size_t, count);
    VEC(struct load_target) targets = {0};
    for (int with_branches = 0; with_branches < 2; with_branches++) { /* the loader's order */
        for (size_t i = 0; i < count; i++) {
            if (!wanted[i].owns_result || wanted[i].spec->load.plan.branches.edges != with_branches)
                continue;
            attempts[i] = begin_attempt(session, wanted[i].spec, wanted[i].sink, retries,
                                        path_is_stream(path));
            wanted[i].profile = NEW(struct profile);
            profile_init(wanted[i].profile);
            target_of[i] = targets.count;
            vec_push(&targets, {.profile = wanted[i].profile, .options = &attempts[i].options});
        }
    }

    sink->input_begins(sink->context, path, 0);
    load_input_for_all(targets.items, targets.count, path);
    const struct profile *loaded = NULL;
    vec_foreach (target, &targets)
        loaded = loaded || target->error ? loaded : target->profile;
    sink->input_ends(sink->context, loaded);

    bool is_stale = false;
    for (size_t i = 0; i < count; i++) {
        if (!wanted[i].owns_result)
            continue;
        wanted[i].error = targets.items[target_of[i]].error;
        if (!wanted[i].error && !is_stale)
            wanted[i].error = finish_profile(&attempts[i], wanted[i].profile);
        is_stale = is_stale || must_start_again(sink, wanted[i].error);
    }
    vec_deinit(&targets);
    free(target_of);
    free(attempts);
    return !is_stale;
}

void session_load_for_all(const struct session *session, const struct session_sink *sink,
                          const char *path, struct wanted_profile *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wanted[i].owns_result = find_owner(wanted, i) == &wanted[i];
    for (unsigned retries = 0; count && !try_for_all(session, sink, path, wanted, count, retries);
         retries++)
        wanted_profiles_deinit(wanted, count);
    for (size_t i = 0; i < count; i++) {
        wanted[i].profile = find_owner(wanted, i)->profile;
        wanted[i].error = find_owner(wanted, i)->error;
    }
}

void wanted_profiles_deinit(struct wanted_profile *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (wanted[i].owns_result) {
            profile_deinit(wanted[i].profile);
            free(wanted[i].profile);
            error_destroy(wanted[i].error);
        }
    }
}
