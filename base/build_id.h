/* The id that a linker gives a binary. perf keeps its first 20 bytes. */
#pragma once

#include "base/base.h"

#define BUILD_ID_MAX 20

/* A zeroed id means that the binary has none. Bytes past `size` are zero. */
struct build_id {
    u8 bytes[BUILD_ID_MAX];
    u32 size;
};

struct build_id_text {
    char hex[BUILD_ID_MAX * 2 + 1];
};

struct build_id build_id_from(struct span bytes);

/* Old recordings do not say how long an id is, so padding of zeros makes no difference. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_text(const struct build_id *id);
