#include "symbolize/code.h"

#include "base/cursor.h"
#include "symbolize/jit/jit.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/locate.h"
#include "symbolize/naming.h"

#include <sys/mman.h>

static struct object_code slice_code(struct span whole, u64 offset, u64 size, u16 machine,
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
        u64 delta = elf_vaddr - segment->elf_vaddr;
        if (delta < segment->file_size)
            return slice_code(file->bytes, add_saturating(segment->file_offset, delta),
                              segment->file_size - delta, file->header.e_machine,
                              CAUSE_NO_KERNEL_CODE);
    }
    return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};
}

/* A module's code can come only from kcore, because the kernel relocates the code in its file. */
static struct object_code kernel_code(struct object *object, u64 offset)
{
    const struct elf_file *kcore = kernel_kcore(object->env);
    if (kcore)
        return code_in_image(kcore, object->bias + offset);
    if (object->kind != OBJECT_KERNEL)
        return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};

    pthread_mutex_lock(&object->lock);
    object_locate(object);
    const struct elf_file *vmlinux = object->files.code;
    pthread_mutex_unlock(&object->lock);
    if (!vmlinux)
        return (struct object_code){.cause = CAUSE_NO_KERNEL_CODE};
    object_read_symbols(object); /* this sets vmlinux_base */
    return code_in_image(vmlinux, object->symbols.vmlinux_base + offset);
}

static struct object_code file_code(struct object *object, u64 offset)
{
    object_read_symbols(object);
    const struct elf_file *file = object->files.code;
    if (!file)
        return (struct object_code){.cause = object->verdict.cause ? object->verdict.cause
                                                                   : CAUSE_NOT_FOUND};
    return slice_code(file->bytes, offset, UINT64_MAX, file->header.e_machine, CAUSE_CODE_MISMATCH);
}

static struct object_code generated_code(struct object *object, u64 runtime_addr, u32 load)
{
    u64 start = 0;
    struct span bytes = load ? jit_code_bytes(object->jit, load, &start) : (struct span){0};
    if (!bytes.size)
        return (struct object_code){.cause = CAUSE_NO_JIT_CODE};
    return slice_code(bytes, runtime_addr - start, UINT64_MAX, jit_code_machine(object->jit),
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
    /*
     * libelf no longer has the descriptor, so unless the file is an in-memory image, its bytes are
     * an mmap of the file.
     */
    if (file && !file->image.bytes && file->bytes.size)
        madvise((void *)file->bytes.bytes, file->bytes.size, MADV_DONTNEED);
}
