/* Checks a file's ELF headers against the recorded machine and the recorded mappings. */
#pragma once

#include "symbolize/object.h"

/* False if the recorded process cannot have run a file of this class and machine. */
bool machine_fits(const struct object *object, const struct elf_file *file);

/* Whether the recorded mappings are what a loader would have made of the file. */
bool mappings_fit(const struct object *object, const struct elf_file *file);
