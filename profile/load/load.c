#include "base/decompress.h"
#include "base/file.h"
#include "parser/folded.h"
#include "parser/hpctoolkit.h"
#include "parser/perfdata/perfdata.h"
#include "parser/pprof.h"
#include "profile/load/hpctoolkit.h"
#include "profile/load/named.h"
#include "profile/load/recording.h"

/* Enough to tell a format by, so that a foreign file is not read to its end. */
#define START_SIZE (64 * KIB)

static bool read_more(struct source *source, struct out *bytes, size_t size)
{
    size_t got = source_read(source, out_room(bytes, size), size);
    bytes->size += got;
    return got == size;
}

/* `bytes` has the start of the file. */
static struct error *read_whole(struct source *source, struct out *bytes,
                                const struct progress_listener *progress)
{
    bool has_more = bytes->size == START_SIZE;
    if (!bytes->size && !source->fault)
        return error_create(
            ERROR_INPUT, source->name,
            "it is empty; see what the program that wrote it had to say, and run that again");
    bool is_pprof = pprof_recognises(out_span(bytes));
    if (!is_pprof && !folded_recognises(out_span(bytes)))
        return foreign_file_error(source->name);

    /* Text repeats itself more than a profile does, and a line that comes again costs no more. */
    source_expect_holding(source, is_pprof ? HELD_FLOOR : STREAM_FLOOR);
    for (u64 limit = mem_physical_size() / 4 * 3; has_more && bytes->size <= limit;) {
        report_progress(progress, STAGE_READING, bytes->size, source->seekable ? source->size : 0);
        has_more = read_more(source, bytes, MIB);
    }
    if (has_more)
        return error_create(ERROR_INPUT, source->name,
                            "folded text and pprof are read whole, and it does not fit in this "
                            "machine's memory; split it, and name all the parts");
    struct error *error = source_check_is_no_bomb(source);
    if (!error && source->fault && (is_pprof || !memchr(out_string(bytes), '\n', bytes->size)))
        return error_create(ERROR_INPUT, source->name, "%s; copy it again", source->fault);
    return error;
}

/* Uses up the text. */
static struct error *load_text(struct profile *profile, const struct source *source,
                               struct out *bytes, const struct load_options *options)
{
    /* A line that was cut could have lost the end of its count. */
    size_t size = bytes->size;
    while (source->fault && bytes->bytes[bytes->size - 1] != '\n')
        bytes->size--;
    struct input_damage cut = {.cause = source->fault,
                               .offset = bytes->size,
                               .skipped = size - bytes->size,
                               .stopped = true};
    struct error *error = load_folded(profile, source->name, bytes, options);
    if (!error && source->fault) {
        struct input *input = vec_last(&profile->inputs);
        cut.file = input->name;
        vec_push(&input->damage, cut);
    }
    return error;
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

static struct error *load_whole(const struct load_target *target, const struct source *source,
                                struct out *bytes, bool is_last)
{
    struct span start = {out_span(bytes).bytes, MIN(bytes->size, START_SIZE)};
    struct load_options options = lacking(target->options, DETAIL_TIMELINE);
    if (pprof_recognises(start))
        return load_pprof(target->profile, source->name, out_span(bytes), &options);
    struct out copy = {0};
    if (!is_last)
        out_bytes(&copy, bytes->bytes, bytes->size);
    struct error *error = load_text(target->profile, source, is_last ? bytes : &copy, &options);
    out_deinit(&copy);
    return error;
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
        error = read_whole(source, &bytes, &targets->options->progress);
        for (size_t i = 1; !error && i < count; i++) {
            if (!targets[i].is_done)
                targets[i].error = load_whole(&targets[i], source, &bytes, false);
            targets[i].is_done = true;
        }
        error = error ? error : load_whole(targets, source, &bytes, true);
    }
    out_deinit(&bytes);
    return error;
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
    return !error && may_need_another && path_is_stream(path) ? source_make_seekable(source)
                                                              : error;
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
    container_deinit(&container);
}

void load_input_for_all(struct load_target *targets, size_t count, const char *path)
{
    struct source source = {0};
    for (size_t i = 0; i < count; i++) {
        if (!targets[i].is_done)
            read_once(&targets[i], count - i, &source, path, count > 1);
    }
    source_close(&source);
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
    return first.error ? first.error : of_trace->error;
}

struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options)
{
    struct load_target target = {.profile = profile, .options = options};
    load_input_for_all(&target, 1, path);
    return target.error;
}
