#include "base/io/decompress.h"
#include "base/io/file.h"
#include "base/text.h"
#include "load/import/hpctoolkit.h"
#include "load/import/named.h"
#include "load/overwritten.h"
#include "load/perf/recording.h"
#include "parser/folded/folded.h"
#include "parser/hpctoolkit/hpctoolkit.h"
#include "parser/perfdata/perfdata.h"
#include "parser/pprof/legacy.h"
#include "parser/pprof/pprof.h"
#include "profile/duplicates.h"

/* Enough to tell a format by, so that a foreign file is not read to its end. */
#define START_SIZE (64 * KIB)

static bool read_more(struct source *source, struct out *bytes, size_t size)
{
    size_t got = source_read(source, out_room(bytes, size), size);
    bytes->size += got;
    return got == size;
}

/*
 * The options for a format that lacks some details. They are dropped if they are only wanted where
 * known, and otherwise stay, for its loader to refuse.
 */
static struct load_options lacking(const struct load_options *options, unsigned details)
{
    struct load_options rest = *options;
    rest.details &= options->details & DETAIL_WHERE_KNOWN ? ~details : ~0U;
    return rest;
}

static void report_reading(void *sink, const struct source *source)
{
    report_progress(sink, STAGE_READING, source->offset, source->seekable ? source->size : 0);
}

static struct error *fault_error(const struct source *source)
{
    return error_create(ERROR_INPUT, source->name, "%s; copy it again", source->fault);
}

/* `bytes` has the start of the file. */
static struct error *read_pprof(struct source *source, struct out *bytes,
                                struct progress_sink progress)
{
    bool has_more = bytes->size == START_SIZE;
    source_expect_holding(source, HELD_FLOOR);
    for (u64 limit = mem_physical_size() / 4 * 3; has_more && bytes->size <= limit;) {
        report_reading(&progress, source);
        has_more = read_more(source, bytes, MIB);
    }
    if (has_more)
        return error_create(ERROR_INPUT, source->name,
                            "a pprof profile is read whole, and it does not fit in this machine's "
                            "memory; use a machine with more");
    struct error *error = source_check_is_no_bomb(source);
    return !error && source->fault ? fault_error(source) : error;
}

static struct error *read_folded(struct folded *folded, struct source *source, struct span start,
                                 const struct load_target *targets, size_t count)
{
    struct progress_sink progress = targets->options->progress;
    struct folded_options options = {.counts = targets->options->folded_counts,
                                     .report_progress = report_reading,
                                     .context = &progress};
    for (size_t i = 0; i < count; i++) /* a flame chart shows the lines in their order */
        options.keeps_each_line |=
            (lacking(targets[i].options, DETAIL_TIMELINE).details & DETAIL_TIMELINE) != 0;
    struct error *error = folded_read(folded, source, start, &options);
    return !error && source->fault && !folded->size ? fault_error(source) : error;
}

static struct error *load_text(struct profile *profile, const struct source *source,
                               const struct folded *folded, const struct load_options *options)
{
    struct error *error = load_folded(profile, source->name, folded, options);
    if (!error && source->fault) {
        struct input *input = vec_last(&profile->inputs);
        vec_push(&input->corruption,
                 {input->name, source->fault, folded->size, folded->cut_size, .stopped = true});
    }
    return error;
}

static struct error *legacy_error(const struct source *source, const char *kind)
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

/* Why a file that starts so is neither a pprof profile nor folded text, or NULL. */
static struct error *check_is_readable(const struct source *source, struct span start)
{
    if (!start.size && !source->fault)
        return error_create(
            ERROR_INPUT, source->name,
            "it is empty; see what the program that wrote it had to say, and run that again");
    const char *legacy_kind = pprof_legacy_kind(start);
    if (legacy_kind)
        return legacy_error(source, legacy_kind);
    return pprof_recognises(start) || folded_recognises(start) ? NULL
                                                               : foreign_file_error(source->name);
}

