#include "parser/perfdata/framing/mapped_part.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

struct mapped_part *mapped_part_create(const struct source *source, u64 offset, size_t size)
{
    offset += source->base;
    size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);
    u8 *start = mmap(NULL, into_page + size, PROT_READ, MAP_PRIVATE, source->fd,
                     (off_t)(offset - into_page));
    if (start == MAP_FAILED)
        return NULL;
    /* Whatever is not in the page cache is then read with one request. */
    madvise(start, into_page + size, MADV_WILLNEED);

    struct mapped_part *part = NEW(struct mapped_part);
    *part = (struct mapped_part){
        .bytes = {start + into_page, size}, .into_page = into_page, .references = 1};
    return part;
}

struct mapped_part *mapped_part_share(struct mapped_part *part)
{
    atomic_fetch_add(&part->references, 1);
    return part;
}

void mapped_part_release(struct mapped_part *part)
{
    if (!part || atomic_fetch_sub(&part->references, 1) > 1)
        return;
    munmap((u8 *)part->bytes.bytes - part->into_page, part->into_page + part->bytes.size);
    free(part);
}
