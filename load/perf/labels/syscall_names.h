/*
 * The names of system calls, for any architecture that perf records on. They come from libseccomp,
 * which is loaded only when a name is needed.
 */
#pragma once

#include "base/base.h"

/*
 * `arch` is as in a recording's header, and may be NULL. Returns the name, or the number as text if
 * it has none or if libseccomp is not installed. The caller frees it. Any thread may call this.
 */
char *syscall_name(const char *arch, bool is_32_bit_process, i32 number);
