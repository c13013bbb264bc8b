/* Writes the boxes as the JSON that flamegraph.js reads: an array of small numbers per field. */
#pragma once

#include "exporters/flamegraph/picture.h"

void picture_write_data(struct picture *picture, struct out *out);
