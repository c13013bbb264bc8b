/*
 * Turns call frame information (CFI) into unwind rules. The CFI comes from .eh_frame, .debug_frame
 * or a jitdump file. libdw is asked once for each address, and the rule is cached.
 */
#pragma once

#include "symbolize/object.h"
#include "symbolize/unwind/rule.h"

#include <elfutils/libdw.h>

/*
 * The rule for an address, which lives as long as the object. It is never NULL: an address without
 * CFI gets a fallback rule. This takes the object's lock.
 */
const struct unwind_rule *object_unwind_rule(struct object *object, u64 offset, u32 jit_load);

/*
 * The CFI row for an address, or NULL. The caller must hold the object's lock, and frees the row.
 */
Dwarf_Frame *object_find_frame(struct object *object, u64 elf_vaddr);

void cfi_destroy(struct cfi *cfi);
