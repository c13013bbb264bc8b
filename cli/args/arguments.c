#include "cli/args/arguments.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/args/baselines.h"
#include "cli/args/batch_commands.h"
#include "cli/args/combinations.h"
#include "cli/args/defaults.h"
#include "cli/commands/commands.h"

#include <unistd.h>

/* `--base baseline next` */
struct input_after_base {
    const char *baseline, *next;
};

struct parser {
    struct options *options;
    struct batch_commands *parts;
    char **next, **end;
    given_options seen;
    VEC(struct input_after_base) after_bases;
};

static const struct option *find_option(const char *name, size_t size, bool is_long)
{
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        if (option->name &&
            (is_long ? strlen(option->name) == size && strncmp(option->name, name, size) == 0
                     : option->letter == *name))
            return option;
    }
    return NULL;
}

/*
 * Whether `typed` is a prefix of `name`, or differs by one letter that is wrong, missing, added or
 * swapped with the next.
 */
static bool is_typo_for(const char *typed, const char *name)
{
    if (strlen(typed) < 2)
        return false;
    while (*typed && *typed == *name)
        typed++, name++;
    if (!*typed || !*name)
        return strlen(typed) <= 1;
    return text_equal(typed + 1, name + 1) || text_equal(typed, name + 1) ||
           text_equal(typed + 1, name) ||
           (typed[0] == name[1] && typed[1] == name[0] && text_equal(typed + 2, name + 2));
}

static struct error *unknown_option(const struct command *command, const char *argument)
{
    const char *name = argument + strspn(argument, "-");
    char *typed = mem_printf("%.*s", (int)strcspn(name, "="), name);
    const struct option *meant = NULL;
    for (const struct option *option = option_table; !meant && option < option_table + option_count;
         option++) {
        if (option->set && is_typo_for(typed, option->name) &&
            (!command || (option->commands & command_bit(command))))
            meant = option;
    }
    free(typed);
    return meant ? usage_error("there is no option %s; did you mean --%s?", argument, meant->name)
                 : usage_error("there is no option %s; `perfconv %s --help` lists them", argument,
                               command ? command->name : "COMMAND");
}

static struct error *unknown_command(const char *word)
{
    if (access(word, F_OK) == 0)
        return usage_error("a command must come before %s, as in `perfconv flamegraph %s`; "
                           "`perfconv --help` lists the commands",
                           word, word);
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++) {
        if (is_typo_for(word, command->name))
            return usage_error("there is no command '%s'; did you mean %s?", word, command->name);
    }
    return usage_error("there is no command '%s'; `perfconv --help` lists them", word);
}

/*
 * In perf, --pid and --tid are filters. Here they add ids to thread names, as in
 * stackcollapse-perf.pl.
 */
static bool is_mistaken_filter(const struct parser *self, const struct option *option,
                               const char *attached)
{
    if (!text_equal(option->name, "pid") && !text_equal(option->name, "tid"))
        return false;
    const char *next = self->next < self->end ? *self->next : "";
    return attached || (*next && !next[strspn(next, "0123456789,")] && access(next, F_OK) != 0);
}

static struct error *apply(struct parser *self, const struct option *option, const char *value)
{
    if (!option->set)
        return usage_error("--%s is not supported: %s", option->name, option->help);
    if (is_mistaken_filter(self, option, value))
        return usage_error(
            "--%s takes no value, because it only adds IDs to thread names; to filter, use --%ss",
            option->name, option->name);
    if (value && !option->value_name)
        return usage_error("--%s takes no value", option->name);
    if (!value && option->value_name) {
        if (self->next == self->end)
            return usage_error("--%s needs a value: --%s %s", option->name, option->name,
                               option->value_name);
        value = *self->next++;
    }
    vec_push(&self->seen, {.option = option, .value = value});
    if (text_equal(option->name, "base") && self->next < self->end && **self->next != '-')
        vec_push(&self->after_bases, {.baseline = value, .next = *self->next});
    const char *wanted = option->set(self->options, option, value);
    return wanted ? usage_error("--%s cannot be '%s'; it takes %s", option->name, value, wanted)
                  : NULL;
}

static struct error *parse_option(struct parser *self, const char *argument)
{
    /* FlameGraph's Perl scripts also accept a long option with one dash. */
    const char *name = argument + (argument[1] == '-' ? 2 : 1), *equals = strchr(name, '=');
    const struct option *option = find_option(name, strcspn(name, "="), true);
    if (option)
        return apply(self, option, equals ? equals + 1 : NULL);

