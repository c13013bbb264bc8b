#include "load/overwritten.h"

#include "base/io/file_watch.h"
#include "base/text.h"
#include "profile/transform/restack.h"
#include "symbolize/cache.h"

/* Marks the objects that the file was opened for. Returns false if there are none. */
static bool mark_objects(const struct input *input, const char *path, bool *is_marked)
{
    bool is_found = false;
    vec_foreach (report, &input->reports) {
        bool has_it = report->symbols_from && text_equal(report->symbols_from, path);
        for (size_t i = 0; i < report->step_count; i++)
            has_it |= text_equal(report->steps[i].path, path);
        is_marked[report->object] |= has_it;
        is_found |= has_it;
    }
    return is_found;
}

static void remove_names(struct profile *profile, const bool *is_marked)
{
    size_t count = profile_location_count(profile);
    struct restack plan = {.edits = NEW_ARRAY(struct location_edit, count)};
    for (u32 id = 0; id < count; id++) {
        struct location old = *profile_location(profile, id);
        struct location unnamed = {.offset = old.offset,
                                   .address = old.address,
                                   .object = old.object,
                                   .cause_object = old.object,
                                   .cause = CAUSE_CHANGED};
        bool loses_name = old.object != NO_ID && is_marked[old.object] && !old.is_cut;
        plan.edits[id] = (struct location_edit){.first = id, .count = 1, .is_focused = true};
        vec_push(&plan.replacements,
                 loses_name ? profile_add_nameless_location(profile, &unnamed, CODE_USER) : id);
    }
    restack(profile, &plan);
    free(plan.edits);
    vec_deinit(&plan.replacements);
}

/* Removing names is not enough for a trace, whose decoding used the code, or for branch tables. */
static bool try_removing_names(struct profile *profile, const struct interner *paths)
{
    const struct input *input = vec_last(&profile->inputs);
    bool *is_marked = NEW_ARRAY(bool, profile->objects.count);
    bool is_possible = !input->trace.is_present && !profile->branches.edges.count;
    for (u32 i = 0; is_possible && i < paths->entries.count; i++)
        is_possible = mark_objects(input, interned(paths, i), is_marked);
    if (is_possible)
        remove_names(profile, is_marked);
    free(is_marked);
    return is_possible;
}

static void handle_target(struct load_target *target, const struct interner *paths)
{
    bool may_read_again = target->options->may_read_again;
    if (!may_read_again && !target->error && try_removing_names(target->profile, paths))
        return;
    error_destroy(target->error); /* which the change may well have caused */
    target->error = error_create(may_read_again ? ERROR_CHANGED : ERROR_INPUT, interned(paths, 0),
                                 "the file changed while it was being read%s",
                                 may_read_again ? "" : "; try again when nothing is writing to it");
}

void handle_overwritten_files(struct load_target *const *targets, size_t count)
{
    struct interner paths = {0};
    file_watch_take_changes(&paths);
    for (size_t i = 0; paths.entries.count && i < count; i++) {
        symbol_cache_clear(targets[i]->options->symbols.cache);
        handle_target(targets[i], &paths);
    }
    interner_deinit(&paths);
}
