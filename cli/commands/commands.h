/* The static table of commands. command.h describes its rows. */
#pragma once

#include "cli/commands/command.h"

enum command_id {
    COMMAND_FOLDED,
    COMMAND_FLAMEGRAPH,
    COMMAND_PPROF,
    COMMAND_CALLGRIND,
    COMMAND_PGO,
    COMMAND_STATS,
    COMMAND_ANNOTATE,
    COMMAND_INFO,
    COMMAND_BRANCHES,
    COMMAND_CHAINS,
    COMMAND_TRACE,
    COMMAND_HEATMAP,
    COMMAND_REPORT,
    COMMAND_FIREFOX,
    COMMAND_PERFETTO,
    COMMAND_BATCH,
    COMMAND_COUNT
};

extern const struct command commands[COMMAND_COUNT];

static inline unsigned command_bit(const struct command *command)
{
    return 1U << (command - commands);
}
