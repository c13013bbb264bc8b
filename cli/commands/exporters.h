/*
 * Calls each exporter with its own options. These are the `check` and `write` of the commands. They
 * borrow their arguments. A check fails if the selection has nothing that the command can show.
 */
#pragma once

#include "cli/commands/command.h"

struct error *check_branches(const struct options *options, const struct selection *selection);
struct error *check_chains(const struct options *options, const struct selection *selection);
struct error *check_heatmap(const struct options *options, const struct selection *selection);

struct error *write_folded(const struct export_args *args);
struct error *write_flamegraph(const struct export_args *args);
struct error *write_pprof(const struct export_args *args);
struct error *write_callgrind(const struct export_args *args);
struct error *write_stats(const struct export_args *args);
struct error *write_info(const struct export_args *args);
struct error *write_branches(const struct export_args *args);
struct error *write_chains(const struct export_args *args);
struct error *write_heatmap(const struct export_args *args);
