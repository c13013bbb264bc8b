/* The vdso is in no file, but the running kernel maps its own into every process. */
#pragma once

#include "symbolize/elf/elf_file.h"

/* A copy of this process's vdso, or NULL. The caller closes it. */
struct elf_file *vdso_open_own(void);
