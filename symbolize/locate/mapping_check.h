/* Compares a file's ELF headers with the recorded architecture and the recorded mappings. */
#pragma once

#include "symbolize/object.h"

/* Returns false if the recorded process cannot have run a file of this ELF class and machine. */
bool machine_fits(const struct object *object, const struct elf_file *file);

/* Whether a loader would have made the recorded mappings from this file's segments. */
bool mappings_fit(const struct object *object, const struct elf_file *file);
