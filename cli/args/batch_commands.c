#include "cli/args/batch_commands.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/args/combinations.h"
#include "cli/args/defaults.h"
#include "cli/commands/commands.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && !text_equal(name, *names))
        names++;
    return *names;
}

static struct error *check_option(const struct options *options, const struct option *option)
{
    if (text_equal(option->name, "output"))
        return usage_error("`batch` writes many files, so it takes -d DIR and not -o");
    bool is_used = is_option_of(options->command, option->name);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        is_used |= (options->batch.formats & BIT(i)) && is_option_of(&commands[i], option->name);
    return is_used ? NULL
                   : usage_error("--%s is an option of `%s`, which --to does not name",
                                 option->name, commands[__builtin_ctz(option->commands)].name);
}

static struct error *check_batch(const struct options *options, const given_options *given)
{
    const struct batch_options *batch = &options->batch;
    if (!batch->formats || !batch->directory || !*batch->directory)
        return usage_error(
            "`batch` needs --to and -d, as in `perfconv batch --to folded,pprof -d out *.data`");
    vec_foreach (base, &options->bases) {
        if (path_is_stream(*base))
            return usage_error("`batch` reads --base again for each input, so it cannot be a pipe; "
                               "save it to a file first");
    }
    struct error *error = NULL;
    vec_foreach (one, given)
        error = error ? error : check_option(options, one->option);
    return error;
}

static void note_settings(struct batch_commands *batch, const struct options *options,
                          const given_options *given)
{
    static const char *const irrelevant[] = {"input", "files-from", "directory", "update", "to",
                                             "jobs",  "quiet",      "verbose",   NULL};
    out_printf(&batch->settings, "%x", options->batch.formats);
    vec_foreach (base, &options->bases) /* a pattern can match other files on the next run */
        out_printf(&batch->settings, "%c%s", '\0', *base);
    vec_foreach (one, given) {
        if (!is_among(one->option->name, irrelevant))
            out_printf(&batch->settings, "%c%s=%s", '\0', one->option->name,
                       one->value ? one->value : "");
    }
}

static struct error *add_command(struct batch_commands *batch, const struct command *command,
                                 const given_options *given)
{
    struct options own = {.command = command, .output = "", .log.names_input = true};
    vec_foreach (one, given) {
        /* The commands share one search for symbols, and --binary adds to it. */
        const char *name = one->option->name;
        if ((is_option_of(command, name) && !text_equal(name, "input")) ||
            text_equal(name, "binary"))
            one->option->set(&own, one->option, one->value);
    }
    struct error *error = check_combinations(&own);
    fill_command_defaults(&own);
    vec_push(&batch->list, own);
    return error;
}

/*
 * Only one command needs to warn of missing names and to judge --fail-if. One that compares with
 * the baseline is preferred.
 */
static void choose_primary(struct batch_commands *batch)
{
    struct options *list = batch->list.items;
    for (size_t i = 1; i < batch->list.count; i++) {
        const struct options *best = &list[batch->primary];
        if (list[i].bases.count > best->bases.count || best->command->describes)
            batch->primary = i;
    }
    for (size_t i = 0; i < batch->list.count; i++) {
        if (i != batch->primary) {
            list[i].log.quiet = list[i].log.is_silent = true;
            list[i].log.verbose = false;
            list[i].conditions.count = 0;
        }
    }
}

struct error *make_batch_commands(struct batch_commands *batch, const struct options *options,
                                  const given_options *given)
{
    struct error *error = check_batch(options, given);
    for (size_t i = 0; !error && i < COMMAND_COUNT; i++) {
        if (options->batch.formats & BIT(i))
            error = add_command(batch, &commands[i], given);
    }
    note_settings(batch, options, given);
    choose_primary(batch);
    return error;
}
