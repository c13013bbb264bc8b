#include "parser/perfdata/framing/shared_window.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

struct shared_window *shared_window_map(const struct source *source, u64 offset, size_t size)
{
    offset += source->base;
    size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);
    u8 *start = mmap(NULL, into_page + size, PROT_READ, MAP_PRIVATE, source->fd,
                     (off_t)(offset - into_page));
    if (start == MAP_FAILED)
        return NULL;
    /* Whatever is not in the page cache is then read with one request. */
    madvise(start, into_page + size, MADV_WILLNEED);

    struct shared_window *window = NEW(struct shared_window);
    *window = (struct shared_window){
        .bytes = {start + into_page, size}, .into_page = into_page, .references = 1};
    return window;
}

struct shared_window *shared_window_allocate(size_t size)
{
    u8 *buffer = mem_alloc(size, 1);
    struct shared_window *window = NEW(struct shared_window);
    *window = (struct shared_window){.bytes = {buffer, size}, .buffer = buffer, .references = 1};
    return window;
}

struct shared_window *shared_window_share(struct shared_window *window)
{
    atomic_fetch_add(&window->references, 1);
    return window;
}

void shared_window_release(struct shared_window *window)
{
    if (!window || atomic_fetch_sub(&window->references, 1) > 1)
        return;
    if (window->buffer)
        free(window->buffer);
    else
        munmap((u8 *)window->bytes.bytes - window->into_page,
               window->into_page + window->bytes.size);
    free(window);
}
