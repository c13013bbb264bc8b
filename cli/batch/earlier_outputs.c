#include "cli/batch/earlier_outputs.h"

#include "base/io/file_stamp.h"
#include "base/text.h"
#include "cli/batch/manifest.h"
#include "cli/commands/command.h"
#include "cli/commands/output.h"

#include <errno.h>
#include <stdio.h>

#define NOTE_LIMIT (256 * MIB)

/* A digest of the options that change what an output shows. It is 0 if there are none. */
static u64 digest_options(const struct batch_commands *batch)
{
    static const char *const others[] = {
        "search=", "symfs=", "kallsyms=", "vmlinux=", "buildid-dir=", "debuginfod=", "fail-if="};
    const struct out *settings = &batch->settings;
    u64 digest = 0;
    for (size_t at = strnlen(settings->bytes, settings->size) + 1, size; at < settings->size;
         at += size + 1) {
        const char *option = settings->bytes + at;
        size = strnlen(option, settings->size - at);
        bool matters = true;
        for (size_t i = 0; i < ARRAY_SIZE(others); i++)
            matters &=
                !span_starts((struct span){(const u8 *)option, size}, others[i], strlen(others[i]));
        digest = matters ? XXH3_64bits_withSeed(option, size, digest) : digest;
    }
    return digest;
}

static char *note_path(const char *output)
{
    const char *name = path_base(output);
    return mem_printf("%.*s" MANIFEST_FOLDER "/%s.names", (int)(name - output), output, name);
}

/* A note starts with the size and the date of its output, and the digest of the options. */
static bool read_note(struct earlier_output *output, const struct batch_commands *batch)
{
    char *path = note_path(output->path);
    struct out text = {0};
    bool is_read = file_read_whole(path, &text, NOTE_LIMIT) == 0;
    char *at = (char *)out_string(&text);
    struct file_stamp stamp = file_stamp_at(output->path);
    u64 size, modified, options_digest;
    bool holds = is_read && text_hex_field(&at, &size) && text_hex_field(&at, &modified) &&
                 text_hex_field(&at, &options_digest) && size == stamp.size &&
                 modified == stamp.modified &&
                 name_counts_read(&output->counts,
                                  (struct span){(const u8 *)at, text.bytes + text.size - at});
    output->had_other_options = holds && options_digest != digest_options(batch);
    if (!holds)
        name_counts_deinit(&output->counts);
    out_deinit(&text);
    free(path);
    return holds;
}

struct error *earlier_output_note(const struct earlier_output *earlier,
                                  const struct batch_commands *batch, const struct name_counts *now)
{
    if (!now->is_of_recording)
        return NULL;
    struct file_stamp stamp = file_stamp_at(earlier->path);
    char *path = note_path(earlier->path);
    struct output output;
    struct error *error = output_check_chosen_path(path, S_IFREG);
    if (!error) {
        error = output_open(&output, path, false);
        if (!error) {
            struct out *out = output_begin(&output);
            out_printf(out, "%" PRIx64 " %" PRIx64 " %" PRIx64 " ", stamp.size, stamp.modified,
                       digest_options(batch));
            name_counts_write(now, out);
        }
        error = output_close(&output, error);
    }
    free(path);
    return error;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

void earlier_output_init(struct earlier_output *output, const struct batch_input *input,
                         const struct options *part, const struct batch_commands *batch)
{
    *output = (struct earlier_output){.path = output_path(input, part)};
    output->exists = !part->command->describes && is_regular_file(output->path);
    output->has_note = output->exists && read_note(output, batch);
}

void earlier_output_deinit(struct earlier_output *output)
{
    free(output->path);
    name_counts_deinit(&output->counts);
}

const char *earlier_output_find_loss(const struct earlier_output *output,
                                     const struct name_counts *now)
{
    const struct name_counts *counts = &output->counts;
    if (!output->has_note || !now->is_of_recording)
        return NULL;
    /* Corruption changes a recording's id, so a new id does not prove a new recording. */
    if (now->is_corrupt && !counts->is_corrupt &&
        name_counts_total(now) < name_counts_total(counts))
        return "the samples in the corrupt part of the recording";
    bool is_same_recording = now->recording_id && now->recording_id == counts->recording_id;
    return is_same_recording ? name_counts_find_loss(counts, now) : NULL;
}

bool earlier_output_equals(const struct earlier_output *output, struct span bytes)
{
    struct out old = {0};
    bool is_equal = file_stamp_at(output->path).size == bytes.size &&
                    file_read_whole(output->path, &old, bytes.size + 1) == 0 &&
                    old.size == bytes.size &&
                    (!old.size || memcmp(old.bytes, bytes.bytes, old.size) == 0);
    out_deinit(&old);
    return is_equal;
}

struct error *earlier_output_back_up(const struct earlier_output *output, char **backup)
{
    struct stat status;
    *backup = NULL;
    for (size_t number = 1; !*backup || lstat(*backup, &status) == 0; number++) {
        free(*backup);
        *backup = mem_printf("%s.~%zu~", output->path, number);
    }
    if (rename(output->path, *backup) == 0)
        return NULL;
    return error_create(ERROR_SYSTEM, output->path, "cannot rename it to %s: %s; move or delete it",
                        *backup, strerror(errno));
}
