/* The table of input formats. An input's content tells its format, and its name does not. */
#pragma once

#include "load/options.h"
#include "parser/perfdata/framing/container.h"
#include "parser/source.h"

/* An input that is open for one reading. */
struct open_input {
    struct container *container;
    struct source *source;
    struct out start; /* what has been read of it so far; the loader may read more into this */
};

struct format_loader {
    const struct input_format *format; /* NULL for a kind of file that is only ever refused */
    bool takes_unread_source;          /* so it is recognised by the few bytes of a peek */
    bool may_read_again;               /* it does not serve every target from one reading */

    bool (*recognises)(struct span start);

    /*
     * Loads the first target, and marks as done each other one that this reading can serve. Returns
     * an error only if it has not marked the first one done.
     */
    struct error *(*load)(struct load_target *targets, size_t count, struct open_input *input);
};

/* Reads as much as it takes to tell. Never NULL, since the last loader refuses anything. */
const struct format_loader *find_format_loader(struct open_input *input);

/* Whether a source that begins so might be in a format whose loader reads it more than once. */
bool format_may_be_read_again(struct span peeked);
