/* The functions of the commands `firefox` and `perfetto`. command.h says what each is for. */
#pragma once

#include "cli/commands/command.h"

void plan_firefox(struct options *options);
struct error *write_firefox(const struct export_args *args);

struct error *check_perfetto_options(const struct options *options);
void plan_perfetto(struct options *options);
struct error *check_perfetto(const struct options *options, const struct selection *selection);
struct error *write_perfetto(const struct export_args *args);
