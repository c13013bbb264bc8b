#include "cli/batch/input_list.h"

#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "base/io/lines.h"
#include "base/io/utf16.h"
#include "base/text.h"
#include "cli/commands/command.h"

#include <ctype.h>
#include <unistd.h>

#define LIST_LIMIT (1024 * MIB)
#define LONGEST_WORD 48
#define HASH_DIGITS 12

struct inode_key {
    u64 device, inode;
};

void input_list_deinit(struct input_list *input_list)
{
    vec_deinit(&input_list->inputs);
    interner_deinit(&input_list->stems);
    table_deinit(&input_list->inodes);
    arena_deinit(&input_list->arena);
}

/* A link to a file stays a name of its own, since what lies beside an input can matter. */
static char *absolute_path(const char *path)
{
    struct stat status;
    if (text_equal(path, "-"))
        return mem_strdup("/dev/stdin");
    char *whole = stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? realpath(path, NULL) : NULL;
    if (whole)
        return whole;
    char *directory = path_directory(path), *real = realpath(directory, NULL);
    whole = real ? mem_printf("%s/%s", text_equal(real, "/") ? "" : real, path_base(path))
                 : mem_strdup(path);
    free(real);
    free(directory);
    return whole;
}

/* Replaces characters that a shell or a file system could object to, and a leading dot or dash. */
static void write_word(struct out *name, const char *word, size_t size)
{
    for (size_t i = 0; i < MIN(size, LONGEST_WORD); i++) {
        bool is_plain = isalnum((u8)word[i]) || (i && strchr(".-", word[i]));
        out_char(name, (char)(is_plain ? word[i] : '_'));
    }
    out_char(name, '-');
}

static char *stem_of(const char *directory, const char *absolute)
{
    struct out stem = {0};
    const char *base = path_base(absolute);
    out_printf(&stem, "%s%s", directory, text_ends(directory, "/") ? "" : "/");
    if (text_starts(base, "perf.data") ||
        text_equal(base, "data")) { /* every recording has such a name */
        char *parent = path_directory(absolute);
        write_word(&stem, path_base(parent), strlen(path_base(parent)));
        free(parent);
    }
    write_word(&stem, base, strlen(base) - (text_ends(base, ".data") ? strlen(".data") : 0));
    out_printf(&stem, "%0*" PRIx64, HASH_DIGITS,
               (u64)XXH3_64bits(absolute, strlen(absolute)) >> (64 - 4 * HASH_DIGITS));
    out_string(&stem);
    return stem.bytes;
}

static struct error *add_input(struct input_list *input_list, const char *directory,
                               const char *path)
{
    char *absolute = absolute_path(path), *stem = stem_of(directory, absolute);
    struct batch_input input = {arena_strdup(&input_list->arena, path),
                                arena_strdup(&input_list->arena, absolute),
                                arena_strdup(&input_list->arena, stem)};
    for (char *c = stem; *c; c++) /* some file systems ignore case */
        *c = (char)tolower((u8)*c);
    u32 index = intern(&input_list->stems, stem);
    free(absolute);
    free(stem);

    if (index < input_list->inputs.count) {
        const struct batch_input *earlier = &input_list->inputs.items[index];
        input_list->repeats++;
        return text_equal(earlier->absolute, input.absolute)
                   ? NULL
                   : error_create(ERROR_INPUT, path,
                                  "its outputs would have the same names as those of %s; rename "
                                  "one of the two inputs",
                                  earlier->path);
    }
    vec_push(&input_list->inputs, input);
    struct file_stamp stamp = file_stamp_at(path);
    if (stamp.inode)
        table_intern(&input_list->inodes, &(struct inode_key){stamp.device, stamp.inode});
    return NULL;
}

/* A list has one path on each line, unless it has NULs between them as `find -print0` writes. */
static struct error *add_listed(struct input_list *input_list, const char *directory,
                                const char *list)
{
    struct out text = {0};
    int failure = text_equal(list, "-") ? file_read_rest(STDIN_FILENO, &text, LIST_LIMIT)
                                        : file_read_given(list, &text, LIST_LIMIT);
    struct error *error =
        failure ? error_from_errno(list, "read it for --files-from", failure) : NULL;
    if (!error && text_starts(out_string(&text), "PERFILE2"))
        error = error_create(ERROR_USAGE, list,
                             "this is a recording, but --files-from takes a list of paths; name "
                             "the recording without that option");

    utf16_decode_whole(&text);
    if (strlen(out_string(&text)) < text.size) {
        for (const char *at = text.bytes; !error && at < text.bytes + text.size;
             at += strlen(at) + 1)
            error = *at ? add_input(input_list, directory, at) : NULL;
    } else {
        struct lines lines = lines_of(&text);
        for (const char *line; !error && (line = lines_next(&lines));)
            error = *line ? add_input(input_list, directory, line) : NULL;
    }
    out_deinit(&text);
    return error;
}

struct error *input_list_read(struct input_list *input_list, const struct options *options)
{
    const struct batch_options *batch = &options->batch;
    struct error *error = NULL;
    for (size_t i = 0; !error && i < options->inputs.count; i++)
        error = add_input(input_list, batch->directory, options->inputs.items[i]);
    for (size_t i = 0; !error && i < batch->lists.count; i++)
        error = add_listed(input_list, batch->directory, batch->lists.items[i]);
    if (!error && !input_list->inputs.count)
        return error_create(
            ERROR_INPUT, batch->lists.items[0],
            "the list given to --files-from has no paths in it; check the command that wrote it");
    return error;
}

bool input_list_has_file(const struct input_list *input_list, const char *path)
{
    struct file_stamp stamp = file_stamp_at(path);
    return table_find(&input_list->inodes, &(struct inode_key){stamp.device, stamp.inode}) != NO_ID;
}

char *output_path(const struct batch_input *input, const struct options *part)
{
    const struct command *command = part->command;
    return command->extension ? mem_printf("%s.%s", input->stem, command->extension)
                              : mem_printf("%s.%s.%s", input->stem, command->name,
                                           format_extension(part->exporter.layout.format));
}
