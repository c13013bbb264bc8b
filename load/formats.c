#include "load/formats.h"

#include "base/text.h"
#include "load/import/hpctoolkit.h"
#include "load/import/named.h"
#include "load/import/perf_script.h"
#include "load/perf/recording.h"
#include "load/usable_memory.h"
#include "parser/hpctoolkit/hpctoolkit.h"
#include "parser/perf_script/perf_script.h"
#include "parser/perfdata/perfdata.h"
#include "parser/pprof/legacy.h"
#include "parser/pprof/pprof.h"

/* Enough to tell a format by, so that a foreign file is not read to its end. */
#define START_SIZE (64 * KIB)

static bool read_more(struct open_input *input, size_t size)
{
    size_t got = source_read(input->source, out_room(&input->start, size), size);
    input->start.size += got;
    return got == size;
}

static void report_reading(void *sink, const struct source *source)
{
    report_progress(sink, STAGE_READING, source->offset, source->seekable ? source->size : 0);
}

static struct error *fault_error(const struct source *source)
{
    return error_create(ERROR_INPUT, source->name, "%s; copy it again", source->fault);
}

static struct error *read_recording(struct load_target *targets, size_t count,
                                    struct open_input *input)
{
    return load_recording(targets, count, input->container, input->source);
}

static struct error *read_experiment(struct load_target *targets, size_t count,
                                     struct open_input *input)
{
    (void)count;
    return load_hpctoolkit(targets->profile, input->source, out_span(&input->start),
                           input->container->directory, targets->options);
}

static struct error *read_pprof(struct load_target *targets, size_t count, struct open_input *input)
{
    struct source *source = input->source;
    struct progress_sink progress = targets->options->progress;
    bool has_more = input->start.size == START_SIZE;
    for (u64 limit = usable_memory_size() / 4 * 3; has_more && input->start.size <= limit;) {
        report_reading(&progress, source);
        has_more = read_more(input, MIB);
        struct error *error = source_check_can_hold(source, input->start.size);
        if (error)
            return error;
    }
    if (has_more)
        return error_create(ERROR_INPUT, source->name,
                            "this pprof profile does not fit in memory, and cannot be read in "
                            "parts; use a machine or a container with more memory");
    if (source->fault)
        return fault_error(source);

    for (struct load_target *target = targets; target < targets + count; target++) {
        if (!target->is_done)
            target->error =
                load_pprof(target->profile, source->name, out_span(&input->start), target->options);
        target->is_done = true;
    }
    return NULL;
}

/* Ends the load of a text that had `size` bytes of whole lines, and `cut_size` after them. */
static void finish_text(struct load_target *target, const struct source *source, u64 size,
                        u64 cut_size)
{
    target->is_done = true;
    if (target->error || !source->fault)
        return;
    struct input *input = vec_last(&target->profile->inputs);
    vec_push(&input->corruption, {.file = input->name,
                                  .cause = source->fault,
                                  .offset = size,
                                  .skipped = cut_size,
                                  .stopped = true});
}

static struct error *read_folded(struct load_target *targets, size_t count,
                                 struct open_input *input)
{
    struct progress_sink progress = targets->options->progress;
    struct folded_options options = {.counts = targets->options->folded_counts,
                                     .report_progress = report_reading,
                                     .context = &progress};
    for (size_t i = 0; i < count; i++) /* a flame chart shows the lines in their order */
        options.keeps_each_line |= targets[i].options->plan.timeline.order;
    struct folded folded = {0};
    struct error *error = folded_read(&folded, input->source, out_span(&input->start), &options);
    if (!error && input->source->fault && !folded.size)
        error = fault_error(input->source);

    for (struct load_target *target = targets; !error && target < targets + count; target++) {
        if (target->is_done)
            continue;
        target->error = load_folded(target->profile, input->source->name, &folded, target->options);
        finish_text(target, input->source, folded.size, folded.cut_size);
    }
    folded_deinit(&folded);
    return error;
}

