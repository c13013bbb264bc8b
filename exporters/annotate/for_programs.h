/* Writes an annotation as CSV or JSON. docs/schemas.md lists the columns and keys. */
#pragma once

#include "exporters/annotate/writer.h"

void write_annotation_for_programs(struct annotation_writer *writer);
