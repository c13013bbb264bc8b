/* An event's chains, ready to show, for a page that could not find them exactly or quickly. */
#pragma once

#include "exporters/common/json.h"
#include "profile/selection.h"

/* As the type `Chains` of page/facts.js. */
void report_write_chains(struct out *out, const struct selection *selection, bool by_function);
