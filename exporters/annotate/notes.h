/* Says what an annotated function lacks, and how to get it. */
#pragma once

#include "exporters/annotate/source_lines.h"
#include "profile/analysis/annotate/annotation.h"

/* Returns sentences that are in `arena`, and are not escaped. The caller frees the list. */
text_list annotation_notes(const struct annotation *annotation, u32 function,
                           struct source_lines *source, struct arena *arena);
