#include "symbolize/elf/vdso.h"

#include <link.h>
#include <sys/auxv.h>

struct elf_file *vdso_open_own(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    struct out image = {0};
    out_bytes(&image, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    return elf_file_from_image("[vdso]", &image);
}
