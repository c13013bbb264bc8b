/* What the writers of an annotation for people and for programs share. */
#pragma once

#include "exporters/annotate/cost_columns.h"
#include "exporters/annotate/source_lines.h"

struct annotation_writer {
    struct out *out;
    const struct annotation *annotation;
    const struct chosen_functions *chosen;
    const struct profile *profile;
    const struct grid_layout *layout;
    struct cost_columns columns;
    struct source_lines source;
    struct grid grid;
};

/* The frames of an instruction or an address, from the real function in. Other items have none. */
struct item_frames {
    const u32 *ids;
    u32 count;
};

static inline struct item_frames writer_frames(const struct annotation_writer *writer,
                                               const struct annotation_item *item)
{
    if (item->location == NO_ID)
        return (struct item_frames){0};
    const struct location *location = profile_location(writer->profile, item->location);
    return (struct item_frames){location->frames,
                                chosen_functions_frame_count(writer->chosen, location)};
}

static inline const char *writer_frame_name(const struct annotation_writer *writer,
                                            const struct frame *frame)
{
    return profile_text(writer->profile, writer->profile->functions.items[frame->function].name);
}
