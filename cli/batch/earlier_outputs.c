#include "cli/batch/earlier_outputs.h"

#include "base/io/file_stamp.h"
#include "base/text.h"
#include "cli/batch/manifest.h"
#include "cli/batch/output_words.h"
#include "cli/commands/command.h"
#include "cli/commands/output.h"

#define NOTE_LIMIT (256 * MIB)
#define SOME_FRAMES "some frames"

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

struct error *earlier_output_note(const struct earlier_outputs *earlier, size_t part,
                                  const struct name_counts *now)
{
    if (!now->is_of_recording)
        return NULL;
    struct file_stamp stamp = file_stamp_at(earlier->parts[part].path);
    char *path = note_path(earlier->parts[part].path);
    struct output output;
    struct error *error = output_check_chosen_path(path, S_IFREG);
    if (!error) {
        error = output_open(&output, path, false);
        if (!error) {
            struct out *out = output_begin(&output);
            out_printf(out, "%" PRIx64 " %" PRIx64 " %" PRIx64 " ", stamp.size, stamp.modified,
                       digest_options(earlier->batch));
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

/* Leaves the counts empty, and returns false, if there is no such output that loads. */
static bool read_back(struct name_counts *counts, const struct earlier_outputs *earlier,
                      const char *extension, struct pool *pool)
{
    char *path = mem_printf("%s.%s", earlier->input->stem, extension);
    struct load_options options = {.symbols = {.inlines = true}, .pool = pool};
    struct profile profile;
    profile_init(&profile);
    struct error *error = is_regular_file(path) ? load_input(&profile, path, &options) : NULL;
    bool is_loaded = !error && profile.inputs.count;
    if (is_loaded)
        name_counts_add(counts, &profile, true);
    error_destroy(error);
    profile_deinit(&profile);
    free(path);
    return is_loaded;
}

void earlier_outputs_init(struct earlier_outputs *earlier, const struct batch_input *input,
                          const struct batch_commands *batch, struct pool *pool)
{
    size_t count = batch->list.count;
    *earlier = (struct earlier_outputs){
        .input = input, .batch = batch, .parts = NEW_ARRAY(struct earlier_output, count)};
    bool lacks_a_note = false;
    for (size_t i = 0; i < count; i++) {
        const struct options *part = &batch->list.items[i];
        struct earlier_output *output = &earlier->parts[i];
        output->path = output_path(input, part);
        output->exists = !part->command->describes && is_regular_file(output->path);
        output->has_counts = output->exists && read_note(output, batch);
        lacks_a_note |= output->exists && !output->has_counts;
    }
    if (lacks_a_note && !read_back(&earlier->pprof_counts, earlier, PPROF_EXTENSION, pool))
        read_back(&earlier->folded_counts, earlier, "folded", pool);
}

void earlier_outputs_deinit(struct earlier_outputs *earlier)
{
    for (size_t i = 0; i < earlier->batch->list.count; i++) {
        free(earlier->parts[i].path);
        name_counts_deinit(&earlier->parts[i].counts);
    }
    free(earlier->parts);
    name_counts_deinit(&earlier->pprof_counts);
    name_counts_deinit(&earlier->folded_counts);
}

/* The counts of a part's earlier output, or NULL if they are not known. */
static const struct name_counts *counts_of(const struct earlier_outputs *earlier, size_t part)
{
    if (earlier->parts[part].has_counts)
        return &earlier->parts[part].counts;
    bool is_pprof = text_ends(earlier->parts[part].path, "." PPROF_EXTENSION);
    return is_pprof ? &earlier->pprof_counts : NULL;
}

/* A new recording may have taken the path of the old one, and its outputs must then be written. */
static bool seems_of_same_recording(const struct earlier_outputs *earlier, size_t part,
                                    const struct name_counts *now)
{
    const struct name_counts *pprof = &earlier->pprof_counts;
    if (pprof->recording_id || pprof->traits.by_samples)
        return name_counts_share_recording(pprof, now);
    /* Folded text is one event, whose period is the sum of the counts. */
    u64 folded_total =
        earlier->folded_counts.totals.count ? *vec_last(&earlier->folded_counts.totals) : 0;
    vec_foreach (total, &now->totals) {
        if (folded_total && *total == folded_total)
            return true;
    }
    return file_stamp_at(earlier->input->path).modified <=
           file_stamp_at(earlier->parts[part].path).modified;
}

static const char *find_loss_by_counts(const struct earlier_outputs *earlier, size_t part,
                                       const struct name_counts *now)
{
    const struct name_counts *counts = counts_of(earlier, part);
    /* Corruption changes a recording's id, so a new id does not prove a new recording. */
    if (now->is_corrupt && !counts->is_corrupt &&
        name_counts_total(now) < name_counts_total(counts))
        return "the samples in the corrupt part of the recording";
    bool is_same = earlier->parts[part].has_counts ? name_counts_share_recording(counts, now)
                                                   : seems_of_same_recording(earlier, part, now);
    return is_same ? name_counts_find_loss(counts, now) : NULL;
}

bool earlier_output_is_at_risk(const struct earlier_outputs *earlier, size_t part,
                               const struct name_counts *now)
{
    if (!earlier->parts[part].exists || !now->is_of_recording)
        return false;
    if (counts_of(earlier, part))
        return find_loss_by_counts(earlier, part, now);
    return now->is_corrupt || seems_of_same_recording(earlier, part, now);
}

/* The path of an object whose unnamed frames only the new text shows, or NULL. */
static const char *find_new_placeholder(const struct name_counts *now, const char *old_text,
                                        const char *new_text)
{
    for (u32 i = 0; i < now->objects.count; i++) {
        const struct object_names *names = &now->objects.items[i];
        if (names->lacks_symbols && strstr(new_text, names->placeholder) &&
            !strstr(old_text, names->placeholder))
            return interned(&now->paths, i);
    }
    return NULL;
}

static const char *find_loss_by_words(const struct earlier_outputs *earlier,
                                      const struct name_counts *now, const char *old_text,
                                      const char *new_text, const struct profile *profile)
{
    /* A name that the profile still has is left out only because of the options. */
    struct word_changes changes =
        output_words_compare(old_text, new_text, profile ? &profile->strings : NULL);
    if (!changes.lost)
        return NULL;
    const char *object = find_new_placeholder(now, old_text, new_text);
    if (object)
        return object;
    /*
     * In a table of the top functions, others move up in place of those that are lost. A new debug
     * file may also change the odd name, but then it adds many more.
     */
    if (name_counts_lack_symbols(now) || now->is_corrupt)
        return 2 * changes.lost > changes.gained ? SOME_FRAMES : NULL;
    /* Every frame has a name, but those that were inlined may be gone with a debug file. */
    return !changes.gained && !digest_options(earlier->batch) ? SOME_FRAMES : NULL;
}

const char *earlier_output_find_loss(const struct earlier_outputs *earlier, size_t part,
                                     const struct name_counts *now, struct span bytes,
                                     const struct profile *profile)
{
    if (counts_of(earlier, part))
        return find_loss_by_counts(earlier, part, now);

    struct out old_text = {0}, new_text = {0};
    const char *loss = name_counts_lack_symbols(now) ? SOME_FRAMES : NULL; /* if it is unreadable */
    if (file_read_whole(earlier->parts[part].path, &old_text, mem_physical_size() / 4) == 0) {
        out_bytes(&new_text, bytes.bytes, bytes.size);
        output_words_extract(&old_text);
        output_words_extract(&new_text);
        loss =
            find_loss_by_words(earlier, now, out_string(&old_text), out_string(&new_text), profile);
    }
    out_deinit(&old_text);
    out_deinit(&new_text);
    return loss;
}
