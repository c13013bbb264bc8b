#include "base/io/directory.h"

#include "base/io/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>

int directory_list(struct directory *directory, const char *path)
{
    *directory = (struct directory){0};
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        file_check_descriptors(path, errno);
        return errno;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            vec_push(&directory->paths, path_join(path, name));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

void directory_deinit(struct directory *directory)
{
    vec_foreach (path, &directory->paths)
        free(*path);
    vec_deinit(&directory->paths);
}
