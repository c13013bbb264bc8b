#include "parser/folded.h"
#include "parser/hpctoolkit.h"
#include "parser/perfdata/perfdata.h"
#include "parser/pprof.h"
#include "profile/load/hpctoolkit.h"
#include "profile/load/named.h"
#include "profile/load/recording.h"

/* Enough to tell a format by, so that a foreign file is not read to its end. */
#define START_SIZE (64 * KIB)

/* Folded text and pprof profiles are read whole. */
#define WHOLE_FILE_LIMIT (2048 * MIB)

static struct span span_of(struct out *bytes)
{
    return (struct span){(const u8 *)out_string(bytes), bytes->size};
}

static bool read_more(struct source *source, struct out *bytes, size_t size)
{
    size_t got = source_read(source, out_room(bytes, size), size);
    bytes->size += got;
    return got == size;
}

/* `bytes` has the start of the file. */
static struct error *load_whole(struct profile *profile, struct source *source, struct out *bytes,
                                const struct load_options *options)
{
    bool has_more = bytes->size == START_SIZE;
    if (!bytes->size && !source->fault)
        return error_create(
            ERROR_INPUT, source->name,
            "it is empty; see what the program that wrote it had to say, and run that again");
    bool is_pprof = pprof_recognises(span_of(bytes));
    if (!is_pprof && !folded_recognises(span_of(bytes)))
        return foreign_file_error(source->name);

    while (has_more && bytes->size <= WHOLE_FILE_LIMIT)
        has_more = read_more(source, bytes, MIB);
    if (has_more)
        return error_create(ERROR_INPUT, source->name,
                            "it is over 2 GiB, the limit for folded text and pprof; split it, and "
                            "name all the parts");
    if (source->fault && (is_pprof || !memchr(out_string(bytes), '\n', bytes->size)))
        return error_create(ERROR_INPUT, source->name, "%s; copy it again", source->fault);
    if (is_pprof)
        return load_pprof(profile, source->name, span_of(bytes), options);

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

static struct error *load_source(struct profile *profile, struct container *container,
                                 struct source *source, const struct load_options *options)
{
    if (perfdata_recognises(source_peek(source)))
        return load_recording(profile, container, source, options);
    struct out bytes = {0};
    read_more(source, &bytes, START_SIZE);
    struct span start = span_of(&bytes);
    const char *unsupported = hpctoolkit_other_file(start);
    struct error *error;
    if (unsupported)
        error = hpctoolkit_unsupported(source->name, unsupported);
    else if (hpctoolkit_recognises(start))
        error = load_hpctoolkit(profile, source, start, container->directory, options);
    else
        error = load_whole(profile, source, &bytes, options);
    out_deinit(&bytes);
    return error;
}

struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options)
{
    struct container container;
    struct source source = {0};
    struct error *error = container_init(&container, path);
    if (!error)
        error = source_open(&source, container.main_file);
    if (!error)
        error = load_source(profile, &container, &source, options);
    source_close(&source);
    container_deinit(&container);
    return error;
}
