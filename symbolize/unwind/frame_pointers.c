#include "symbolize/unwind/frame_pointers.h"

#include "symbolize/naming.h"
#include "symbolize/unwind/arch.h"
#include "symbolize/unwind/cfi.h"

#include <dwarf.h>

/* One row of the CFI table. All file offsets below `end` in the row have the same state. */
struct row {
    u64 end;
    enum frame_state state;
};

struct cfi_reader {
    struct object *object;
    bool is_go;
};

static bool is_saved(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    return dwarf_frame_register(frame, number, room, &ops, &count) == 0 && count &&
           ops->atom == DW_OP_call_frame_cfa;
}

static bool is_undefined(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    return dwarf_frame_register(frame, number, room, &ops, &count) == 0 && !count && ops;
}

static enum frame_state state_of(const struct cfi_reader *self, Dwarf_Frame *frame,
                                 int return_register)
{
    Dwarf_Op *cfa;
    size_t count;
    if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || !count)
        return FRAME_UNKNOWN;
    /* A function that realigns its stack has an expression, which starts from its frame pointer. */
    u64 base = cfa->atom == DW_OP_bregx ? cfa->number : (u64)cfa->atom - DW_OP_breg0;
    u64 distance = cfa->atom == DW_OP_bregx ? cfa->number2 : cfa->number;

    u16 machine = self->object->files.code->header.e_machine;
    if (machine == EM_PPC64)
        return !distance                          ? FRAME_NOT_ALLOCATED
               : is_saved(frame, return_register) ? FRAME_LINK_STALE
                                                  : FRAME_SLOT_STALE;
    const struct arch *arch = arch_of_elf(machine);
    if (!arch)
        return FRAME_UNKNOWN;
    bool has_link = arch->link != NO_REGISTER;
    /* Go's CFI never mentions the frame pointer, but does show when nothing has been pushed. */
    if (self->is_go)
        return distance == (has_link ? 0 : arch->word_size) ? FRAME_OF_GO_LEAF : FRAME_UNKNOWN;
    if (is_undefined(frame, return_register))
        return FRAME_OUTERMOST;
    /* On arm64 the CFA stays relative to sp, so a saved frame pointer is the only sign. */
    bool is_set = base == arch->fp || (has_link && is_saved(frame, arch->fp));
    return is_set ? FRAME_POINTER_SET : FRAME_POINTER_OMITTED;
}

static struct row read_row(struct cfi_reader *self, u64 offset)
{
    struct row row = {offset + 1, FRAME_UNKNOWN};
    u64 elf_vaddr;
    if (!object_elf_vaddr(self->object, offset, &elf_vaddr))
        return row;
    Dwarf_Frame *frame = object_find_frame(self->object, elf_vaddr);
    Dwarf_Addr end;
    bool is_signal_frame;
    int return_register = frame ? dwarf_frame_info(frame, NULL, &end, &is_signal_frame) : -1;
    if (return_register >= 0)
        row = (struct row){offset + (end - elf_vaddr),
                           is_signal_frame ? FRAME_OF_SIGNAL
                                           : state_of(self, frame, return_register)};
    else if (symtab_find(&self->object->symbols.stubs,
                         elf_vaddr)) /* lld writes no CFI for its PLT */
        row.state = arch_of_elf(self->object->files.code->header.e_machine) ? FRAME_POINTER_OMITTED
                                                                            : FRAME_UNKNOWN;
    free(frame);
    return row;
}

void object_read_frame_states(struct object *object)
{
    object_read_symbols(object);
    const struct elf_file *code = object->files.code;
    if (!code)
        return;
    pthread_mutex_lock(&object->lock);
    GElf_Shdr header;
    struct cfi_reader cfi_reader = {object, elf_find_section(code->elf, ".go.buildinfo", &header)};
    struct row row = {0};
    object->unwind.frame_states.count = 0;
    vec_foreach (address, &object->samples) {
        if (address->file_offset < row.end)
            continue;
        row = read_row(&cfi_reader, address->file_offset);
        if (!object->unwind.frame_states.count ||
            vec_last(&object->unwind.frame_states)->state != row.state)
            vec_push(&object->unwind.frame_states, {address->file_offset, row.state});
    }
    pthread_mutex_unlock(&object->lock);
}

enum frame_state object_frame_state(const struct object *object, u64 offset)
{
    size_t count = vec_count_up_to(&object->unwind.frame_states, offset);
    return count ? object->unwind.frame_states.items[count - 1].state : FRAME_UNKNOWN;
}
