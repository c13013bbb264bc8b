/*
 * Remembers what the lines of call graphs mean, so that each distinct line is parsed once. This is
 * where the speed comes from. A line is mostly followed by the one that followed it last time, so
 * a single comparison usually both finds the end of a line and tells what it is.
 *
 * The cache copies the lines, and takes no more once it is full. A zeroed cache is empty.
 */
#pragma once

#include "base/containers/table.h"
#include "parser/perf_script/words.h"

/* What a frame's line or a source line says. The ids are the reader's. */
struct line_meaning {
    u64 address;
    u32 frame; /* NO_ID for a source line */
    u32 file, line;
    bool is_inlined;
    bool is_typical; /* it has perf's columns or an object, which other text would not */
};

struct cached_line {
    struct line_meaning meaning;
    u32 next; /* the line that last followed this one, or NO_ID */
    u32 size;
    char text[]; /* here and not elsewhere, so that a lookup waits for memory only once */
};

struct line_cache {
    VEC(u64) storage; /* of the lines, one after another; a line's id is its index here */
    size_t line_count;
    struct hash_index index;
};

/* The pointer is valid until another line is added. */
static inline struct cached_line *line_cache_at(const struct line_cache *cache, u32 id)
{
    return (void *)&cache->storage.items[id];
}

void line_cache_deinit(struct line_cache *cache);

/* These give the line's id, or NO_ID. Only a line that was not found may be added. */
u32 line_cache_find(const struct line_cache *cache, struct slice line);
u32 line_cache_add(struct line_cache *cache, struct slice line, struct line_meaning meaning);

/* The line that `text` begins with, if it is the one that last followed `previous`; or NO_ID. */
static inline u32 line_cache_predict(const struct line_cache *cache, u32 previous,
                                     struct slice text)
{
    u32 id = previous == NO_ID ? NO_ID : line_cache_at(cache, previous)->next;
    if (id == NO_ID)
        return NO_ID;
    const struct cached_line *line = line_cache_at(cache, id);
    bool is_right = line->size < slice_size(text) &&
                    (text.start[line->size] == '\n' || text.start[line->size] == '\r') &&
                    memcmp(text.start, line->text, line->size) == 0;
    return is_right ? id : NO_ID;
}
