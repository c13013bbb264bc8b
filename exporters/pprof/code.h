/* Writes the part of a pprof profile that describes code: mappings, locations and functions. */
#pragma once

#include "exporters/pprof/writer.h"

/* A location's id in the file is its id in the profile plus one. */
void pprof_write_code(struct pprof_writer *writer);
