/*
 * Unwind rules from .eh_frame, .debug_frame and jitdump files. libdw finds each one once, and it is
 * kept.
 */
#pragma once

#include "symbolize/object.h"
#include "symbolize/unwind/rule.h"

#include <elfutils/libdw.h>

/* There is always a rule, if only to give up. It lives as long as the object. Takes its lock. */
const struct unwind_rule *object_unwind_rule(struct object *object, u64 offset, u32 jit_load);

/* The row of a file's tables for an address, or NULL. The caller holds the lock, and frees it. */
Dwarf_Frame *object_find_frame(struct object *object, u64 elf_vaddr);

void cfi_destroy(struct cfi *cfi);
