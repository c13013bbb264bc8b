/* One input of a batch: loads it once, and has each part write its output. */
#pragma once

#include "cli/batch/manifest.h"
#include "cli/commands/loading.h"

/*
 * Says whatever goes wrong. Leaves the manifest only if all is well. Sets `is_all_kept` if every
 * output was left as it was, for having more names than a new one.
 */
enum exit_status convert_batch_input(const struct batch_input *input,
                                     const struct input_list *input_list, struct request *batch,
                                     const struct session *session, struct manifest *manifest,
                                     bool *is_all_kept);
