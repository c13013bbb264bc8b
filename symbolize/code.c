#include "symbolize/code.h"

#include "base/cursor.h"
#include "symbolize/jit/jit.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/locate.h"
#include "symbolize/naming.h"

#include <sys/mman.h>

static struct object_code part_of(struct span whole, u64 offset, u64 size, u16 machine,
                                  enum cause cause)
{
    struct cursor cursor = cursor_over(whole, false);
    cursor_skip(&cursor, offset);
    struct span bytes = cursor_bytes(&cursor, MIN(size, cursor.left));
    return bytes.size ? (struct object_code){.bytes = bytes, .machine = machine}
                      : (struct object_code){.cause = cause};
}

static struct object_code code_in_image(const struct elf_file *file, u64 elf_vaddr)
{
    vec_foreach (segment, &file->segments) {
        u64 into = elf_vaddr - segment->elf_vaddr;
        if (into < segment->file_size)
            return part_of(file->bytes, add_saturating(segment->file_offset, into),
                           segment->file_size - into, file->header.e_machine, CAUSE_NO_KERNEL_CODE);
    }
    return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};
}

/* A module's file is of no use, since the kernel relocates it. */
static struct object_code kernel_code(struct object *object, u64 offset)
{
    const struct elf_file *core = kernel_core(object->env);
    if (core)
        return code_in_image(core, object->bias + offset);
    if (object->kind != OBJECT_KERNEL)
        return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};

    pthread_mutex_lock(&object->lock);
    object_locate(object);
    const struct elf_file *vmlinux = object->files.code;
    pthread_mutex_unlock(&object->lock);
    if (!vmlinux)
        return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};
    object_prepare_names(object); /* which lines it up with the recorded addresses */
    return code_in_image(vmlinux, object->dwarf_base + offset);
}

static struct object_code file_code(struct object *object, u64 offset)
{
    object_prepare_names(object);
    const struct elf_file *file = object->files.code;
    if (!file)
        return (struct object_code){.cause = object->trouble ? object->trouble : CAUSE_NOT_FOUND};
    return part_of(file->bytes, offset, UINT64_MAX, file->header.e_machine, CAUSE_CODE_MISMATCH);
}

static struct object_code generated_code(struct object *object, u64 runtime_addr, u32 load)
{
    u64 start = 0;
    struct span bytes = load ? jit_code_bytes(object->jit, load, &start) : (struct span){0};
    if (!bytes.size)
        return (struct object_code){.cause = CAUSE_NO_JIT_CODE};
    return part_of(bytes, runtime_addr - start, UINT64_MAX, jit_code_machine(object->jit),
                   CAUSE_NO_JIT_CODE);
}

struct object_code object_code_at(struct object *object, u64 offset, u32 jit_load)
{
    if (object_is_in_kernel(object))
        return kernel_code(object, offset);
    if (object_is_user_elf(object))
        return file_code(object, offset);
    if (object->kind == OBJECT_JIT)
        return generated_code(object, offset, jit_load);
    return (struct object_code){.cause = CAUSE_NO_CODE};
}

void object_release_code(struct object *object)
{
    const struct elf_file *file = object->has_read_symbols ? object->files.code : NULL;
    /* libelf has given up the descriptor, so bytes that are no image can only be a mapping. */
    if (file && !file->image.bytes && file->bytes.size)
        madvise((void *)file->bytes.bytes, file->bytes.size, MADV_DONTNEED);
}
