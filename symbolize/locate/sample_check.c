#include "symbolize/locate/sample_check.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"
#include "base/x86.h"
#include "symbolize/elf/file_symbols.h"
#include "symbolize/unwind/call_site.h"

#include <elfutils/libdw.h>

#define ADDRESS_LIMIT 512
#define DECODING_LIMIT (4 * KIB) /* the most bytes to decode on the way to an address */

/*
 * Some misfits are normal. Sampled addresses have very few, from uprobes and data within code.
 * Return addresses have more: junk in call chains, and the calls that Go injects to preempt a
 * thread.
 */
#define SAMPLED_MISFIT_PERCENT 2
#define RETURN_MISFIT_PERCENT 10
#define FEW_ADDRESSES 4 /* with so few, one misfit among the sampled addresses refutes the file */

/* Two builds can share a loop by chance, but not this many separate pieces of code. */
#define CONFIRMING_REGIONS 8
#define REGION_SIZE 256
#define FITS_PER_JUNK 4 /* with fewer fits for each junk address, the fits may be chance too */

#define X86_LOCK_PREFIX 0xf0

enum fit { FIT_UNKNOWN, FITS, MISFITS };

struct checker {
    struct elf_file *file;
    Dwarf_CFI *eh_frame;          /* or NULL */
    u64 decoded_from, decoded_to; /* the range last decoded, which the next check may continue */
};

void sampled_addresses_finish(sampled_addresses *addresses)
{
    vec_sort_by_leading_u64(addresses);
    size_t count = 0;
    vec_foreach (address, addresses) {
        struct sampled_address *same = NULL;
        for (size_t i = count; i && addresses->items[i - 1].file_offset == address->file_offset;
             i--)
            same = addresses->items[i - 1].is_return == address->is_return
                       ? &addresses->items[i - 1]
                       : same;
        if (same)
            same->may_be_junk &= address->may_be_junk;
        else
            addresses->items[count++] = *address;
    }
    addresses->count = count;
}

static bool code_vaddr(const struct elf_file *file, u64 file_offset, u64 *elf_vaddr)
{
    vec_foreach (segment, &file->segments) {
        *elf_vaddr = file_offset - segment->file_offset + segment->elf_vaddr;
        if (segment->executable && file_offset - segment->file_offset < segment->file_size)
            return true;
    }
    return false;
}

static const struct symbol *symbol_at(struct elf_file *file, u64 elf_vaddr)
{
    return symtab_find(&file_symbols_of(file, file->has_symtab ? file : NULL)->functions,
                       elf_vaddr);
}

/*
 * Finds the nearest address at or before `elf_vaddr` that is known to start an instruction, because
 * a row of .eh_frame or a symbol starts there.
 */
static bool find_known_instruction(struct checker *self, u64 elf_vaddr, u64 *start)
{
    Dwarf_Frame *frame;
    if (self->eh_frame && dwarf_cfi_addrframe(self->eh_frame, elf_vaddr, &frame) == 0) {
        Dwarf_Addr row_start;
        bool is_signal_frame; /* its FDE starts one byte early, in the padding before the code */
        bool found = dwarf_frame_info(frame, &row_start, NULL, &is_signal_frame) >= 0;
        free(frame);
        *start = row_start;
        return found && !is_signal_frame;
    }
    const struct symbol *symbol = symbol_at(self->file, elf_vaddr);
    *start = symbol ? symbol->start : 0;
    return symbol && symbol->sized;
}

static enum fit starts_x86_instruction(struct checker *self, u64 elf_vaddr)
{
    u64 start;
    /* A thread that has hit a uprobe is sampled just past the one-byte breakpoint. */
    if (!find_known_instruction(self, elf_vaddr, &start) || elf_vaddr == start + 1)
        return FIT_UNKNOWN;
    bool continues = start == self->decoded_from && self->decoded_to <= elf_vaddr;
    u64 at = continues ? self->decoded_to : start;
    if (elf_vaddr - at > DECODING_LIMIT)
        return FIT_UNKNOWN;

    enum x86_width width = self->file->header.e_machine == EM_386 ? X86_32_BIT : X86_64_BIT;
    self->decoded_from = start;
    for (self->decoded_to = at; at < elf_vaddr; self->decoded_to = at) {
        struct span code = elf_code_at(self->file, at);
        struct x86_instruction instruction;
        /* Code can jump over a lock prefix when the process has only one thread. */
        if (!x86_decode(code, width, &instruction) ||
            (code.bytes[0] == X86_LOCK_PREFIX && elf_vaddr == at + 1))
            return FIT_UNKNOWN;
        at += instruction.length;
        if (at > elf_vaddr)
            return MISFITS;
    }
    return FITS;
}