static struct error *read_perf_script(struct load_target *targets, size_t count,
                                      struct open_input *input)
{
    struct source *source = input->source;
    struct progress_sink progress = targets->options->progress;
    struct perf_script_options options = {.report_progress = report_reading, .context = &progress};
    for (size_t i = 0; i < count; i++)
        perf_script_plan(&options, targets[i].options);
    struct perf_script script;
    struct error *error = perf_script_read(&script, source, out_span(&input->start), &options);
    if (!error && source->fault && !script.sample_count)
        error = fault_error(source);

    for (struct load_target *target = targets; !error && target < targets + count; target++) {
        if (target->is_done)
            continue;
        target->error = load_perf_script(target->profile, source->name, &script, target->options);
        finish_text(target, source, script.size, script.cut_size);
    }
    perf_script_deinit(&script);
    return error;
}

static bool is_other_hpctoolkit_file(struct span start)
{
    return hpctoolkit_other_file(start) != NULL;
}

static bool is_anything(struct span start)
{
    (void)start;
    return true;
}

static struct error *legacy_pprof_error(const struct source *source, const char *kind)
{
    char *word = text_shell_word(source->seekable && source->owns_fd ? source->name : "FILE");
    struct error *error = error_create(
        ERROR_INPUT, source->name,
        "it is %s in one of pprof's legacy formats; convert it with `pprof -proto -output "
        "profile.pb.gz PROGRAM %s`, where PROGRAM is the binary that was profiled",
        kind, word);
    free(word);
    return error;
}

static bool is_empty_or_legacy_pprof(struct span start)
{
    return !start.size || pprof_legacy_kind(start);
}

/* Says as well as it can what a file is that cannot be loaded. */
static struct error *refuse(struct load_target *targets, size_t count, struct open_input *input)
{
    (void)targets, (void)count;
    const struct source *source = input->source;
    struct span start = out_span(&input->start);
    if (!start.size && source->fault)
        return fault_error(source);
    if (!start.size)
        return error_create(ERROR_INPUT, source->name,
                            "the input is empty; check the messages of the program that wrote it, "
                            "and run that program again");
    if (hpctoolkit_other_file(start))
        return hpctoolkit_unsupported(source->name, hpctoolkit_other_file(start));
    if (pprof_legacy_kind(start))
        return legacy_pprof_error(source, pprof_legacy_kind(start));
    return foreign_file_error(source->name);
}

/* The first that recognises an input gets it. Folded text is the least distinct, so it is last. */
static const struct format_loader loaders[] = {
    {.format = &perf_data_format,
     .takes_unread_source = true,
     .may_read_again = true,
     .recognises = perfdata_recognises,
     .load = read_recording},
    {.recognises = is_other_hpctoolkit_file, .load = refuse},
    {.format = &hpctoolkit_format,
     .may_read_again = true,
     .recognises = hpctoolkit_recognises,
     .load = read_experiment},
    {.recognises = is_empty_or_legacy_pprof, .load = refuse},
    {.format = &pprof_format, .recognises = pprof_recognises, .load = read_pprof},
    {.format = &perf_script_format, .recognises = perf_script_recognises, .load = read_perf_script},
    {.format = &folded_format, .recognises = folded_recognises, .load = read_folded},
    {.recognises = is_anything, .load = refuse},
};

const struct format_loader *find_format_loader(struct open_input *input)
{
    const struct format_loader *loader = loaders;
    for (; loader->takes_unread_source; loader++) {
        if (loader->recognises(source_peek(input->source)))
            return loader;
    }
    source_allow_any_expansion(input->source); /* the other loaders keep to the budget */
    read_more(input, START_SIZE);
    while (!loader->recognises(out_span(&input->start)))
        loader++;
    return loader;
}

/* An HPCToolkit database is XML, which may begin with a byte order mark and with blanks. */
bool format_may_be_read_again(struct span peeked)
{
    size_t first = 0;
    while (first < peeked.size && strchr("\xef\xbb\xbf\xff\xfe \t\r\n", peeked.bytes[first]))
        first++;
    return perfdata_recognises(peeked) || first == peeked.size || peeked.bytes[first] == '<';
}
