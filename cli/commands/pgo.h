/*
 * The functions of the `pgo` command. They choose the binary, and refuse a recording that lacks
 * what the compiler needs, with the way to record it.
 */
#pragma once

#include "cli/commands/command.h"

struct error *check_pgo_options(const struct options *options);
void plan_pgo(struct options *options);
struct error *check_pgo(const struct options *options, const struct selection *selection);
struct error *write_pgo(const struct export_args *args);
