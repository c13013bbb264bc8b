/*
 * Unwind rules from .eh_frame, .debug_frame and jitdump files. libdw finds each one once, and it is
 * kept.
 */
#pragma once

#include "symbolize/object.h"
#include "symbolize/unwind_rule.h"

/* There is always a rule, if only to give up. It lives as long as the object. Takes its lock. */
const struct unwind_rule *object_unwind_rule(struct object *object, u64 offset, u32 jit_load);

void cfi_destroy(struct cfi *cfi);
