#include "cli/commands/loading.h"

#include "cli/commands/commands.h"
#include "cli/terminal/duplicate_messages.h"
#include "cli/terminal/input_messages.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/symbol_messages.h"
#include "cli/terminal/trace_messages.h"
#include "load/categorize.h"
#include "load/pieces.h"
#include "profile/analysis/edges.h"
#include "symbolize/cache.h"

void session_init(struct session *session, const struct request *request, size_t input_count)
{
    bool loads_again = input_count + request->bases.count > 1 || request->batch.parts.count > 1;
    *session = (struct session){
        .pool = pool_create(request->threads),
        .cache = loads_again ? symbol_cache_create() : NULL,
        .progress = request->quiet ? NULL : progress_create(input_count),
    };
}

void session_deinit(struct session *session)
{
    progress_destroy(session->progress);
    symbol_cache_destroy(session->cache);
    pool_destroy(session->pool);
    if (session->categories)
        categories_deinit(session->categories);
    free(session->categories);
}

static bool needs_categories(const struct request *request)
{
    return request->command == &commands[COMMAND_CHAINS] ||
           request->command == &commands[COMMAND_REPORT] || request->name_style.categories ||
           request->keys.only_unmatched || stats_keys_have(&request->keys, KEY_CATEGORY);
}

struct error *session_equip(struct session *session, struct request *request)
{
    request->load.pool = session->pool;
    request->load.symbols.cache = session->cache;
    request->load.progress = progress_sink(session->progress);
    bool names_categories = request->categories || request->category_order;
    if (session->categories || !(needs_categories(request) || names_categories))
        return NULL;

    session->categories = NEW(struct categories);
    struct error *error = categories_read(session->categories, request->categories);
    if (!error && request->category_order)
        error = categories_reorder(session->categories, request->category_order);
    return error;
}

static struct error *load_one(struct profile *profile, const struct request *request,
                              const struct load_options *options, const char *path)
{
    interrupt_begin(path);
    struct error *error = load_input(profile, path, options);
    interrupt_end(error ? NULL : vec_last(&profile->inputs));
    if (!error)
        log_about_input(request, profile, vec_last(&profile->inputs));
    return error;
}

/* For each path, what --time counts from if that is not its own first sample. */
static struct sampled_span *spans_of_runs(const struct request *request, const text_list *paths)
{
    return filter_has_time(&request->load.filter) ? find_spans_of_runs(paths)
                                                  : NEW_ARRAY(struct sampled_span, paths->count);
}

/* A position, or the default, means an event of the inputs. So the baseline is asked by name. */
static struct error *load_baseline(const struct session *session, struct profile *profile,
                                   const struct request *request)
{
    struct load_options options = request->load;
    memset(&options.events, 0, sizeof options.events);
    vec_foreach (name, &request->events)
        vec_push(&options.events, *name);
    vec_foreach (event, &profile->events) {
        if (!weight_is_zero(event->kept))
            vec_push(&options.events, profile_text(profile, event->key.name));
    }
    profile_begin_baseline(profile);
    struct sampled_span *runs = spans_of_runs(request, &request->bases);
    struct error *error = NULL;
    for (size_t i = 0; !error && i < request->bases.count; i++) {
        progress_begin_baseline(session->progress, request->bases.items[i]);
        options.filter.run = runs[i];
        error = load_one(profile, request, &options, request->bases.items[i]);
    }
    profile_end_baseline(profile);
    free(runs);
    vec_deinit(&options.events);
    return error;
}

/* A sample whose call stack the filters would drop may still have a chain that they keep. */
static bool shows_chains_of_branches(const struct request *request, const struct profile *profile)
{
    if (request->command != &commands[COMMAND_CHAINS])
        return false;
    struct selection selection;
    struct error *error = selection_init(
        &selection, profile, request->events.count ? *request->events.items : NULL, false);
    bool shows = !error && selection_has_branches(&selection);
    error_destroy(error);
    selection_deinit(&selection);
    return shows;
}

struct error *complete_profile(const struct session *session, struct profile *profile,
                               const struct request *request)
{
    struct error *error = request->bases.count ? load_baseline(session, profile, request) : NULL;
    if (!error && !request->is_silent)
        log_about_duplicates(profile);
    if (!error)
        error = check_traces_were_followed(request, profile);
    struct transforms transforms = request->transforms;
    transforms.only_branches |= shows_chains_of_branches(request, profile);
    unsigned matched;
    if (!error)
        error = transform_profile(profile, &transforms, &matched);
    if (!error && !request->quiet)
        log_about_idle_filters(request, matched);
    if (!error && needs_categories(request))
        categorize(profile, session->categories);
    if (request->verbose)
        log_about_searches(profile);
    return error;
}

struct error *load_profile(struct session *session, struct profile *profile,
                           const struct request *request)
{
    struct load_options options = request->load;
    struct sampled_span *runs = spans_of_runs(request, &request->inputs);
    struct error *error = NULL;
    for (size_t i = 0; !error && i < request->inputs.count; i++) {
        progress_begin_input(session->progress, i, request->inputs.items[i]);
        options.filter.run = runs[i];
        error = load_one(profile, request, &options, request->inputs.items[i]);
    }
    free(runs);
    return error ? error : complete_profile(session, profile, request);
}

/* A part has each option either as it was given or not at all. */
static bool transforms_are_alike(const struct transforms *a, const struct transforms *b)
{
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (pattern_is_given(&a->filters[i]) != pattern_is_given(&b->filters[i]))
            return false;
    }
    return a->granularity == b->granularity && a->collapses_recursion == b->collapses_recursion &&
           a->has_root == b->has_root && a->only_branches == b->only_branches;
}

bool requests_share_profile(const struct request *a, const struct request *b)
{
    return a->load.details == b->load.details &&
           a->load.symbols.inlines == b->load.symbols.inlines && a->per == b->per &&
           a->bases.count == b->bases.count && a->command->describes == b->command->describes &&
           needs_categories(a) == needs_categories(b) &&
           transforms_are_alike(&a->transforms, &b->transforms);
}
