/* The options of the chains exporter. */
#pragma once

#include "base/base.h"

enum chains_part { PART_SHARES, PART_PAIRS, PART_CURVE, PART_FREQUENT, PART_COUNT };

struct chains_options {
    bool by_function;
    bool only_unmatched;   /* list only the functions that no category matched */
    enum chains_part part; /* the part to write as CSV, which can hold only one */
};
