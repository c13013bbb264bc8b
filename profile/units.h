/*
 * The units of time and of size that events may have, as pprof and HPCToolkit spell them. An amount
 * in one of them is shown to people in whichever multiple suits it.
 */
#pragma once

#include "base/io/out.h"

bool unit_is_time_or_size(const char *unit);

/* Writes "1.25 ms" or "4.00 KiB". For any other unit it writes nothing, and returns false. */
bool unit_write_amount(struct out *out, const char *unit, double amount);
