#include "load/source_paths.h"

#include "base/io/file.h"
#include "base/text.h"

#include <errno.h>
#include <strings.h>

static const char *const extensions[] = {
    "c",   "h",    "i",   "inc",   "def", "in",  "l",     "y",   "ll",   "yy",  "rl",  "s",
    "asm", "cc",   "cpp", "cxx",   "c++", "hh",  "hpp",   "hxx", "h++",  "tcc", "ipp", "tpp",
    "inl", "cppm", "ixx", "m",     "mm",  "cu",  "cuh",   "hip", "cl",   "f",   "for", "f77",
    "f90", "f95",  "f03", "f08",   "rs",  "go",  "zig",   "d",   "nim",  "adb", "ads", "pas",
    "ml",  "hs",   "jl",  "swift", "cs",  "fs",  "java",  "kt",  "js",   "mjs", "cjs", "ts",
    "py",  "pyx",  "lua", "rb",    "php", "erl", "scala", "ex",  "ispc", "cr",  "v",   "odin",
};

/* The headers of C++'s library have no extension. */
static bool is_named_as_source(const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    for (size_t i = 0; dot && i < ARRAY_SIZE(extensions); i++) {
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    }
    return !dot && strstr(path, "/include/");
}

/* Whether the ".." components of a relative path lead above its starting directory. */
static bool escapes_directory(const char *path)
{
    for (long depth = 0; *path; path += strcspn(path, "/")) {
        path += strspn(path, "/");
        size_t length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;
        depth += !is_dots - (is_dots && length == 2);
        if (depth < 0)
            return true;
    }
    return false;
}

/* Returns NULL if no rule matches. `is_beneath` says whether the result is within the rule's TO. */
static char *remap(const path_map *map, const char *path, bool *is_beneath)
{
    vec_foreach (rule, map) {
        size_t length = strcspn(*rule, "=");
        const char *to = *rule + length + 1;
        while (length && (*rule)[length - 1] == '/')
            length--;
        if (strncmp(path, *rule, length) == 0 && (path[length] == '/' || !path[length])) {
            *is_beneath = !escapes_directory(path + length);
            return mem_printf("%s%s", *to ? to : ".", path + length);
        }
    }
    return NULL;
}

static bool is_in_database(const struct input *input, const char *real_path)
{
    if (!input->format->has_sources || path_is_stream(input->name))
        return false;
    char *given = path_directory(input->name), *directory = realpath(given, NULL);
    char *sources = directory ? path_join(directory, "src/") : NULL;
    bool is_in = sources && text_starts(real_path, sources);
    free(sources);
    free(directory);
    free(given);
    return is_in;
}

char *source_path_find(const char *name, const struct input *input, const path_map *map,
                       const char **reason)
{
    bool is_trusted = false;
    char *mapped = remap(map, name, &is_trusted);
    char *path = realpath(mapped ? mapped : name, NULL);
    bool is_absent = !path && errno == ENOENT;
    is_trusted |= input->format->is_recording || (path && is_in_database(input, path));

    /* If a file may not be read, the report must not even reveal whether it exists. */
    const char *untrusted = input->format->has_sources ? "it is not in the database"
                                                       : "no debug information refers to it";
    *reason = !is_trusted ? untrusted
              : !is_named_as_source(mapped ? mapped : name) || (path && !is_named_as_source(path))
                  ? "its name does not look like that of a source file"
              : is_absent ? "it was not found"
              : !path     ? "it could not be opened"
                          : NULL;
    free(mapped);
    if (!*reason)
        return path;
    free(path);
    return NULL;
}
