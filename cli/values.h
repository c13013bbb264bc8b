/* Reads the values of options into a request. */
#pragma once

#include "cli/options.h"

#define KEY_NAMES "function, object, file, line, address, comm, pid, tid, cpu, category, input"
#define NAMED_PALETTES                                                                        \
    "hot, mem, io, wakeup, chain, java, js, perl, red, green, blue, aqua, yellow, purple or " \
    "orange"

/* These store into the option's field. */
option_setter set_flag, set_text, set_amount, set_frame_height, set_large_amount, add_ids,
    add_pattern;

option_setter add_input, add_base, add_event, add_comms, add_search, add_condition, add_list,
    add_formats, add_source_map;
option_setter set_nothing, set_weight, set_counts, set_time, set_all_marks, set_min_width,
    set_palette, set_background, set_encoding, set_keys, set_format, set_top, set_names,
    set_threads, set_part, set_granularity, set_root, set_change, set_sort, set_across, set_view,
    set_cell_size, set_report_limit;

/* Takes "table", "csv", "json" or "svg". */
bool format_named(const char *name, enum format *format);
