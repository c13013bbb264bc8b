#include "exporters/flamegraph/color_memory.h"

#include "base/io/lines.h"

#define SEPARATOR "->rgb("

void color_memory_deinit(struct color_memory *memory)
{
    interner_deinit(&memory->names);
    vec_deinit(&memory->colors);
}

u32 color_memory_recall(struct color_memory *memory, const char *name, u32 color)
{
    u32 id = intern(&memory->names, name);
    if (id == memory->colors.count)
        vec_push(&memory->colors, color);
    return memory->colors.items[id];
}

static bool parse_line(struct color_memory *memory, char *line)
{
    char *separator = NULL;
    for (char *found = line; (found = strstr(found, SEPARATOR)); found++)
        separator = found;
    if (!separator)
        return false;
    char *at = separator + strlen(SEPARATOR);
    u32 color = 0;
    for (const char *ending = ",,)"; *ending; ending++) {
        unsigned long level = strtoul(at, &at, 10);
        if (level > UINT8_MAX || *at++ != *ending)
            return false;
        color = color << 8 | level;
    }
    *separator = '\0';
    color_memory_recall(memory, line, color);
    return true;
}

size_t color_memory_parse(struct color_memory *memory, struct out *text)
{
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        if (*line && !parse_line(memory, line))
            return lines.number;
    }
    return 0;
}

void color_memory_write(const struct color_memory *memory, struct out *out)
{
    for (u32 id = 0; id < memory->colors.count; id++) {
        u32 color = memory->colors.items[id];
        out_printf(out, "%s" SEPARATOR "%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")\n",
                   interned(&memory->names, id), color >> 16, color >> 8 & 0xff, color & 0xff);
    }
}
