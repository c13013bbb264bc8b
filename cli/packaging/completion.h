/*
 * Writes the bash completion: completion.bash, followed by the table of commands and options that
 * it reads.
 */
#pragma once

#include "base/io/out.h"

void write_completion(struct out *out);
