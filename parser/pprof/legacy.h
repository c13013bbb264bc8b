/*
 * Recognises the formats that gperftools, Go and Java profilers wrote before profile.proto. We do
 * not read them, but pprof converts each of them.
 */
#pragma once

#include "base/base.h"

/* What a file with these first bytes is, such as "a heap profile". NULL if it is none of them. */
const char *pprof_legacy_kind(struct span start);
