#include "symbolize/elf/variables.h"

static void add_section(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header,
                        struct symtab *symtab)
{
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(entries, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || !entry.st_size ||
            entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS)
            continue;
        const char *name = elf_strptr(file->elf, header->sh_link, entry.st_name);
        int binding = GELF_ST_BIND(entry.st_info);
        if (name && *name)
            symtab_add(symtab, (struct symbol){.start = entry.st_value,
                                               .end = add_saturating(entry.st_value, entry.st_size),
                                               .name = name,
                                               .binding = binding == STB_GLOBAL ? BINDING_GLOBAL
                                                          : binding == STB_WEAK ? BINDING_WEAK
                                                                                : BINDING_LOCAL,
                                               .sized = true});
    }
}

void elf_add_variables(const struct elf_file *file, struct symtab *symtab)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_section(file, section, &header, symtab);
    }
}
