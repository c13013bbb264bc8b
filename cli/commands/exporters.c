#include "cli/commands/exporters.h"

#include "base/x86.h"
#include "cli/commands/palette_file.h"
#include "cli/terminal/messages.h"
#include "exporters/branches.h"
#include "exporters/callgrind/callgrind.h"
#include "exporters/folded.h"
#include "exporters/info/info.h"
#include "exporters/pprof/pprof.h"
#include "exporters/stats/stats.h"
#include "profile/analysis/edges.h"

struct error *write_folded(const struct export_args *args)
{
    if (!args->options->log.quiet)
        warn_disjoint_roots(args->options, args->selection);
    export_folded(args->out, args->selection, args->options->exporter.name_style, args->pool);
    return NULL;
}

struct error *write_flamegraph(const struct export_args *args)
{
    const struct options *options = args->options;
    struct palette_map map = {0};
    struct flamegraph_options picture = options->exporter.flamegraph;
    picture.change = options->selection.change;
    picture.palette_map = options->exporter.keeps_palette ? &map : NULL;
    struct error *error = options->exporter.keeps_palette ? palette_file_read(&map) : NULL;
    if (!error && !options->log.quiet)
        warn_disjoint_roots(options, args->selection);
    if (!error)
        export_flamegraph(args->out, args->selection, &options->exporter.name_style, &picture,
                          args->pool);
    if (!error && options->exporter.keeps_palette)
        error = palette_file_write(&map);
    palette_map_deinit(&map);
    return error;
}

struct error *write_pprof(const struct export_args *args)
{
    enum pprof_dialect dialect =
        args->options->as_perf_to_profile ? PPROF_PERF_TO_PROFILE : PPROF_TRUE_UNITS;
    export_pprof(args->out, args->selection, dialect, args->pool);
    return NULL;
}

struct error *write_callgrind(const struct export_args *args)
{
    export_callgrind(args->out, args->selection);
    return NULL;
}

struct error *write_stats(const struct export_args *args)
{
    const struct options *options = args->options;
    struct stats_options stats = {.keys = &options->exporter.keys,
                                  .ranked_by = options->selection.change,
                                  .across = options->exporter.across};
    return export_stats(args->out, args->selection, args->selection_count, &stats,
                        &options->exporter.layout, args->pool);
}

struct error *write_info(const struct export_args *args)
{
    export_info(args->out, args->profile, args->selection, &args->options->exporter.layout);
    return NULL;
}

struct error *check_branches(const struct options *options, const struct selection *selection)
{
    bool were_recorded = selection_event(selection)->has_branch_stacks;
    if (!selection_has_branches(selection) && were_recorded &&
        transforms_have_filters(&options->spec.transforms))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "no branches match the filters; `perfconv stats` lists the functions");
    if (!selection_has_branches(selection))
        return error_create(
            ERROR_INPUT, profile_inputs_name(selection->profile),
            "the samples of %s have no branch stacks; on a CPU that records them (such as Intel's "
            "LBR), use `perf record -b`, `-j any_call,any_ret` or `--call-graph lbr`",
            selection->name);
    return NULL;
}

struct error *write_branches(const struct export_args *args)
{
    if (!x86_is_known() && !args->options->log.quiet)
        log_message("warning: this perfconv was built without Zydis, so it cannot work out the "
                    "type of an x86 branch; record with -j any,save_type");
    export_branches(args->out, args->selection, &args->options->exporter.keys,
                    &args->options->exporter.layout);
    return NULL;
}

struct error *check_chains(const struct options *options, const struct selection *selection)
{
    (void)options;
    if (selection_lost_all_chains(selection))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "no chains match the filters; `perfconv chains --by function` lists "
                            "the functions");
    return NULL;
}

struct error *write_chains(const struct export_args *args)
{
    const struct options *options = args->options;
    if (!selection_had_branches(args->selection) && !options->log.quiet)
        log_message("the input has no branch stacks, so call stacks are used as the chains, and "
                    "sample periods as the cycles");
    struct chains_options chains = {.by_function =
                                        stats_keys_have(&options->exporter.keys, KEY_FUNCTION),
                                    .only_unmatched = options->exporter.keys.only_unmatched,
                                    .part = options->exporter.part};
    export_chains(args->out, args->selection, &chains, &options->exporter.layout, args->pool);
    return NULL;
}

struct error *check_heatmap(const struct options *options, const struct selection *selection)
{
    (void)options;
    if (!selection_has_addresses(selection))
        return error_create(
            ERROR_INPUT, profile_inputs_name(selection->profile),
            "the input has no addresses to draw; use the perf.data that it was made from");
    return NULL;
}

struct error *write_heatmap(const struct export_args *args)
{
    const struct options *options = args->options;
    enum stats_key key = options->exporter.keys.list[0];
    struct heatmap_options heatmap = {.cell_size = options->exporter.cell_size, .list = HEAT_CELLS};
    if (key != KEY_ADDRESS)
        heatmap.list = key == KEY_OBJECT ? HEAT_OBJECTS : HEAT_FUNCTIONS;
    export_heatmap(args->out, args->selection, &heatmap, &options->exporter.layout);
    return NULL;
}
