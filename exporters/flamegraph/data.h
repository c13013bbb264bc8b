/* Writes the boxes as the JSON that the script reads: an array of small numbers per field. */
#pragma once

#include "exporters/flamegraph/picture.h"

/* `spent` is the size of the rest of the file, which limits that of the search index. */
void picture_write_data(struct picture *picture, struct out *out, size_t spent);