/*
 * Signal handlers, makecontext() and Go return to the first or second byte of a function, where no
 * call precedes. A function pointer that strays into a call chain looks the same.
 */
static bool may_be_synthetic_return(struct checker *self, u64 return_vaddr)
{
    Dwarf_Frame *frame;
    u64 start;
    if (find_known_instruction(self, return_vaddr, &start))
        return return_vaddr - start <= 1;
    bool in_signal_frame =
        self->eh_frame && dwarf_cfi_addrframe(self->eh_frame, return_vaddr, &frame) == 0;
    if (in_signal_frame)
        free(frame);
    return in_signal_frame;
}

static enum fit fit_of(struct checker *self, const struct sampled_address *address)
{
    u64 elf_vaddr;
    if (!code_vaddr(self->file, address->file_offset, &elf_vaddr))
        return MISFITS;
    if (!address->is_return)
        return elf_is_x86(self->file) ? starts_x86_instruction(self, elf_vaddr) : FIT_UNKNOWN;
    enum call_kind kind = call_site_before(self->file, elf_vaddr + 1).kind;
    if (kind == CALL_DIRECT || kind == CALL_INDIRECT)
        return FITS;
    return kind == CALL_UNKNOWN || may_be_synthetic_return(self, elf_vaddr + 1) ? FIT_UNKNOWN
                                                                                : MISFITS;
}

struct counts {
    u32 fits, regions;
    u32 sampled_misfits, return_misfits;
    u32 junk; /* misfits among the addresses that may be junk */
};

static enum sample_result result_of(const struct counts *counts)
{
    u32 tested = counts->fits + counts->sampled_misfits + counts->return_misfits;
    bool sampled_fit = counts->sampled_misfits * 100 <= tested * SAMPLED_MISFIT_PERCENT;
    bool returns_fit = counts->return_misfits * 100 <= tested * RETURN_MISFIT_PERCENT;
    if ((!sampled_fit && (counts->sampled_misfits > 1 || tested <= FEW_ADDRESSES)) ||
        (!returns_fit && counts->return_misfits > 1))
        return SAMPLES_REFUTE;
    bool is_confirmed = sampled_fit && returns_fit && counts->regions >= CONFIRMING_REGIONS &&
                        counts->junk * FITS_PER_JUNK <= counts->fits;
    return is_confirmed ? SAMPLES_CONFIRM : SAMPLES_INCONCLUSIVE;
}

struct sample_check sample_check(struct elf_file *file, const sampled_addresses *addresses)
{
    if (!addresses->count || !(elf_is_x86(file) || file->header.e_machine == EM_AARCH64))
        return (struct sample_check){.result = SAMPLES_INCONCLUSIVE};

    struct checker self = {.file = file, .eh_frame = dwarf_getcfi_elf(file->elf)};
    struct counts counts = {0};
    u64 count = MIN(addresses->count, ADDRESS_LIMIT), next_region = 0;
    for (u64 i = 0; i < count; i++) {
        const struct sampled_address *address = &addresses->items[i * addresses->count / count];
        enum fit fit = fit_of(&self, address);
        u32 *misfits = address->may_be_junk ? &counts.junk
                       : address->is_return ? &counts.return_misfits
                                            : &counts.sampled_misfits;
        *misfits += fit == MISFITS;
        counts.fits += fit == FITS;
        if (fit == FITS && address->file_offset >= next_region) {
            counts.regions++;
            next_region = address->file_offset + REGION_SIZE;
        }
    }
    if (self.eh_frame)
        dwarf_cfi_end(self.eh_frame);
    return (struct sample_check){
        .result = result_of(&counts),
        .misfits = counts.sampled_misfits + counts.return_misfits,
    };
}

static const char *name_at(struct elf_file *file, u64 file_offset)
{
    u64 elf_vaddr;
    const struct symbol *symbol =
        code_vaddr(file, file_offset, &elf_vaddr) ? symbol_at(file, elf_vaddr) : NULL;
    return symbol ? symbol->name : NULL;
}

bool samples_are_named_alike(struct elf_file *a, struct elf_file *b,
                             const sampled_addresses *addresses)
{
    vec_foreach (address, addresses) {
        const char *in_a = name_at(a, address->file_offset),
                   *in_b = name_at(b, address->file_offset);
        if (in_a && in_b && !text_equal(in_a, in_b))
            return false;
    }
    return true;
}
