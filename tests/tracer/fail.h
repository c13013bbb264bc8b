/* These tools stop at the first thing that is wrong: a doubtful oracle is worse than none. */
#pragma once

#include "base/base.h"

PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
