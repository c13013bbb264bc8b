/*
 * Decides what each line of `perf script` text is, from its form and from the lines before it, and
 * passes it to the counter. It also reads text whose indentation an editor or a mailer has changed.
 * A line that is not understood goes to the script's `bad_lines`, so nothing here fails.
 */
#pragma once

#include "parser/perf_script/counter.h"

enum reader_state {
    BETWEEN_SAMPLES,
    AFTER_SAMPLE_LINE,
    IN_CALL_GRAPH,
};

struct script_reader {
    struct script_counter counter;
    struct line_cache cache;
    u32 previous_line; /* in the cache, or NO_ID */
    enum reader_state state;
    struct script_bad_line position; /* of the present line; it has no cause */

    /* Set while the open sample's line could be other text, until a frame shows that it is not. */
    bool is_in_doubt;
    struct script_bad_line sample_position;

    bool takes_source_line;  /* the line before was a frame */
    bool is_in_command_line; /* of the header */
    bool has_header;
    bool has_objects;    /* some frame has had one */
    unsigned fields;     /* of the last sample that was counted */
    u64 telling_lines;   /* that only perf would have printed */
    u64 lines_of_counts; /* that end in a number as folded stacks do, and may be such */
};

/* Also initializes the script. The reader borrows it and the options. */
void script_reader_init(struct script_reader *reader, struct perf_script *script,
                        const struct perf_script_options *options);
void script_reader_deinit(struct script_reader *reader);

/*
 * Reads whole lines, which begin at `offset` in the text. A NUL must come somewhere after them. If
 * the last has no line ending, it is the end of the text.
 */
void script_reader_feed(struct script_reader *reader, struct slice lines, u64 offset);

/* Counts the last sample, unless the text is cut short, so that its callers may be missing. */
void script_reader_finish(struct script_reader *reader, bool is_cut_short);
