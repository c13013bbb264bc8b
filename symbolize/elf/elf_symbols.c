#include "symbolize/elf/elf_symbols.h"

#include "base/text.h"

struct section_info {
    u64 end;
    bool usable, is_executable;
};

static struct section_info *read_sections(const struct elf_file *file, size_t count)
{
    struct section_info *sections = NEW_ARRAY(struct section_info, count);
    for (size_t i = 1; i < count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
            continue;
        const char *name = elf_section_name(file->elf, &header);
        bool has_address = file->header.e_type != ET_REL || text_equal(name, ".text");
        sections[i] = (struct section_info){
            .end = header.sh_addr + header.sh_size,
            .usable = has_address && (header.sh_flags & SHF_ALLOC) && !(header.sh_flags & SHF_TLS),
            .is_executable = header.sh_flags & SHF_EXECINSTR,
        };
    }
    return sections;
}

static bool is_wanted(const GElf_Sym *entry, const char *name, const struct section_info *section)
{
    if (!name || !*name || !section->usable)
        return false;
    int type = GELF_ST_TYPE(entry->st_info), visibility = GELF_ST_VISIBILITY(entry->st_other);
    /* "$x" and its like mark code and data on Arm and RISC-V; ".L" labels are the assembler's. */
    if (type == STT_NOTYPE)
        return section->is_executable && name[0] != '$' && !text_starts(name, ".L") &&
               visibility != STV_HIDDEN && visibility != STV_INTERNAL;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_OBJECT && section->is_executable);
}

static struct symbol to_symbol(const struct elf_file *file, const GElf_Sym *entry, const char *name,
                               const struct section_info *section)
{
    int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
    bool thumb = file->header.e_machine == EM_ARM && type == STT_FUNC;
    u64 start = thumb ? entry->st_value & ~BIT(0) : entry->st_value;
    return (struct symbol){
        .start = start,
        .end = entry->st_size ? add_saturating(start, entry->st_size) : section->end,
        .name = name,
        .binding = binding == STB_WEAK     ? BINDING_WEAK
                   : binding == STB_GLOBAL ? BINDING_GLOBAL
                                           : BINDING_LOCAL,
        .sized = entry->st_size,
        .is_label = type == STT_NOTYPE,
    };
}

static Elf_Scn *find_by_type(Elf *elf, u32 type, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) &&
           !(gelf_getshdr(section, header) && header->sh_type == type))
        continue;
    return section;
}

void elf_add_symbols(const struct elf_file *file, u32 section_type, struct symtab *symtab)
{
    GElf_Shdr header, unused;
    size_t section_count;
    Elf_Scn *table = find_by_type(file->elf, section_type, &header);
    if (!table || elf_getshdrnum(file->elf, &section_count) != 0)
        return;
    Elf_Data *entries = elf_getdata(table, NULL);
    Elf_Data *large_indexes = elf_getdata(find_by_type(file->elf, SHT_SYMTAB_SHNDX, &unused), NULL);
    struct section_info *sections = read_sections(file, section_count);
    /* .dynsym omits local functions, so a symbol without a size cannot extend to the next one. */
    bool needs_size = section_type == SHT_DYNSYM;

    GElf_Sym entry;
    Elf32_Word large_index;
    for (int i = 1; gelf_getsymshndx(entries, section_type == SHT_SYMTAB ? large_indexes : NULL, i,
                                     &entry, &large_index);
         i++) {
        size_t index = entry.st_shndx == SHN_XINDEX ? large_index : entry.st_shndx;
        bool reserved = entry.st_shndx >= SHN_LORESERVE && entry.st_shndx != SHN_XINDEX;
        if (reserved || index >= section_count || (needs_size && !entry.st_size))
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
        if (is_wanted(&entry, name, &sections[index]))
            symtab_add(symtab, to_symbol(file, &entry, name, &sections[index]));
    }
    free(sections);
}
