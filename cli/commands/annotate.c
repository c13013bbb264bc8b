#include "cli/commands/annotate.h"

#include "cli/commands/writing.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/session_log.h"
#include "exporters/annotate/annotate.h"
#include "exporters/annotate/notes.h"
#include "load/code/list_code.h"

#define DEFAULT_FUNCTION_COUNT 3
#define SOURCE_LIMIT (256 * MIB)

struct annotate_job {
    const struct conversion *conversion;
    struct profile profile;
    struct kept_code kept_code;
};

/*
 * Inlined frames are loaded even with --no-inline. Without them, inlined code would have the lines
 * of the inlined function, and not that of its call.
 */
void plan_annotate(struct options *options)
{
    struct load_options *load = &options->spec.load;
    load->symbols.inlines = load->plan.frames.lines = true;
    load->plan.branches.edges = true;
    if (options->exporter.shows_instructions) {
        load_plan_add_addresses(&load->plan);
        load->plan.branches.traced_edges = true;
    }
}

static struct function_choice choice_of(const struct options *options)
{
    const struct exporter_options *exporter = &options->exporter;
    size_t usual = pattern_is_given(&exporter->keys.functions) ? 0 : DEFAULT_FUNCTION_COUNT;
    return (struct function_choice){.names = &exporter->keys.functions,
                                    .top = exporter->has_top ? exporter->layout.top : usual,
                                    .ranked_by = options->selection.change,
                                    .by_instruction = exporter->shows_instructions,
                                    .no_inline = options->no_inline};
}

static struct error *check_choice(const struct chosen_functions *chosen)
{
    const struct profile *profile = chosen->profile;
    bool has_objects = false;
    for (size_t i = 0; i < profile_own_input_count(profile); i++)
        has_objects |= profile->inputs.items[i].format->has_objects;
    if (!has_objects)
        return error_create(
            ERROR_INPUT, profile_inputs_name(profile),
            "folded stacks have no source lines to annotate; use the original perf.data");
    if (chosen->list.count)
        return NULL;
    return error_create(
        ERROR_INPUT, profile_inputs_name(profile),
        pattern_is_given(chosen->choice.names)
            ? "--function matches no function in the profile; `perfconv stats` lists them"
            : "none of the sampled functions has a name; `perfconv info` says why");
}

/* A table has the notes beside each function, where CSV has no place for them. */
static void warn_of_notes(const struct options *options, const struct annotation *annotation)
{
    const struct profile *profile = annotation->chosen->profile;
    struct source_lines source;
    source_lines_init(&source, profile);
    struct interner logged = {0};
    struct arena arena = {0};
    for (u32 i = 0; i < annotation->functions.count; i++) {
        text_list notes = annotation_notes(annotation, i, &source, &arena);
        vec_foreach (note, &notes) {
            size_t count = logged.entries.count;
            if (intern(&logged, *note) == count)
                log_warning(options, profile, "%s: %s",
                            profile_text(profile, annotation->chosen->list.items[i].name), *note);
        }
        vec_deinit(&notes);
    }
    arena_deinit(&arena);
    interner_deinit(&logged);
    source_lines_deinit(&source);
}

static void write_chosen(struct annotate_job *job, const struct chosen_functions *chosen,
                         const struct code_listing *listing)
{
    const struct options *options = job->conversion->options;
    struct annotation annotation;
    annotation_init(&annotation, chosen, listing);
    size_t count;
    text_id *files = annotation_files(&annotation, &count);
    attach_whole_sources(&job->profile, &options->exporter.source_map, SOURCE_LIMIT, files, count);
    free(files);
    if (!options->log.quiet && !format_is_for_people(options->exporter.layout.format))
        warn_of_notes(options, &annotation);
    export_annotation(output_begin(job->conversion->output), &annotation,
                      &options->exporter.layout);
    annotation_deinit(&annotation);
}

static struct error *annotate(const struct export_args *args, void *context)
{
    struct annotate_job *job = context;
    struct function_choice choice = choice_of(args->options);
    struct chosen_functions chosen;
    chosen_functions_init(&chosen, args->selection, args->selection_count, &choice);
    struct code_listing listing = {0};
    if (choice.by_instruction) {
        size_t count;
        u32 *locations = chosen_functions_locations(&chosen, &count);
        list_code(&listing, &job->profile, &job->kept_code, locations, count);
        rename_listed_code(&listing, &job->profile, &args->options->spec.transforms.renaming);
        free(locations);
    }
    struct error *error = error_first(kept_code_close(&job->kept_code), check_choice(&chosen));
    if (!error)
        write_chosen(job, &chosen, &listing);
    code_listing_deinit(&listing);
    chosen_functions_deinit(&chosen);
    return error;
}

struct error *write_annotate(const struct conversion *conversion, enum exit_status *status)
{
    const struct options *options = conversion->options;
    bool is_in_batch = conversion->inspect != NULL; /* a batch moves the progress bar itself */
    struct annotate_job job = {.conversion = conversion};
    struct profile_spec spec = options->spec;
    spec.load.kept_code = options->exporter.shows_instructions ? &job.kept_code : NULL;
    /* The pattern is for the new names, which the loader does not know. */
    if (pattern_is_given(&options->exporter.keys.functions) &&
        !renaming_is_given(&spec.transforms.renaming))
        job.kept_code.names = &options->exporter.keys.functions;
    struct session_log log;
    session_log_init(&log, options, conversion->progress);
    log.counts_inputs = !is_in_batch;
    struct error *error =
        session_load(conversion->session, &spec, &log.sink, conversion->inputs, &job.profile);
    if (is_in_batch)
        conversion->inspect(conversion->context, &job.profile, !error);
    else
        show_progress_of_output(conversion);
    if (!error)
        error = use_profile(conversion, &job.profile, annotate, &job, status);
    error = error_first(error, kept_code_close(&job.kept_code));
    profile_deinit(&job.profile);
    return error;
}
