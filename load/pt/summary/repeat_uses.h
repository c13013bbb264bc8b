/*
 * Adds repeats to an open summary. A repeat is taken apart only the first time that it runs with
 * certain callers. After that this use of it is only counted, and its steps are multiplied by that
 * count when the summary ends.
 */
#pragma once

#include "load/pt/summary/open_summary.h"

/*
 * Adds a STEP_REPEAT that the stack has arrived at, and maybe some that follow it. `enters` says
 * whether it begins a call. Returns the first step that was not added.
 */
const struct pt_step *repeat_uses_add(struct open_summary *open, const struct pt_step *step,
                                      const struct pt_step *end, bool enters);
