#include "profile/names/source_suffix.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

#define LONGEST_EXTENSION 5

size_t v8_tag_size(const char *name)
{
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
        size_t size = strlen(tags[i]);
        if (!text_starts(name, tags[i]) || name[size] == ':') /* not a C++ scope */
            continue;
        if (name[size] && strchr("~^+*", name[size]))
            size += 1 + (name[size + 1] == '\'');
        return size;
    }
    return 0;
}

/* Reads ":LINE" or ":LINE:COLUMN" just before `end`, and returns where that began. */
static const char *read_position(const char *name, const char *end, struct source_suffix *suffix)
{
    for (int i = 0; i < 2; i++) {
        const char *digits = end;
        while (digits > name && isdigit((u8)digits[-1]))
            digits--;
        if (digits == end || digits == name || digits[-1] != ':')
            break;
        suffix->column = suffix->line;
        suffix->line = strtoull(digits, NULL, 10);
        end = digits - 1;
    }
    return end;
}

static bool has_extension(const char *start, const char *end)
{
    const char *dot = memrchr(start, '.', end - start);
    if (!dot || end - dot < 2 || end - dot > LONGEST_EXTENSION + 1)
        return false;
    while (++dot < end && isalnum((u8)*dot))
        ;
    return dot == end;
}

/* The first absolute path or file URL that follows a separator, or NULL. It may have spaces. */
static const char *find_absolute_path(const char *name)
{
    for (const char *at = name + (*name != '\0'); *at; at++) {
        bool starts_path = (at[0] == '/' && at[1] != ' ') || text_starts(at, "file://");
        if (starts_path && strchr(" :(@", at[-1]))
            return at;
    }
    return NULL;
}

/* Finds the last word before `end`. It is empty if there is no separator. */
static const char *last_word(const char *name, const char *end, const char *separators)
{
    for (const char *at = end; at > name; at--) {
        if (strchr(separators, at[-1]))
            return at;
    }
    return end;
}

/* CPython's qualified names have no colon, and its files may be "<string>" or "<frozen os>". */
static const char *find_python_path(const char *name)
{
    const char *colon = strchr(name + strlen(PYTHON_TAG), ':');
    return colon && colon[1] != ':' ? colon + 1 : NULL;
}

bool find_source_suffix(const char *name, struct source_suffix *suffix)
{
    if (!strpbrk(name, ":/"))
        return false;
    bool is_v8 = v8_tag_size(name), is_python = text_starts(name, PYTHON_TAG);
    const char *end = name + strlen(name);
    end -= end[-1] == ')' || end[-1] == '}';
    *suffix = (struct source_suffix){.end = end - name};
    const char *path_end = read_position(name, end, suffix);
    const char *path = is_python ? find_python_path(name) : find_absolute_path(name);
    if (!path && suffix->line)
        path = last_word(name, path_end, is_v8 ? " " : " :(@");
    if (!path || path > path_end || !(is_v8 || is_python || has_extension(path, path_end)))
        return false;
    suffix->path = path - name;
    suffix->path_end = path_end - name;
    return true;
}
