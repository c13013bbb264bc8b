/* Writes an annotation as aligned tables or as Markdown: a summary, and then each function. */
#pragma once

#include "exporters/annotate/writer.h"

void write_annotation_for_people(struct annotation_writer *writer);
