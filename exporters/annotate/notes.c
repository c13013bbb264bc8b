#include "exporters/annotate/notes.h"

#include "base/text.h"

/* What became of the files that a function's items are in. */
struct file_survey {
    struct source_lines *source;
    TABLE(text_id) seen;
    size_t missing_count;
    const struct source_text *missing, *newer, *shorter; /* the first of each, or NULL */
    bool has_lines;
};

static void survey_line(struct file_survey *self, text_id file, u32 line)
{
    self->has_lines |= line != 0;
    const struct source_text *source = line ? source_lines_file(self->source, file) : NULL;
    if (!source)
        return;
    size_t known = self->seen.count;
    if (source->fault && table_intern(&self->seen, &file) == known && !self->missing_count++)
        self->missing = source;
    if (source->is_newer && !self->newer)
        self->newer = source;
    if (!source->fault && !self->shorter && !source_lines_get(self->source, file, line))
        self->shorter = source;
}

static void survey_item(struct file_survey *self, const struct annotation *annotation,
                        const struct annotation_item *item)
{
    const struct profile *profile = annotation->chosen->profile;
    if (item->location == NO_ID) {
        survey_line(self, item->key.file, item->key.line);
        return;
    }
    const struct location *location = profile_location(profile, item->location);
    for (u32 i = 0; i < chosen_functions_frame_count(annotation->chosen, location); i++) {
        const struct frame *frame = &profile->frames.items[location->frames[i]];
        survey_line(self, frame->file, frame->line);
    }
}

static const char *describe_missing(const struct file_survey *self, struct arena *arena)
{
    const char *path = profile_text(self->source->profile, self->missing->file);
    const char *slash = strrchr(path, '/');
    bool has_directory = slash && slash > path;
    char *rule =
        text_shell_word(has_directory ? arena_printf(arena, "%.*s=DIR", (int)(slash - path), path)
                                      : arena_printf(arena, "%s=FILE", path));
    const char *subject = self->missing_count == 1
                              ? arena_printf(arena, "%s is not shown", path)
                              : arena_printf(arena, "%zu source files are not shown, such as %s",
                                             self->missing_count, path);
    const char *note = arena_printf(arena, "%s: %s; if the source has moved, use --source-map %s",
                                    subject, self->missing->fault, rule);
    free(rule);
    return note;
}

static const char *why_no_lines(const struct profile *profile, u32 object)
{
    enum code_kind kind = object == NO_ID ? CODE_USER : profile->objects.items[object].kind;
    if (!profile->inputs.items->format->is_recording)
        return "the input has no source lines for this function; use the perf.data that it was "
               "made from";
    if (kind == CODE_KERNEL)
        return "this function has no source lines; give --vmlinux a kernel image with debug "
               "information";
    if (kind == CODE_JIT)
        return "this function has no source lines; for JIT code they come only from a jitdump, "
               "such as node --perf-prof writes";
    return "this function has no source lines; compile with -g, or find its debug file with "
           "--search DIR or --debuginfod. --asm shows its instructions";
}

static bool has_unplaced_calls(const struct annotation *annotation,
                               const struct annotated_function *function)
{
    return function->items.count &&
           annotation->items.items[*vec_last(&function->items)].key.kind == ITEM_UNPLACED;
}

text_list annotation_notes(const struct annotation *annotation, u32 index,
                           struct source_lines *source, struct arena *arena)
{
    const struct chosen_functions *chosen = annotation->chosen;
    const struct profile *profile = chosen->profile;
    const struct annotated_function *function = &annotation->functions.items[index];
    struct file_survey survey = {.source = source};
    vec_foreach (id, &function->items)
        survey_item(&survey, annotation, &annotation->items.items[*id]);

    text_list notes = {0};
    if (function->fault)
        vec_push(&notes, arena_printf(arena, "instructions are missing: %s", function->fault));
    if (!survey.has_lines && !chosen->choice.by_instruction)
        vec_push(&notes, why_no_lines(profile, chosen->list.items[index].object));
    if (survey.missing)
        vec_push(&notes, describe_missing(&survey, arena));
    if (survey.newer)
        vec_push(&notes,
                 arena_printf(arena, "%s is newer than the recording, so its lines may have moved",
                              profile_text(profile, survey.newer->file)));
    else if (survey.shorter && !function->has_other_build)
        vec_push(&notes, arena_printf(arena, "%s is too short to be the file that was compiled",
                                      profile_text(profile, survey.shorter->file)));
    if (has_unplaced_calls(annotation, function))
        vec_push(&notes, "some call chains skip this function, so the line that made the call is "
                         "unknown; record with --call-graph dwarf");
    if (function->has_other_build)
        vec_push(&notes, chosen->choice.by_instruction
                             ? "the baseline ran a different build, so instructions cannot be "
                               "compared; leave out --asm to compare source lines"
                             : "the baseline ran a different build, so lines are matched by their "
                               "distance from the start of the function");
    table_deinit(&survey.seen);
    return notes;
}
