#include "cli/options.h"

static void options_deinit(struct options *options)
{
    vec_deinit(&options->inputs);
    vec_deinit(&options->bases);
    arena_deinit(&options->strings);
    vec_deinit(&options->selection.events);
    vec_deinit(&options->spec.load.events);
    vec_deinit(&options->conditions);
    vec_deinit(&options->exporter.labels);
    vec_deinit(&options->exporter.source_map);
    stats_keys_deinit(&options->exporter.keys);
    vec_deinit(&options->spec.load.symbols.search);
    filter_deinit(&options->spec.load.filter);
    transforms_deinit(&options->spec.transforms);
    vec_deinit(&options->batch.lists);
}

void command_line_deinit(struct command_line *line)
{
    options_deinit(&line->options);
    vec_foreach (command, &line->parts.list)
        options_deinit(command);
    vec_deinit(&line->parts.list);
    out_deinit(&line->parts.settings);
}
