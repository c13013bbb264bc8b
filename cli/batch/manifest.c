#include "cli/batch/manifest.h"

#include "base/io/directory.h"
#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "base/text.h"
#include "cli/commands/output.h"
#include "symbolize/locate/search.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MANIFEST_LIMIT (256 * MIB)
#define NEW_DIRECTORY_MODE 0777
#define DEPTH_LIMIT 32
#define DEBUG_SUFFIX ".debug"

static void add_bytes(struct digest *digest, const void *bytes, size_t size)
{
    digest->value = XXH3_64bits_withSeed(bytes, size, digest->value);
}

static void add_text(struct digest *digest, const char *text)
{
    add_bytes(digest, text ? text : "", text ? strlen(text) + 1 : 0);
}

static void add_file(struct digest *digest, const char *path)
{
    struct file_stamp stamp = file_stamp_at(path);
    stamp.device = 0; /* which a reboot or another client of a file server may change */
    add_text(digest, path);
    add_bytes(digest, &stamp, sizeof stamp);
    /* A new group or capability can make a file readable without changing its stamp. */
    bool is_readable = faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
    add_bytes(digest, &is_readable, sizeof is_readable);
}

static void check_stamp_is_reliable(struct digest *digest, const char *path)
{
    struct file_stamp stamp = file_stamp_at(path);
    digest->is_incomplete |= !file_stamp_vouches_from(&stamp, digest->began);
}

/* Adds a file, or all the files beneath a directory. The path may be NULL. */
static void add_tree(struct digest *digest, const char *path, int depth)
{
    struct stat status;
    if (!path || (depth ? lstat(path, &status) : stat(path, &status)) != 0)
        return;
    digest->is_incomplete |= !depth && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
        add_file(digest, path);
        check_stamp_is_reliable(digest, path);
    }
    bool is_ignored =
        depth && status.st_dev == digest->ignored.st_dev && status.st_ino == digest->ignored.st_ino;
    if (!S_ISDIR(status.st_mode) || is_ignored || depth == DEPTH_LIMIT)
        return;

    struct directory directory;
    directory_list(&directory, path);
    vec_foreach (inner, &directory.paths)
        add_tree(digest, *inner, depth + 1);
    directory_deinit(&directory);
}

/* A file called `data` is the main file of a recording that fills its whole directory. */
static void add_input(struct digest *digest, const char *path)
{
    char *directory = path_directory(path);
    add_text(digest, path);
    add_tree(digest, text_equal(path_base(path), "data") ? directory : path, 0);
    digest->is_incomplete |= text_equal(path, "-");
    free(directory);
}

static struct error *make_directories(char *path)
{
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char next = *end;
        *end = '\0';
        if (mkdir(path, NEW_DIRECTORY_MODE) != 0 && errno != EEXIST)
            return error_from_errno(path, "make this directory", errno);
        *end = next;
    }
    return NULL;
}

struct error *manifests_prepare(struct digest *shared, const struct command_line *line)
{
    const struct options *options = &line->options;
    const struct symbol_options *symbols = &options->spec.load.symbols;
    char *folder = mem_printf("%s/" MANIFEST_FOLDER, options->batch.directory);
    struct error *error = output_check_chosen_path(folder, S_IFDIR);
    if (!error)
        error = make_directories(folder);
    free(folder);
    if (error)
        return error;

    *shared = (struct digest){.value = geteuid(), .began = file_clock_now()};
    stat(options->batch.directory, &shared->ignored);
    add_bytes(shared, line->parts.settings.bytes, line->parts.settings.size);
    add_text(shared, getenv("HOME"));
    add_file(shared, "/proc/self/exe");
    add_tree(shared, symbols->kallsyms, 0);
    add_tree(shared, symbols->vmlinux, 0);
    add_tree(shared, options->categories, 0);
    vec_foreach (directory, &symbols->search)
        add_tree(shared, *directory, 0);
    vec_foreach (base, &options->bases)
        add_input(shared, *base);
    /* Each flamegraph changes the palette for the next one, and source files are not watched. */
    shared->is_incomplete |= options->exporter.keeps_palette || options->exporter.embeds_source;
    return NULL;
}

