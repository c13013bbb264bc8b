/* Writes Callgrind's profile format, which KCachegrind and callgrind_annotate read. */
#pragma once

#include "profile/selection.h"

void callgrind_plan(struct load_plan *plan);

/* Writes every event that has samples. The selection comes first, so readers show it first. */
void export_callgrind(struct out *out, const struct selection *selection);
