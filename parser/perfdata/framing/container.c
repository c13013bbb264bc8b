#include "parser/perfdata/framing/container.h"

#include "base/io/directory.h"
#include "base/io/file.h"
#include "base/text.h"

#include <errno.h>

#define PART_PREFIX "data."

/* What to read of a directory: the first of these that it has. */
static const char *const main_files[] = {
    "data",
    "meta.db",
    "experiment.xml",
    "experiment.xml.gz",
    "experiment.xml.zst",
    "experiment.xml.xz",
};

struct error *container_init(struct container *container, const char *path)
{
    *container = (struct container){0};
    struct stat status;
    bool is_stdin = text_equal(path, "-");
    if (is_stdin || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        container->main_file = mem_strdup(path);
        container->directory = is_stdin ? NULL : path_directory(path);
        return NULL;
    }

    container->named_directory = true;
    container->directory = mem_strdup(path);
    for (size_t i = 0; i < ARRAY_SIZE(main_files); i++) {
        char *file = path_join(path, main_files[i]);
        int failure = stat(file, &status) == 0 ? 0 : errno;
        if (!failure) { /* a FIFO that the user did not name must not block the run */
            container->main_file = file;
            return S_ISREG(status.st_mode)
                       ? NULL
                       : error_create(ERROR_INPUT, file,
                                      "it is not a regular file; copy the directory again");
        }
        free(file);
        if (failure == EACCES) { /* opening the directory itself gives the better message */
            container->main_file = mem_strdup(path);
            return NULL;
        }
    }
    return error_create(ERROR_INPUT, path,
                        "this directory has neither the `data` file of a recording nor the "
                        "experiment.xml of an HPCToolkit database; name the input file itself");
}

void container_deinit(struct container *container)
{
    vec_foreach (part, &container->parts)
        free(*part);
    vec_deinit(&container->parts);
    free(container->main_file);
    free(container->directory);
}

long container_part_number(const char *path)
{
    const char *name = path_base(path);
    if (!text_starts(name, PART_PREFIX))
        return -1;
    const char *digits = name + strlen(PART_PREFIX);
    return text_is_digits(digits) ? strtol(digits, NULL, 10) : -1;
}

static int compare_parts(const void *a, const void *b, void *unused)
{
    (void)unused;
    long x = container_part_number(*(char *const *)a), y = container_part_number(*(char *const *)b);
    return COMPARE(x, y);
}

struct error *container_find_parts(struct container *container)
{
    struct directory directory;
    int failure = directory_list(&directory, container->directory);
    if (failure)
        return error_from_errno(container->directory, "list it", failure);
    vec_foreach (path, &directory.paths) {
        struct stat status;
        if (container_part_number(*path) >= 0 && stat(*path, &status) == 0 &&
            S_ISREG(status.st_mode))
            vec_push(&container->parts, mem_strdup(*path));
    }
    directory_deinit(&directory);
    vec_sort(&container->parts, compare_parts, NULL);
    return NULL;
}

long container_missing_part(const struct container *container)
{
    for (size_t i = 0; i < container->parts.count; i++) {
        if (container_part_number(container->parts.items[i]) != (long)i)
            return (long)i;
    }
    return container->parts.count ? -1 : 0;
}
