#include "symbolize/search_index.h"

#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "symbolize/elf_file.h"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#define DEPTH_LIMIT 32

struct indexed_id {
    struct build_id id; /* with a size of 0, since old recordings do not know it */
    VEC(const char *) paths;
};

struct search_index {
    pthread_mutex_t lock;
    bool made;
    TABLE(struct indexed_id) ids;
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
    vec_foreach (entry, &index->ids)
        vec_deinit(&entry->paths);
    table_deinit(&index->ids);
    arena_deinit(&index->paths);
    pthread_mutex_destroy(&index->lock);
    free(index);
}

/* Opening an archive would decompress all of it, only to find no ELF. */
static bool is_worth_opening(const char *path)
{
    static const char *const packed[] = {".gz", ".tgz", ".xz", ".zst"};
    for (size_t i = 0; i < ARRAY_SIZE(packed); i++) {
        if (text_ends(path, packed[i]))
            return strstr(path_base(path), ".ko.");
    }
    return !text_ends(path, ".o");
}

static void add_file(struct search_index *index, const char *path)
{
    enum gap unused;
    struct elf_file *file = is_worth_opening(path) ? elf_file_open(path, &unused) : NULL;
    if (file && file->build_id.size) {
        struct build_id key = file->build_id;
        key.size = 0;
        struct indexed_id *entry = table_entry(&index->ids, &key);
        vec_push(&entry->paths, arena_strdup(&index->paths, path));
    }
    elf_file_close(file);
}

/* Links to files are followed, and links to directories are not. */
static void add_directory(struct search_index *index, const char *directory, int depth)
{
    struct dirent **entries;
    int count = depth < DEPTH_LIMIT ? scandir(directory, &entries, NULL, alphasort) : -1;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = mem_printf("%s/%s", directory, name);
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
            add_file(index, path);
        else if (!text_equal(name, ".") && !text_equal(name, ".."))
            add_directory(index, path, depth + 1);
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

const char *search_index_find(struct search_index *index, const struct symbol_options *options,
                              const struct build_id *id, size_t nth)
{
    pthread_mutex_lock(&index->lock);
    for (size_t i = 0; !index->made && i < options->search.count; i++)
        add_directory(index, options->search.items[i], 0);
    index->made = true;
    pthread_mutex_unlock(&index->lock);

    struct build_id key = *id;
    key.size = 0;
    u32 found = table_find(&index->ids, &key);
    const struct indexed_id *entry = found == NO_ID ? NULL : &index->ids.items[found];
    return entry && nth < entry->paths.count ? entry->paths.items[nth] : NULL;
}
