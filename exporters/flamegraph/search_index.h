/*
 * What the script needs to weigh a search in a graph whose narrowest boxes are left out.
 *
 * A stack matches if any of its names does, so the index holds each stack as a set of names. Sets
 * that are sorted with the heaviest name first share long prefixes, and so take far less room than
 * boxes. Usually all of them fit, and every search is exact.
 *
 * Otherwise the lightest stacks are only summed, as each name's total and self weight in them. That
 * is still exact for one name, and gives bounds for several. If even the names do not fit, the
 * lightest of them are dropped, and `unlisted` is the most that they could add.
 */
#pragma once

#include "exporters/common/json.h"
#include "exporters/flamegraph/picture.h"

/*
 * Writes the index as the member "index", in about `budget` bytes at most. A name that has an entry
 * in `label_of`, which is indexed like the call tree's texts, is written as that number. The other
 * entries are NO_ID. script/search.js reads the result.
 */
void picture_write_search_index(const struct picture *picture, struct json *json,
                                const u32 *label_of, size_t budget);
