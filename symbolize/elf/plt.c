/*
 * Names PLT stubs, which have no symbols. Each stub jumps through a slot of the GOT, and a
 * relocation names the function in that slot. On x86 and arm64 we decode the stubs, because linkers
 * differ in their order and size. On other architectures we assume that stub N belongs to
 * relocation N.
 */
#include "base/cursor.h"
#include "base/text.h"
#include "symbolize/elf/elf_symbols.h"

struct slot {
    u64 elf_vaddr;
    const char *target;
};

struct plt_reader {
    const struct elf_file *file;
    const struct symtab *functions;
    struct symtab *stubs;
    struct arena *names;
    VEC(struct slot) slots;         /* by address */
    VEC(const char *) lazy_targets; /* in the order of .rela.plt */
    u64 got;
};

bool elf_is_plt_section(const char *name)
{
    return text_equal(name, ".plt") || text_equal(name, ".plt.sec") ||
           text_equal(name, ".plt.got") || text_equal(name, ".iplt");
}

static bool read_relocation(Elf_Data *data, u32 section_type, int i, GElf_Rela *relocation)
{
    if (section_type == SHT_RELA)
        return gelf_getrela(data, i, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(data, i, &plain))
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static void read_relocations(struct plt_reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf *elf = reader->file->elf;
    GElf_Shdr symbols_header = {0};
    Elf_Scn *symbols_section = elf_getscn(elf, header->sh_link);
    gelf_getshdr(symbols_section, &symbols_header);
    Elf_Data *symbols = elf_getdata(symbols_section, NULL), *data = elf_getdata(section, NULL);
    bool lazy = text_ends(elf_section_name(elf, header), ".plt");

    GElf_Rela relocation;
    for (int i = 0; read_relocation(data, header->sh_type, i, &relocation); i++) {
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation.r_info);
        const char *target = NULL;
        if (index && gelf_getsym(symbols, index, &symbol)) {
            target = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        } else if (lazy) {
            const struct symbol *resolver = symtab_find(reader->functions, relocation.r_addend);
            target =
                resolver && resolver->start == (u64)relocation.r_addend ? resolver->name : NULL;
        }
        if (lazy)
            vec_push(&reader->lazy_targets, target);
        if (target)
            vec_push(&reader->slots, {relocation.r_offset, target});
    }
}

static const char *slot_target(const struct plt_reader *reader, u64 elf_vaddr)
{
    size_t count = vec_count_up_to(&reader->slots, elf_vaddr);
    const struct slot *slot = count ? &reader->slots.items[count - 1] : NULL;
    return slot && slot->elf_vaddr == elf_vaddr ? slot->target : NULL;
}

static const char *lazy_target(const struct plt_reader *reader, u64 index)
{
    return index < reader->lazy_targets.count ? reader->lazy_targets.items[index] : NULL;
}

static void add_stub(struct plt_reader *reader, u64 start, u64 size, const char *target)
{
    if (!target || !*target)
        return;
    const char *name = arena_printf(reader->names, "%.*s@plt", (int)strcspn(target, "@"), target);
    symtab_add(reader->stubs, (struct symbol){.start = start,
                                              .end = start + size,
                                              .name = name,
                                              .binding = BINDING_GLOBAL,
                                              .sized = true});
}

static bool accept(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    bool matches = code->left >= size && memcmp(code->at, bytes, size) == 0;
    cursor_skip(code, matches ? size : 0);
    return matches;
}

static const char *x86_target(const struct plt_reader *reader, struct cursor code, u64 stub_end)
{
    bool is_64_bit = reader->file->header.e_machine == EM_X86_64;
    accept(&code, is_64_bit ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); /* endbr */
    accept(&code, "\xf2");                                              /* bnd */
    if (accept(&code, "\xff\x25")) {                                    /* jmp *slot */
        u32 operand = cursor_u32(&code);
        return slot_target(reader, is_64_bit ? stub_end - code.left + (i32)operand : operand);
    }
    if (accept(&code, "\xff\xa3")) /* jmp *slot(%ebx) */
        return slot_target(reader, reader->got + (i32)cursor_u32(&code));
    if (accept(&code, "\x68") || accept(&code, "\x41\xbb")) /* push or mov the relocation's index */
        return lazy_target(reader, cursor_u32(&code) / (is_64_bit ? 1 : sizeof(Elf32_Rel)));
    return NULL;
}

