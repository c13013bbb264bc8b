#include "symbolize/kernel/module_name.h"

#include "base/io/file.h"
#include "base/memory.h"

char *module_short_name(const char *path)
{
    const char *base = path_base(path), *extension = strstr(base, ".ko");
    if (!extension)
        return mem_strdup(path);
    char *name = mem_printf("[%.*s]", (int)(extension - base), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}
