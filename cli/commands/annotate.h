/*
 * The `annotate` command. It does its own loading, because it reads code and source files once it
 * knows which functions it shows. These are the functions of its row in the table of commands.
 */
#pragma once

#include "cli/commands/command.h"

void plan_annotate(struct options *options);
struct error *write_annotate(const struct conversion *conversion, enum exit_status *status);
