#include "load/load.h"

#include "base/io/file.h"
#include "load/formats.h"
#include "load/overwritten.h"
#include "profile/duplicates.h"

/*
 * If the plan accepts less, drops from it what the format lacks. Otherwise the loader refuses it.
 */
static void fit_plan(struct load_plan *plan, const struct input_format *format)
{
    if (!format || !plan->allows_missing_detail)
        return;
    plan->timeline.order &= format->has_times;
    plan->frames.sampled_addresses &= format->has_addresses;
    plan->frames.traced_addresses &= format->has_addresses;
    plan->frames.instructions &= format->has_addresses;
}

/* A stored baseline has been weighed already, and its unit shows whether by the same field. */
static struct error *check_weight(const struct load_target *target,
                                  const struct input_format *format, const struct source *source)
{
    const char *weight = target->options->weight;
    if (!weight || !format || format->is_recording ||
        target->profile->first_baseline_input != NO_ID)
        return NULL;
    return error_create(ERROR_USAGE, source->name,
                        "--weight cannot be '%s', because only perf.data has sample fields; for "
                        "this input it takes period or samples",
                        weight);
}

/* Loads the first target, and any others that can share this pass. */
static void load_source(struct load_target *targets, size_t count, struct container *container,
                        struct source *source)
{
    struct open_input input = {.container = container, .source = source};
    const struct format_loader *loader = find_format_loader(&input);
    struct load_options *options = NEW_ARRAY(struct load_options, count);
    struct load_target *fitted = NEW_ARRAY(struct load_target, count);
    for (size_t i = 0; i < count; i++) {
        options[i] = *targets[i].options;
        fit_plan(&options[i].plan, loader->format);
        fitted[i] = targets[i];
        fitted[i].options = &options[i];
    }

    struct error *error = check_weight(targets, loader->format, source);
    if (!error)
        error = loader->load(fitted, count, &input);
    for (size_t i = 0; i < count; i++) {
        if (!fitted[i].is_done && (!i || !loader->may_read_again)) {
            fitted[i].error = error ? error_create(error->kind, NULL, "%s", error->message) : NULL;
            fitted[i].is_done = true;
        }
        targets[i].error = fitted[i].error;
        targets[i].is_done = fitted[i].is_done;
    }
    error_destroy(error);
    free(fitted);
    free(options);
    out_deinit(&input.start);
}

/* A file is reopened for each pass. A stream is copied first if it may need a second pass. */
static struct error *begin_pass(struct source *source, const char *path, bool may_need_another)
{
    if (source->name && path_is_stream(path)) {
        source_seek(source, 0);
        return source->seekable ? NULL
                                : error_create(ERROR_INPUT, source->name, "it could not be read");
    }
    if (source->name)
        source_close(source);
    struct error *error = source_open(source, path);
    return !error && may_need_another && path_is_stream(path) &&
                   format_may_be_read_again(source_peek(source))
               ? source_make_seekable(source)
               : error;
}

/* Folded text and pprof profiles already have their ids, from their own loaders. */
static void set_recording_id(const struct load_target *target, struct source *source)
{
    struct input *input =
        target->is_done && !target->error ? vec_last(&target->profile->inputs) : NULL;
    if (input && !input->recording_id_count) {
        /* The duration stands for the samples in the other files of a recording's directory. */
        u64 id = source_digest(source) + input->duration;
        input_set_recording_ids(input, &id, 1);
    }
}

static void read_once(struct load_target *targets, size_t count, struct source *source,
                      const char *path, bool may_need_another)
{
    struct container container;
    struct error *error = container_init(&container, path);
    if (!error)
        error = begin_pass(source, container.main_file, may_need_another);
    if (error)
        targets->error = error;
    else
        load_source(targets, count, &container, source);
    targets->is_done = true;
    for (size_t i = 0; i < count; i++)
        set_recording_id(&targets[i], source);
    container_deinit(&container);
}

void load_input_for_all(struct load_target *targets, size_t count, const char *path)
{
    struct source source = {0};
    VEC(struct load_target *) loaded = {0};
    for (size_t i = 0; i < count; i++) {
        vec_push(&loaded, &targets[i]);
        if (!targets[i].is_done)
            read_once(&targets[i], count - i, &source, path, count > 1);
    }
    source_close(&source);
    handle_overwritten_files(loaded.items, loaded.count);
    vec_deinit(&loaded);
}

struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options)
{
    struct load_target target = {.profile = profile, .options = options};
    load_input_for_all(&target, 1, path);
    return target.error;
}
