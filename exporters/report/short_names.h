/* Packs the short forms of a job's functions' names, which page/short_names.js reads. */
#pragma once

#include "exporters/report/packer.h"

/*
 * Writes the member "shortNames", which has a list for each function: its form for tables, and then
 * its forms for boxes. The whole name is written as 0, and a list of nothing else is left empty.
 */
void pack_short_names(const struct packer *packer);
