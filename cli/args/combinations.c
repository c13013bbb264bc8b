#include "cli/args/combinations.h"

#include "cli/commands/commands.h"

/* A command that restricts --by takes at most one of its built-in keys, and perhaps labels. */
static bool takes_keys(const struct command *command, const struct stats_keys *keys)
{
    size_t own_keys = 0;
    for (size_t i = 0; i < keys->count; i++) {
        if (!(command->keys & BIT(keys->list[i])))
            return false;
        own_keys += keys->list[i] != KEY_LABEL;
    }
    return own_keys <= 1;
}

static struct error *check_command(const struct options *options)
{
    const struct command *command = options->command;
    const struct stats_keys *keys = &options->exporter.keys;
    if (command->keys && !takes_keys(command, keys))
        return usage_error("for `%s`, --by takes %s", command->name, command->key_names);
    if (options->exporter.layout.format == FORMAT_SVG && !command->chart_file)
        return usage_error("`%s` has no --format svg; it takes table, csv, json or markdown",
                           command->name);
    if (options->selection.events.count > 1 && !command->takes_several_events)
        return usage_error("`%s` takes just one event, because different units cannot be added up; "
                           "`stats` shows several events side by side",
                           command->name);
    unsigned refused = command->refused_granularities;
    if (refused & BIT(options->spec.transforms.granularity))
        return usage_error("for `%s`, --granularity takes function%s%s or object", command->name,
                           refused & BIT(GRANULARITY_LINE) ? "" : ", line",
                           refused & BIT(GRANULARITY_ADDRESS) ? "" : ", address");
    return command->check_options ? command->check_options(options) : NULL;
}

static struct error *check_conflicts(const struct options *options)
{
    const struct name_style *name_style = &options->exporter.name_style;
    const struct stats_keys *keys = &options->exporter.keys;
    const struct transforms *transforms = &options->spec.transforms;
    bool shows_addresses = name_style->addresses || stats_keys_have(keys, KEY_ADDRESS);
    const struct {
        bool holds;
        const char *reason;
    } conflicts[] = {
        {name_style->in_time && name_style->reverse,
         "--flamechart keeps stacks in time order, but --reverse merges them"},
        {name_style->in_time && (options->bases.count || options->selection.per),
         "--flamechart keeps samples in time order, but --base and --per need them merged"},
        {options_show_lines(options) && transforms->granularity > GRANULARITY_LINE,
         "this --granularity drops the source files and lines that another option asks for"},
        {shows_addresses && transforms->granularity > GRANULARITY_ADDRESS,
         "this --granularity drops the addresses that another option asks for"},
        {(name_style->pid || name_style->tid) && transforms->has_root &&
             transforms->root.kind != PARTS_THREAD_NAMES,
         "--pid and --tid add IDs to thread names, but this --root does not show thread names"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
        if (conflicts[i].holds)
            return usage_error("%s; choose one", conflicts[i].reason);
    }
    return NULL;
}

struct error *check_combinations(const struct options *options)
{
    return error_first(check_command(options), check_conflicts(options));
}