    struct error *error = NULL;
    for (const char *letter = argument + 1; *letter && !error; letter++) {
        option = find_option(letter, 1, false);
        if (!option)
            return unknown_option(self->options->command, argument);
        if (option->value_name)
            return apply(self, option, letter[1] ? letter + 1 : NULL);
        error = apply(self, option, NULL);
    }
    return error;
}

static struct error *parse_word(struct options *options, const char *word)
{
    if (options->command) {
        vec_push(&options->inputs, word);
        return NULL;
    }
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++) {
        if (text_equal(word, command->name))
            options->command = command;
    }
    options->wants_help |= text_equal(word, "help");
    return options->command || text_equal(word, "help") ? NULL : unknown_command(word);
}

/* `report` and `batch` compare each input on its own, so an old run among them hides nothing. */
static struct error *check_inputs_after_bases(const struct parser *self)
{
    struct options *options = self->options;
    if (options->command == &commands[COMMAND_REPORT] || options->inputs.count < 2)
        return NULL;
    options->has_input_after_base = self->after_bases.count > 0;
    struct error *error = NULL;
    vec_foreach (pair, &self->after_bases)
        error = error ? error : check_input_after_baseline(options, pair->baseline, pair->next);
    return error;
}

static struct error *check_options_apply(const struct parser *self)
{
    const struct options *options = self->options;
    const struct command *command = options->command;
    vec_foreach (seen, &self->seen) {
        const struct option *option = seen->option;
        if (!is_option_of(command, option->name))
            return usage_error("--%s is an option of `%s`, not of `%s`", option->name,
                               commands[__builtin_ctz(option->commands)].name, command->name);
    }
    return error_first(check_combinations(options), check_inputs_after_bases(self));
}

static struct error *parse_as_perfconv(struct parser *self)
{
    struct options *options = self->options;
    struct error *error = NULL;
    for (bool only_words = false; !error && self->next < self->end;) {
        const char *argument = *self->next++;
        if (only_words || argument[0] != '-' || !argument[1])
            error = parse_word(options, argument);
        else if (text_equal(argument, "--"))
            only_words = true;
        else
            error = parse_option(self, argument);
    }
    if (error || options->wants_help || options->wants_version)
        return error;
    if (!options->command)
        return usage_error("name a command, such as folded, flamegraph, pprof or stats; `perfconv "
                           "--help` lists them all");
    return options->command->is_batch ? make_batch_commands(self->parts, options, &self->seen)
                                      : check_options_apply(self);
}

/*
 * In the original perf_to_profile, -j accepts JIT mappings that are not aligned to pages. Here they
 * always are.
 */
static struct error *parse_as_perf_to_profile(struct options *options, int count, char **arguments)
{
    options->command = &commands[COMMAND_PPROF];
    options->as_perf_to_profile = true;
    options->wants_help =
        count == 2 && (text_equal(arguments[1], "--help") || text_equal(arguments[1], "-h"));
    options->wants_version = count == 2 && text_equal(arguments[1], "--version");
    if (options->wants_help || options->wants_version)
        return NULL;

    bool overwrites = false, understood = true;
    for (int letter; (letter = getopt(count, arguments, ":i:o:fj")) != -1;) {
        if (letter == 'i')
            vec_push(&options->inputs, optarg);
        options->output = letter == 'o' ? optarg : options->output;
        overwrites |= letter == 'f';
        understood &= letter != '?' && letter != ':';
    }
    if (!understood || optind < count || !options->inputs.count || !options->output)
        return usage_error("usage: perf_to_profile -i INPUT -o OUTPUT [-f] [-j]; `perfconv pprof` "
                           "has more options");
    if (!overwrites && access(options->output, F_OK) == 0)
        return error_create(ERROR_SYSTEM, options->output,
                            "the file already exists; use -f to overwrite it");
    return NULL;
}

struct error *parse_arguments(struct command_line *line, int count, char **arguments)
{
    *line = (struct command_line){0};
    struct options *options = &line->options;
    struct parser parser = {.options = options,
                            .parts = &line->parts,
                            .next = arguments + MIN(count, 1),
                            .end = arguments + count};
    struct error *error = count && text_equal(path_base(arguments[0]), "perf_to_profile")
                              ? parse_as_perf_to_profile(options, count, arguments)
                              : parse_as_perfconv(&parser);
    vec_deinit(&parser.seen);
    vec_deinit(&parser.after_bases);
    if (!error && options->command)
        fill_defaults(options);
    return error;
}
