/*
 * Tries the filters on frames. As in pprof, a filter matches a frame if it is found in the name of
 * its function, its source file or the path of its object. Each text is tried only once. The
 * matcher borrows the profile and the patterns, and nothing here fails.
 */
#pragma once

#include "base/io/out.h"
#include "base/pattern.h"
#include "profile/profile.h"

enum frame_filter {
    FILTER_FOCUS,
    FILTER_IGNORE,
    FILTER_HIDE,
    FILTER_SHOW,
    FILTER_SHOW_FROM,
    FILTER_COUNT
};

enum text_role { TEXT_NAME, TEXT_PATH, TEXT_SCRIPT_NAME, TEXT_SCRIPT_PATH, TEXT_ROLE_COUNT };

struct frame_matcher {
    const struct profile *profile;
    const struct pattern *filters;
    VEC(u8) matches[TEXT_ROLE_COUNT];       /* by text */
    struct interner programs[FILTER_COUNT]; /* the names of the programs that each filter matches */
    struct out text;
};

/* `filters` has FILTER_COUNT patterns. */
void frame_matcher_init(struct frame_matcher *matcher, const struct profile *profile,
                        const struct pattern *filters);
void frame_matcher_deinit(struct frame_matcher *matcher);

/*
 * Returns a bit for each filter that matches a frame in `object`, which may be NO_ID. The frame
 * counts both as it was loaded and as it was renamed.
 */
unsigned match_frame(struct frame_matcher *matcher, u32 object, u32 loaded, u32 renamed);
