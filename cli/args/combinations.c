#include "cli/args/combinations.h"

#include "cli/commands/commands.h"
#include "cli/commands/conditions.h"

static struct error *check_command(const struct request *request)
{
    const struct command *command = request->command;
    const struct stats_keys *keys = &request->keys;
    if (command->keys && keys->count && (keys->count > 1 || !(command->keys & BIT(keys->list[0]))))
        return usage_error("for `%s`, --by takes %s", command->name, command->key_names);
    if (request->layout.format == FORMAT_SVG && !command->chart_file)
        return usage_error("`%s` has no --format svg; it takes table, csv or json", command->name);
    if (request->events.count > 1 && !command->takes_several_events)
        return usage_error("`%s` takes just one event, since unlike units cannot be added; `stats` "
                           "sets several side by side",
                           command->name);
    if (request->bases.count > 1 && command == &commands[COMMAND_REPORT])
        return usage_error("`report` takes just one --base, since each input is a job of its own");
    if (conditions_need_baseline(request) && command == &commands[COMMAND_REPORT])
        return usage_error("`report` has no --fail-if growth; gate with `perfconv stats --base`");
    if (command->refused_grains & BIT(request->transforms.granularity))
        return usage_error("for `%s`, --granularity takes function%s or object", command->name,
                           command->refused_grains & BIT(GRAIN_ADDRESS) ? "" : ", address");
    return NULL;
}

static struct error *check_conflicts(const struct request *request)
{
    const struct name_style *name_style = &request->name_style;
    const struct stats_keys *keys = &request->keys;
    const struct transforms *transforms = &request->transforms;
    bool shows_addresses = name_style->addresses || stats_keys_have(keys, KEY_ADDRESS);
    const struct {
        bool holds;
        const char *reason;
    } conflicts[] = {
        {name_style->in_time && name_style->reverse,
         "--flamechart keeps stacks in order and --reverse merges them"},
        {name_style->in_time && (request->bases.count || request->per),
         "--flamechart keeps samples in order, and --base and --per need them merged"},
        {request->bases.count && request->per && request->command == &commands[COMMAND_FLAMEGRAPH],
         "--base and --per each decide the colours"},
        {request_shows_lines(request) && transforms->granularity > GRAIN_LINE,
         "this --granularity drops the files and lines that another option shows"},
        {shows_addresses && transforms->granularity > GRAIN_ADDRESS,
         "this --granularity drops the addresses that another option shows"},
        {(name_style->pid || name_style->tid) && transforms->has_root &&
             transforms->root != PARTS_THREAD_NAMES,
         "--pid and --tid label threads, and this --root leaves them out"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
        if (conflicts[i].holds)
            return usage_error("%s; choose one", conflicts[i].reason);
    }
    return NULL;
}

struct error *check_combinations(const struct request *request)
{
    return error_first(check_command(request), check_conflicts(request));
}
