/* Writes the part of a pprof profile that describes code: mappings, locations and functions. */
#pragma once

#include "exporters/pprof/writer.h"

/* The writer must have its `location_ids`. */
void pprof_write_code(struct pprof_writer *writer);
