#include "symbolize/locate/mapping_check.h"

#include "base/text.h"

/* For each prefix of `uname -m`, the kinds of ELF file that such a machine can run. */
static const struct {
    const char *prefix;
    u16 native, other;
} machines[] = {
    {"x86", EM_X86_64, EM_386},      {"i386", EM_386, EM_X86_64}, {"i486", EM_386, EM_X86_64},
    {"i586", EM_386, EM_X86_64},     {"i686", EM_386, EM_X86_64}, {"arm", EM_ARM, EM_AARCH64},
    {"aarch64", EM_AARCH64, EM_ARM}, {"ppc", EM_PPC64, EM_PPC},   {"s390", EM_S390, EM_S390},
    {"riscv", EM_RISCV, EM_RISCV},   {"mips", EM_MIPS, EM_MIPS},
};

static bool runs_on(const char *arch, u16 machine)
{
    for (size_t i = 0; arch && i < ARRAY_SIZE(machines); i++) {
        if (text_starts(arch, machines[i].prefix))
            return machine == machines[i].native || machine == machines[i].other;
    }
    return true;
}

bool machine_fits(const struct object *object, const struct elf_file *file)
{
    const struct symbol_env *env = object->env;
    if (!runs_on(env->origin->arch, file->header.e_machine))
        return false;
    bool is_above_4_gib = object->bias + object->first_offset > UINT32_MAX;
    if (file->header.e_ident[EI_CLASS] == ELFCLASS32)
        return !is_above_4_gib;
    /* A 64-bit process has its libraries above 4 GiB, unless it runs under Valgrind or the like. */
    return is_above_4_gib || file->header.e_type != ET_DYN || !env->has_32_bit_process;
}

/*
 * A loader first maps the whole image with the permissions of its first segment, and then maps the
 * other segments over that.
 */
static u64 image_size(const struct elf_file *file, u64 page)
{
    const struct elf_segment *last = vec_last(&file->segments);
    return round_up(last->elf_vaddr + last->memory_size, page) -
           round_down(file->segments.items->elf_vaddr, page);
}

static bool is_loaded_range(const struct elf_file *file, u64 start, u64 end, u64 page)
{
    bool starts_code = false, ends_code = false;
    u64 code_end = 0;
    vec_foreach (segment, &file->segments) {
        u64 segment_end = round_up(segment->file_offset + segment->file_size, page);
        if (segment->executable) {
            starts_code |= start == round_down(segment->file_offset, page);
            ends_code |= end == segment_end;
            code_end = MAX(code_end, segment_end);
        }
    }
    /* An old 32-bit program runs with every readable page executable. */
    bool all_executable = file->header.e_ident[EI_CLASS] == ELFCLASS32 && end >= code_end;
    return (starts_code && ends_code) ||
           (!start && (all_executable || end == image_size(file, page)));
}

static bool overlaps_code(const struct elf_file *file, u64 start, u64 end)
{
    vec_foreach (segment, &file->segments) {
        if (segment->executable && start < segment->file_offset + segment->file_size &&
            segment->file_offset < end)
            return true;
    }
    return false;
}

bool mappings_fit(const struct object *object, const struct elf_file *file)
{
    if (!file->segments.count)
        return false;
    u64 start = object->first_offset, end = object->end_offset;
    /* No loader makes an unaligned mapping. A tool synthesized it, and may not have been exact. */
    if ((start | end) % SMALLEST_PAGE)
        return overlaps_code(file, start, end);

    /* mprotect() can later make more of the file executable, so the first mapping counts too. */
    const struct file_range *first = &object->mapped.first;
    for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
        if (is_loaded_range(file, start, end, page) ||
            is_loaded_range(file, first->offset, first->offset + first->size, page))
            return true;
    }
    return false;
}