void manifest_init(struct manifest *manifest, const struct digest *shared,
                   const struct batch_input *input)
{
    const char *name = path_base(input->stem);
    *manifest = (struct manifest){
        .path =
            mem_printf("%.*s" MANIFEST_FOLDER "/%s", (int)(name - input->stem), input->stem, name),
        .digest = *shared,
    };
    manifest->digest.began = file_clock_now();
    add_input(&manifest->digest, input->path);
}

void manifest_deinit(struct manifest *manifest)
{
    free(manifest->path);
    interner_deinit(&manifest->watched);
}

/* On disk, a manifest is the digest in hex and then the paths, each with a NUL after it. */
bool manifest_is_current(const struct manifest *manifest)
{
    struct digest digest = manifest->digest;
    struct out text = {0};
    bool holds =
        !digest.is_incomplete && file_read_whole(manifest->path, &text, MANIFEST_LIMIT) == 0;
    const char *start = out_string(&text);
    for (size_t at = strlen(start) + 1; holds && at < text.size; at += strlen(start + at) + 1)
        add_file(&digest, start + at);
    holds = holds && strtoull(start, NULL, 16) == digest.value;
    out_deinit(&text);
    return holds;
}

struct error *manifest_remove(const struct manifest *manifest)
{
    return unlink(manifest->path) == 0 || errno == ENOENT
               ? NULL
               : error_from_errno(manifest->path, "remove it", errno);
}

static void watch_source(struct manifest *manifest, const char *path)
{
    size_t count = manifest->watched.entries.count;
    if (intern(&manifest->watched, path) == count)
        check_stamp_is_reliable(&manifest->digest, path);
}

/* Other users' processes are closed to most, which is no loss if the file was found elsewhere. */
static bool was_denied(const struct object_report *report, const struct search_step *step)
{
    return text_equal(step->outcome, search_outcome(CAUSE_RESTRICTED)) ||
           (text_equal(step->outcome, search_outcome(CAUSE_UNREADABLE)) && !report->symbols_from);
}

static void watch_step(struct manifest *manifest, const struct object_report *report,
                       const struct search_step *step)
{
    /* A download that failed may yet succeed. */
    manifest->digest.is_incomplete |= text_equal(step->path, "debuginfod");
    /* A later run may have more room, though no file has changed. */
    manifest->digest.is_incomplete |= text_equal(step->outcome, search_outcome(CAUSE_CANNOT_MAP));
    if (text_starts(step->path, "/proc/")) {
        /* /proc has no useful stamps. What it denied this time, a later run may be given. */
        manifest->digest.is_incomplete |= was_denied(report, step);
        return;
    }
    watch_source(manifest, step->path);
    if (strstr(step->path, "/.build-id/") && text_ends(step->path, DEBUG_SUFFIX)) {
        /* The search also tried this path without ".debug", but lists that only if it exists. */
        char *entry =
            mem_printf("%.*s", (int)(strlen(step->path) - strlen(DEBUG_SUFFIX)), step->path);
        watch_source(manifest, entry);
        free(entry);
    }
}

void manifest_watch_symbols(struct manifest *manifest, const struct profile *profile)
{
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports) {
            /* A warning may be about a file that the search does not list, such as a .dwo. */
            manifest->digest.is_incomplete |= report->warning != NULL;
            for (size_t i = 0; i < report->step_count; i++)
                watch_step(manifest, report, &report->steps[i]);
        }
        vec_foreach (gap, &input->trace.gaps)
            manifest->digest.is_incomplete |= gap->object != NULL;
    }
}

void manifest_watch_output(struct manifest *manifest, const char *path)
{
    intern(&manifest->watched, path);
}

struct error *manifest_write(const struct manifest *manifest)
{
    struct digest digest = manifest->digest;
    if (digest.is_incomplete)
        return NULL;
    vec_foreach (path, &manifest->watched.entries)
        add_file(&digest, (const char *)path->bytes);

    struct output output;
    struct error *error = output_open(&output, manifest->path, false);
    if (!error) {
        struct out *out = output_begin(&output);
        out_printf(out, "%016" PRIx64, digest.value);
        out_char(out, '\0');
        vec_foreach (path, &manifest->watched.entries)
            out_bytes(out, path->bytes, path->size + 1);
    }
    return output_close(&output, error);
}
