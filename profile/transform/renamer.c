#include "profile/transform/renamer.h"

#include "profile/names/short_name.h"
#include "profile/names/simple_name.h"

struct new_name {
    bool is_known;
    u32 function;
    text_id file; /* these two are what the old name said of the function's source */
    u32 line;
};

void renaming_deinit(struct renaming *renaming)
{
    vec_foreach (rule, &renaming->rules)
        substitution_deinit(rule);
    vec_deinit(&renaming->rules);
}

void renamer_init(struct renamer *self, struct profile *profile, const struct renaming *renaming)
{
    size_t count = renaming_is_given(renaming) ? profile->functions.count : 0;
    *self = (struct renamer){
        .profile = profile, .renaming = renaming, .names = NEW_ARRAY(struct new_name, count)};
}

void renamer_deinit(struct renamer *self)
{
    free(self->names);
}

/* A rule that does not match the whole name may match the name as a table shows it. */
static enum match_result apply_rule(const struct substitution *rule, const char *name,
                                    struct arena *arena, struct out *result)
{
    enum match_result outcome = substitute(rule, name, out_reset(result));
    if (outcome != MATCH_NO)
        return outcome;
    struct name_forms forms = unelided_name_forms(name, arena);
    for (size_t i = 1; outcome == MATCH_NO && i < forms.count; i++)
        outcome = substitute(rule, forms.list[i], out_reset(result));
    return outcome;
}

static const char *apply_rules(struct renamer *self, const char *name, struct arena *arena)
{
    struct out result = {0};
    for (size_t i = 0; !self->error && i < self->renaming->rules.count; i++) {
        enum match_result outcome =
            apply_rule(&self->renaming->rules.items[i], name, arena, &result);
        self->has_matched |= outcome == MATCH_YES;
        if (outcome == MATCH_YES && result.size)
            name = arena_strdup(arena, out_string(&result));
        else if (outcome == MATCH_GAVE_UP)
            self->error = error_create(ERROR_INPUT, profile_inputs_name(self->profile),
                                       "--rename backtracks too much on the name %.80s; rewrite "
                                       "the expression without nested repeats such as (a+)+",
                                       name);
    }
    out_deinit(&result);
    return name;
}

/*
 * The mark follows the short name, because a table would drop it along with a symbol version. The
 * last frame of a waker is its thread, whose name may also be that of a function.
 */
static const char *mark_waker(const struct function *function, const char *name,
                              struct arena *arena)
{
    struct out marked = {0};
    if (function->object == NO_ID && *name != '[')
        out_text(&marked, "thread:");
    short_name(&marked, name, ANY_WIDTH);
    name = arena_printf(arena, "%s_[w]", out_string(&marked));
    out_deinit(&marked);
    return name;
}

static struct new_name rename_function(struct renamer *self, u32 id, bool is_named)
{
    struct profile *profile = self->profile;
    struct function function = profile->functions.items[id];
    struct arena arena = {0};
    struct simple_name simple = {.name = profile_text(profile, function.name), .file = ""};
    bool simplifies = self->renaming->simplifies && is_named;
    if (simplifies)
        simple = simplify_name(simple.name, &arena);
    const char *text = apply_rules(self, simple.name, &arena);
    if (self->renaming->marks_wakers && function.kind == CODE_WAKER)
        text = mark_waker(&function, text, &arena);
    text_id name = profile_intern(profile, text);
    /* The old linkage name would keep functions apart, and pprof could demangle it again. */
    if (simplifies || name != function.name)
        function.name = function.linkage_name = name;
    struct new_name result = {.is_known = true,
                              .function = table_intern(&profile->functions, &function),
                              .file = profile_intern(profile, simple.file),
                              .line = simple.line};
    arena_deinit(&arena);
    return result;
}

u32 rename_frame(struct renamer *self, const struct location *location, size_t index)
{
    struct profile *profile = self->profile;
    if (!renaming_is_given(self->renaming) || location->is_cut ||
        profile_location_is_skipped(profile, location))
        return location->frames[index];
    struct frame frame = profile->frames.items[location->frames[index]];
    struct new_name *name = &self->names[frame.function];
    if (!name->is_known)
        *name = rename_function(self, frame.function, index || !location->cause);
    frame.function = name->function;
    /* A jitdump may have given the line that was running, which says more. */
    if (name->file != EMPTY_TEXT && !frame.line) {
        frame.file = name->file;
        frame.line = name->line;
    }
    if (frame.file == name->file && !frame.first_line)
        frame.first_line = name->line;
    return table_intern(&profile->frames, &frame);
}
