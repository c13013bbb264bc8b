#include "symbolize/cache.h"

#include "base/io/file_stamp.h"
#include "base/text.h"
#include "symbolize/locate/search_index.h"

#include <pthread.h>

/*
 * Limits on the entries that are not on loan. Most of the bytes are mapped files, whose pages the
 * kernel can reclaim.
 */
#define ENTRY_LIMIT 512
#define BYTE_LIMIT (1024 * (u64)MIB)

/* Exactly one of `file` and `list` is set. */
struct entry {
    char *path;
    struct file_stamp stamp;
    bool is_stream;
    u64 bytes;
    struct elf_file *file;
    struct kallsyms *list;
};

struct symbol_cache {
    struct search_index *search_index;

    pthread_mutex_t lock;   /* guards the rest */
    VEC(struct entry) idle; /* in the order in which they were returned */
    u64 bytes;
};

struct symbol_cache *symbol_cache_create(void)
{
    struct symbol_cache *cache = NEW(struct symbol_cache);
    cache->search_index = search_index_create();
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

static void discard(struct entry entry)
{
    elf_file_close(entry.file);
    kallsyms_destroy(entry.list);
    free(entry.path);
}

void symbol_cache_destroy(struct symbol_cache *cache)
{
    if (!cache)
        return;
    vec_foreach (entry, &cache->idle)
        discard(*entry);
    vec_deinit(&cache->idle);
    search_index_destroy(cache->search_index);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

struct search_index *cache_search_index(const struct symbol_cache *cache)
{
    return cache->search_index;
}

static struct entry remove_entry(struct symbol_cache *cache, size_t index)
{
    struct entry *slot = &cache->idle.items[index], entry = *slot;
    memmove(slot, slot + 1, (--cache->idle.count - index) * sizeof *slot);
    cache->bytes -= entry.bytes;
    return entry;
}

void symbol_cache_clear(struct symbol_cache *cache)
{
    for (size_t i = cache ? cache->idle.count : 0; i > 0; i--) {
        if (!cache->idle.items[i - 1].is_stream)
            discard(remove_entry(cache, i - 1));
    }
}

/*
 * Removes the entry for a path and returns it, with `path` set to NULL. The result is all zero if
 * there is no entry, or if the file has changed.
 */
static struct entry borrow(struct symbol_cache *cache, const char *path, bool is_list)
{
    struct entry found = {0};
    if (!cache)
        return found;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->idle.count; i > 0 && !found.path; i--) {
        const struct entry *entry = &cache->idle.items[i - 1];
        if ((entry->list != NULL) == is_list && text_equal(entry->path, path))
            found = remove_entry(cache, i - 1);
    }
    pthread_mutex_unlock(&cache->lock);

    if (found.path && !found.is_stream) {
        struct file_stamp now = file_stamp_at(path);
        if (!file_stamp_equal(&found.stamp, &now)) {
            discard(found);
            return (struct entry){0};
        }
    }
    free(found.path);
    found.path = NULL;
    return found;
}

static bool is_overfull(const struct symbol_cache *cache)
{
    return cache->idle.count > ENTRY_LIMIT || cache->bytes > BYTE_LIMIT;
}

/* No entry counts for more than half the limit, since large files are the most worth keeping. */
static void give_back(struct symbol_cache *cache, struct entry entry, u64 opened)
{
    if (!cache || !(entry.is_stream || file_stamp_vouches_from(&entry.stamp, opened))) {
        discard(entry);
        return;
    }
    entry.bytes = MIN(entry.bytes, BYTE_LIMIT / 2);
    pthread_mutex_lock(&cache->lock);
    vec_push(&cache->idle, entry);
    cache->bytes += entry.bytes;
    for (size_t i = 0; i < cache->idle.count && is_overfull(cache);) {
        if (cache->idle.items[i].is_stream)
            i++;
        else
            discard(remove_entry(cache, i));
    }
    pthread_mutex_unlock(&cache->lock);
}

struct elf_file *cache_borrow_elf(struct symbol_cache *cache, const char *path, enum cause *why_not)
{
    struct elf_file *file = borrow(cache, path, false).file;
    *why_not = CAUSE_NONE;
    if (file) {
        file->watch = file->image.bytes ? NULL : file_watch_begin(path, &file->status);
        return file;
    }
    file = elf_file_open(path, why_not);
    if (file)
        file->is_from_cache = cache != NULL;
    return file;
}

void cache_return_elf(struct symbol_cache *cache, struct elf_file *file)
{
    if (!file || !file->is_from_cache) {
        elf_file_close(file);
        return;
    }
    /* A change to the file while it is idle does no harm, because borrow() notices it. */
    file_watch_end(file->watch);
    file->watch = NULL;
    struct entry entry = {
        .path = mem_strdup(file->path),
        .stamp = file_stamp_of(&file->status),
        .bytes = file->bytes.size,
        .file = file,
    };
    for (size_t i = 0; i < MEMO_KINDS; i++)
        entry.bytes += file->memos[i].bytes;
    give_back(cache, entry, file->opened);
}

struct kallsyms *cache_borrow_kallsyms(struct symbol_cache *cache, const char *path)
{
    return borrow(cache, path, true).list;
}

void cache_return_kallsyms(struct symbol_cache *cache, const char *path, struct kallsyms *list)
{
    u64 bytes = list->text.size + list->core.symbols.count * sizeof(struct symbol);
    struct entry entry = {
        .path = mem_strdup(path),
        .stamp = file_stamp_of(&list->status),
        .is_stream = !S_ISREG(list->status.st_mode),
        .bytes = bytes,
        .list = list,
    };
    give_back(cache, entry, list->opened);
}
