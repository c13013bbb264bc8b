#include "symbolize/locate/search_index.h"

#include "base/containers/interner.h"
#include "base/io/directory.h"
#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/elf/elf_file.h"

#include <pthread.h>
#include <unistd.h>

#define DEPTH_LIMIT 32

struct search_index {
    pthread_mutex_t lock;
    bool is_built;
    /* Base names and build IDs. The IDs are zero-padded, because old recordings omit their size. */
    struct interner keys;
    VEC(text_list) lists; /* by key */
    struct arena paths;
};

struct search_index *search_index_create(void)
{
    struct search_index *index = NEW(struct search_index);
    pthread_mutex_init(&index->lock, NULL);
    return index;
}

void search_index_destroy(struct search_index *index)
{
    vec_foreach (list, &index->lists)
        vec_deinit(list);
    vec_deinit(&index->lists);
    interner_deinit(&index->keys);
    arena_deinit(&index->paths);
    pthread_mutex_destroy(&index->lock);
    free(index);
}

/* Opening a compressed file decompresses all of it, and only kernel modules are worth that. */
static bool is_worth_opening(const char *path)
{
    static const char *const packed[] = {".gz", ".tgz", ".xz", ".zst"};
    for (size_t i = 0; i < ARRAY_SIZE(packed); i++) {
        if (text_ends(path, packed[i]))
            return strstr(path_base(path), ".ko.");
    }
    return !text_ends(path, ".o");
}

static text_list *list_for(struct search_index *index, const void *key, size_t size)
{
    u32 id = intern_bytes(&index->keys, key, size);
    if (id == index->lists.count)
        vec_push(&index->lists, {0});
    return &index->lists.items[id];
}

static void add_file(struct search_index *index, const char *path)
{
    enum cause unused;
    struct elf_file *file = is_worth_opening(path) ? elf_file_open(path, &unused) : NULL;
    if (!file)
        return;
    path = arena_strdup(&index->paths, path);
    text_list *same_name = list_for(index, path_base(path), strlen(path_base(path)));
    vec_push(same_name, path);
    text_list *same_build = list_for(index, file->build_id.bytes, BUILD_ID_MAX);
    vec_push(same_build, path);
    elf_file_close(file);
}

/* Links to files are followed, and links to directories are not. */
static void add_directory(struct search_index *index, const char *path, int depth)
{
    struct directory directory = {0};
    if (depth < DEPTH_LIMIT)
        directory_list(&directory, path);
    vec_foreach (inner, &directory.paths) {
        struct stat status;
        if (lstat(*inner, &status) == 0 && S_ISDIR(status.st_mode))
            add_directory(index, *inner, depth + 1);
        else
            add_file(index, *inner);
    }
    directory_deinit(&directory);
}

static const char *find(struct search_index *index, const struct symbol_options *options,
                        const void *key, size_t size, size_t nth)
{
    pthread_mutex_lock(&index->lock);
    for (size_t i = 0; !index->is_built && i < options->search.count; i++) {
        add_file(index, options->search.items[i]); /* --binary names a file */
        add_directory(index, options->search.items[i], 0);
    }
    index->is_built = true;
    const text_list *list = list_for(index, key, size);
    const char *path = nth < list->count ? list->items[nth] : NULL;
    pthread_mutex_unlock(&index->lock);
    return path;
}

const char *search_index_find(struct search_index *index, const struct symbol_options *options,
                              const struct build_id *id, size_t nth)
{
    return find(index, options, id->bytes, BUILD_ID_MAX, nth);
}

const char *search_index_find_name(struct search_index *index, const struct symbol_options *options,
                                   const char *name, size_t nth)
{
    return find(index, options, name, strlen(name), nth);
}