static void read_x86_stubs(struct plt_reader *reader, struct cursor code, const GElf_Shdr *header)
{
    /* A stub with nothing but its jump is padded to 8 bytes by a two-byte no-op. */
    struct cursor first = code;
    cursor_skip(&first, 6);
    size_t size = header->sh_entsize == 8 || accept(&first, "\x66\x90") ? 8 : 16;
    for (u64 start = header->sh_addr; code.left >= size; start += size)
        add_stub(reader, start, size, x86_target(reader, cursor_split(&code, size), start + size));
}

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220

/* [bti c;] adrp x16, page; ldr x17, [x16, offset]; ...; br x17 */
static void read_arm64_stubs(struct plt_reader *reader, struct cursor code, const GElf_Shdr *header)
{
    u64 start = 0, slot = 0;
    u32 previous = 0;
    for (u64 at = header->sh_addr; code.left >= sizeof(u32); at += sizeof(u32)) {
        u32 instruction = cursor_u32(&code);
        if ((instruction & 0x9f00001f) == 0x90000010) {
            u32 pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);
            slot = round_down(at, 4 * KIB) + (u64)((i64)((u64)pages << 43) >> 31);
            start = previous == ARM64_BTI_C ? at - sizeof(u32) : at;
        } else if ((instruction & 0xffc003ff) == 0xf9400211) {
            slot += (instruction >> 10 & 0xfff) * sizeof(u64);
        } else if (instruction == ARM64_BR_X17) {
            add_stub(reader, start, at + sizeof(u32) - start, slot_target(reader, slot));
        }
        previous = instruction;
    }
}

static void name_stubs_by_position(struct plt_reader *reader, const GElf_Shdr *header)
{
    static const struct layout {
        u16 machine;
        u8 header_size, stub_size;
    } layouts[] = {{EM_ARM, 20, 12}, {EM_ARM, 32, 16}, {EM_RISCV, 32, 16}, {EM_S390, 32, 32}};

    size_t count = reader->lazy_targets.count;
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
        if (layout->machine != reader->file->header.e_machine ||
            header->sh_size != layout->header_size + count * layout->stub_size)
            continue;
        for (size_t i = 0; i < count; i++)
            add_stub(reader, header->sh_addr + layout->header_size + i * layout->stub_size,
                     layout->stub_size, lazy_target(reader, i));
    }
}

static void read_stubs(struct plt_reader *reader, Elf_Scn *section, const GElf_Shdr *header,
                       const char *name)
{
    /* Code outside any stub, such as the header of the PLT, is named after the section. */
    symtab_add(reader->stubs, (struct symbol){.start = header->sh_addr,
                                              .end = header->sh_addr + header->sh_size,
                                              .name = name,
                                              .sized = true,
                                              .is_label = true});
    struct cursor code = cursor_over(elf_section_bytes(section), HOST_IS_BIG_ENDIAN);
    u16 machine = reader->file->header.e_machine;
    if (machine == EM_X86_64 || machine == EM_386)
        read_x86_stubs(reader, code, header);
    else if (machine == EM_AARCH64)
        read_arm64_stubs(reader, code, header);
    else
        name_stubs_by_position(reader, header);
}

void elf_add_plt_symbols(const struct elf_file *file, const struct symtab *functions,
                         struct symtab *stubs, struct arena *names)
{
    struct plt_reader reader = {
        .file = file, .functions = functions, .stubs = stubs, .names = names};
    Elf *elf = file->elf;
    GElf_Shdr header;
    if (elf_find_section(elf, ".got.plt", &header) || elf_find_section(elf, ".got", &header))
        reader.got = header.sh_addr;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            read_relocations(&reader, section, &header);
    }
    vec_sort(&reader.slots, compare_leading_u64, NULL);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_section_name(elf, &header) : "";
        if (elf_is_plt_section(name) && (header.sh_flags & SHF_EXECINSTR))
            read_stubs(&reader, section, &header, name);
    }
    vec_deinit(&reader.slots);
    vec_deinit(&reader.lazy_targets);
}
