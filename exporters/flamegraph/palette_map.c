#include "exporters/flamegraph/palette_map.h"

#include "base/io/lines.h"

#define SEPARATOR "->rgb("

void palette_map_deinit(struct palette_map *map)
{
    interner_deinit(&map->names);
    vec_deinit(&map->colors);
}

u32 palette_map_intern(struct palette_map *map, const char *name, u32 color)
{
    u32 id = intern(&map->names, name);
    if (id == map->colors.count)
        vec_push(&map->colors, color);
    return map->colors.items[id];
}

static bool parse_line(struct palette_map *map, char *line)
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
    palette_map_intern(map, line, color);
    return true;
}

size_t palette_map_parse(struct palette_map *map, struct out *text)
{
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        if (*line && !parse_line(map, line))
            return lines.number;
    }
    return 0;
}

void palette_map_write(const struct palette_map *map, struct out *out)
{
    for (u32 id = 0; id < map->colors.count; id++) {
        u32 color = map->colors.items[id];
        out_printf(out, "%s" SEPARATOR "%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")\n",
                   interned(&map->names, id), color >> 16, color >> 8 & 0xff, color & 0xff);
    }
}
