/*
 * Adds the frames and samples that have been parsed to a `struct perf_script`. It drops what the
 * options do not keep, so that samples that differ only in that are added up. Nothing here fails.
 */
#pragma once

#include "parser/perf_script/frame_line.h"
#include "parser/perf_script/line_cache.h"
#include "parser/perf_script/sample_line.h"
#include "parser/perf_script/script.h"

struct script_counter {
    struct perf_script *script;
    const struct perf_script_options *options;
    u64 interned_size; /* of the names and stacks, in bytes */
    bool has_comms;    /* so a sample without one is of a thread whose name is empty */

    /* The sample that is being read. Its line may be gone by its end, so its slices are unused. */
    struct sample_line sample;
    u32 comm, event; /* names */
    VEC(u32) stack;
    u64 last_address;
    bool last_is_inlined;
    u32 innermost; /* the first frame at `last_address` */
};

/* Also initializes the script. */
void script_counter_init(struct script_counter *counter, struct perf_script *script,
                         const struct perf_script_options *options);
void script_counter_deinit(struct script_counter *counter);

u32 script_counter_name(struct script_counter *counter, struct slice name);
struct line_meaning script_counter_frame(struct script_counter *counter,
                                         const struct frame_line *frame);
struct line_meaning script_counter_source(struct script_counter *counter,
                                          const struct source_line *source);

/* Starts a sample with an empty stack. It counts only once it is finished. */
void script_counter_start(struct script_counter *counter, const struct sample_line *sample);
void script_counter_finish(struct script_counter *counter, bool has_call_graph);

/* Gives the newest frame of the stack its source line. */
void script_counter_add_source(struct script_counter *counter, const struct line_meaning *source);

/*
 * perf prints the functions that are inlined at an address, and then the real one. It marks that
 * one as inlined too if its DWARF name is not its symbol. So the address shows where the group
 * ends, or, in a recursive call, the return of its first frame.
 */
static inline void script_counter_add_frame(struct script_counter *counter,
                                            const struct line_meaning *frame)
{
    if (counter->last_is_inlined && frame->address == counter->last_address &&
        frame->frame != counter->innermost)
        *vec_last(&counter->stack) |= SCRIPT_INLINED_INTO_NEXT;
    else
        counter->innermost = frame->frame;
    vec_push(&counter->stack, frame->frame * 2);
    counter->last_address = frame->address;
    counter->last_is_inlined = frame->is_inlined;
}

/* Roughly how many bytes the script and the counter hold. */
u64 script_counter_size(const struct script_counter *counter);