/* Reads a pprof profile or folded text once, and gives every target its result. */
static struct error *load_named(struct load_target *targets, size_t count, struct source *source,
                                struct out *bytes)
{
    struct folded folded = {0};
    bool is_pprof = pprof_recognises(out_span(bytes));
    struct error *error = check_is_readable(source, out_span(bytes));
    if (!error)
        error = is_pprof ? read_pprof(source, bytes, targets->options->progress)
                         : read_folded(&folded, source, out_span(bytes), targets, count);
    for (struct load_target *target = targets; target < targets + count; target++) {
        struct load_options options = lacking(target->options, DETAIL_TIMELINE);
        if (target->is_done)
            continue;
        if (error)
            target->error = error_create(error->kind, NULL, "%s", error->message);
        else if (is_pprof)
            target->error = load_pprof(target->profile, source->name, out_span(bytes), &options);
        else
            target->error = load_text(target->profile, source, &folded, &options);
        target->is_done = true;
    }
    error_destroy(error);
    folded_deinit(&folded);
    return targets->error;
}

/* Serves the first target, and any others that it can. The error is the first's. */
static struct error *load_source(struct load_target *targets, size_t count,
                                 struct container *container, struct source *source)
{
    if (perfdata_recognises(source_peek(source)))
        return load_recording(targets, count, container, source);
    struct out bytes = {0};
    read_more(source, &bytes, START_SIZE);
    struct span start = out_span(&bytes);
    const char *unsupported = hpctoolkit_other_file(start);
    struct error *error;
    if (unsupported) {
        error = hpctoolkit_unsupported(source->name, unsupported);
    } else if (hpctoolkit_recognises(start)) {
        struct load_options options =
            lacking(targets->options, DETAIL_TIMELINE | DETAIL_CODE | DETAIL_ADDRESSES);
        source_expect_holding(source, HELD_FLOOR);
        error = load_hpctoolkit(targets->profile, source, start, container->directory, &options);
    } else {
        error = load_named(targets, count, source, &bytes);
    }
    out_deinit(&bytes);
    return error;
}

/* Only a recording or an HPCToolkit database, which is XML, is ever read more than once. */
static bool may_be_read_again(struct source *source)
{
    struct span start = source_peek(source);
    size_t first = 0;
    while (first < start.size && strchr("\xef\xbb\xbf\xff\xfe \t\r\n", start.bytes[first]))
        first++;
    return perfdata_recognises(start) || first == start.size || start.bytes[first] == '<';
}

/* A file is opened afresh for each reading. A stream that may need another is first copied. */
static struct error *begin_reading(struct source *source, const char *path, bool may_need_another)
{
    if (source->name && path_is_stream(path)) {
        source_seek(source, 0);
        return source->seekable ? NULL
                                : error_create(ERROR_INPUT, source->name, "it could not be read");
    }
    if (source->name)
        source_close(source);
    struct error *error = source_open(source, path);
    return !error && may_need_another && path_is_stream(path) && may_be_read_again(source)
               ? source_make_seekable(source)
               : error;
}

/* Folded text and pprof profiles already have their ids, from their own loaders. */
static void identify(const struct load_target *target, struct source *source)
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
        error = begin_reading(source, container.main_file, may_need_another);
    if (!error)
        error = load_source(targets, count, &container, source);
    targets->error = error;
    targets->is_done = true;
    for (size_t i = 0; i < count; i++)
        identify(&targets[i], source);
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

struct error *load_input_and_trace(struct profile *profile, const char *path,
                                   const struct load_options *options, struct load_target *of_trace)
{
    struct source source = {0};
    struct load_target first = {.profile = profile, .options = options};
    read_once(&first, 1, &source, path, true);
    if (!first.error && vec_last(&profile->inputs)->trace.instructions)
        read_once(of_trace, 1, &source, path, false);
    source_close(&source);
    handle_overwritten_files((struct load_target *[]){&first}, 1);
    return error_first(first.error, of_trace->error);
}

struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options)
{
    struct load_target target = {.profile = profile, .options = options};
    load_input_for_all(&target, 1, path);
    return target.error;
}
