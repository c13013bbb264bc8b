/* The setters, which parse an option's value into `struct options`. option.h says how they fail. */
#pragma once

#include "cli/args/option.h"

#define KEY_NAMES \
    "function, object, file, line, address, comm, pid, tid, cpu, cgroup, category, input"
#define NAMED_PALETTES                                                                        \
    "hot, mem, io, wakeup, chain, java, js, perl, red, green, blue, aqua, yellow, purple or " \
    "orange"

/* Setters that several options share. The option's row names the field. */
option_setter set_nothing, set_flag, set_text, add_text, add_base, set_large_amount, set_amount,
    set_frame_height, add_ids, add_pattern;

/* Inputs and filters. */
option_setter add_formats, set_weight, set_counts, add_comms, add_where, set_time, set_names;

/* Transforms and comparisons. */
option_setter add_rename, set_granularity, set_root, set_sort, set_change, add_condition;

/* Flamegraphs. */
option_setter set_all_marks, set_min_width, set_palette, set_background, set_encoding;

/* Tables. */
option_setter set_keys, set_across, set_part, set_pgo_format, set_binary, set_format, set_top,
    set_cell_size;

/* The rest. */
option_setter add_source_map, set_report_limit, set_view, set_threads;
