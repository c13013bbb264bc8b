#include "cli/commands/preflight.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/commands/conditions.h"
#include "cli/commands/palette_file.h"
#include "cli/terminal/messages.h"

#include <errno.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_read_from(const char *input, const char *output_path, const struct stat *output)
{
    struct stat status, parent;
    if (!input ||
        (text_equal(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) != 0)
        return false;
    if (!S_ISDIR(status.st_mode) && !text_equal(path_base(input), "data"))
        return is_same_file(&status, output);

    /* A recording that is a directory has `data` and `data.N` in it. */
    char *real = output_path ? realpath(output_path, NULL) : NULL;
    char *holder = real ? path_directory(real) : NULL,
         *recording = S_ISDIR(status.st_mode) ? mem_strdup(input) : path_directory(input);
    const char *name = real ? path_base(real) : "";
    bool is_data_file = text_starts(name, "data") && !name[4 + strspn(name + 4, ".0123456789")];
    bool same = is_same_file(&status, output) ||
                (is_data_file && stat(holder, &parent) == 0 && stat(recording, &status) == 0 &&
                 is_same_file(&parent, &status));
    free(real);
    free(holder);
    free(recording);
    return same;
}

struct error *check_output_is_no_input(const struct options *options, const text_list *inputs,
                                       const char *path)
{
    struct stat output;
    path = path && text_equal(path, "-") ? NULL : path;
    if ((path ? stat(path, &output) : fstat(STDOUT_FILENO, &output)) != 0 ||
        !S_ISREG(output.st_mode))
        return NULL;
    bool is_input = is_read_from(options->spec.load.symbols.kallsyms, path, &output) ||
                    is_read_from(options->spec.load.symbols.vmlinux, path, &output);
    vec_foreach (input, inputs)
        is_input |= is_read_from(*input, path, &output);
    vec_foreach (base, &options->bases)
        is_input |= is_read_from(*base, path, &output);
    return is_input ? error_create(ERROR_USAGE, path ? path : "standard output",
                                   "the output would overwrite this input; write to another file")
                    : NULL;
}

static struct error *check_exists(const char *path, const char *action)
{
    return path && access(path, R_OK) != 0 ? error_from_errno(path, action, errno) : NULL;
}

/* The baseline's files are read last, by when a recording in a pipe would have been used up. */
static struct error *check_bases_exist(const struct options *options)
{
    struct error *error = NULL;
    vec_foreach (base, &options->bases)
        error = error_first(error, check_exists(text_equal(*base, "-") ? NULL : *base, "read it"));
    return error;
}

static struct error *check_default_input(const struct options *options)
{
    const char *path = options->names_no_input ? options->inputs.items[0] : "-";
    if (text_equal(path, "-") || access(path, F_OK) == 0 || errno != ENOENT)
        return NULL;
    return error_create(ERROR_INPUT, path,
                        "there is no such file in the current directory; name an input, or record "
                        "one with `perf record -g COMMAND`");
}

/* A mistyped path would otherwise only show as missing names. */
static struct error *check_symbol_paths(const struct symbol_options *symbols, bool quiet)
{
    if (symbols->buildid_dir && access(symbols->buildid_dir, F_OK) != 0 && !quiet)
        log_message("warning: %s: the directory given to --buildid-dir does not exist",
                    symbols->buildid_dir);
    struct error *error = check_exists(symbols->symfs, "use it for --symfs");
    error = error_first(error, check_exists(symbols->vmlinux, "use it for --vmlinux"));
    vec_foreach (directory, &symbols->search)
        error = error_first(error, check_exists(*directory, "use it for --search"));
    return error;
}

static bool writes_extension(const struct options *options, const char *extension)
{
    const struct command *command = options->command;
    enum format format;
    if (command->terminal_file)
        return text_ends(command->terminal_file, extension);
    return command->write && !command->extension && format_from_name(extension + 1, &format) &&
           (options->exporter.has_format || format == options->exporter.layout.format);
}

/* Many tools choose their format by the name, so a user may well expect that of every command. */
static void warn_of_misleading_name(const struct options *options)
{
    static const char *const extensions[] = {".csv", ".html", ".jpg", ".json",
                                             ".md",  ".pdf",  ".png", ".svg"};
    for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
        if (text_ends(options->output, extensions[i]) && !writes_extension(options, extensions[i]))
            log_message("warning: despite its name, %s will not be in %s format; `%s` writes %s",
                        options->output, extensions[i] + 1, options->command->name,
                        options->command->summary);
    }
}

/* The names did not show that the shell expanded a pattern, but a gate must not rely on names. */
static void log_sides_of_gate(const struct options *options)
{
    if (options->has_input_after_base && options->bases.count == 1 &&
        conditions_need_baseline(options))
        log_message("%s is the only baseline, and the other %zu files count as new runs; for "
                    "several baselines, quote a pattern, as in --base 'old-*.data'",
                    options->bases.items[0], options->inputs.count);
}

struct error *check_paths(const struct options *options)
{
    log_sides_of_gate(options);
    if (options->output && !options->log.quiet)
        warn_of_misleading_name(options);
    struct error *error = check_symbol_paths(&options->spec.load.symbols, options->log.quiet);
    error = error_first(error, check_default_input(options));
    if (options->exporter.keeps_palette)
        error = error_first(error, palette_file_check());
    return error_first(error, check_bases_exist(options));
}
