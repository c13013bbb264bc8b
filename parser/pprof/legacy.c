#include "parser/pprof/legacy.h"

#include "base/cursor.h"
#include "base/io/lines.h"

#include <fnmatch.h>

/* The binary format opens with five words of the profiled machine's size and byte order. */
enum { CPU_ZERO, CPU_WORDS_LEFT, CPU_IS_JAVA, CPU_PERIOD, CPU_PADDING, CPU_HEADER_WORDS };

static const char *binary_kind(struct span start, bool is_64_bit, bool swap)
{
    struct cursor cursor = cursor_over(start, swap);
    u64 words[CPU_HEADER_WORDS];
    for (size_t i = 0; i < CPU_HEADER_WORDS; i++)
        words[i] = is_64_bit ? cursor_u64(&cursor) : cursor_u32(&cursor);
    if (cursor.overrun || words[CPU_ZERO] || words[CPU_WORDS_LEFT] != 3 || words[CPU_IS_JAVA] > 1 ||
        !words[CPU_PERIOD] || words[CPU_PADDING])
        return NULL;
    return words[CPU_IS_JAVA] ? "a Java CPU profile" : "a gperftools CPU profile";
}

/* A line with a semicolon is no heading, but a folded stack whose first frame looks like one. */
static const char *kind_of_heading(const char *line)
{
    static const struct heading {
        const char *glob, *kind;
    } headings[] = {
        {"heap profile:*]*@*heap*", "a gperftools or Go heap profile"},
        {"heap profile:*] @ growth*", "a gperftools heap growth profile"},
        {"heap profile:*] @ fragmentation*", "a gperftools heap fragmentation profile"},
        {"* profile: total [0-9]*", "a Go profile"},
        {"--- heapz 1 ---", "a Java heap profile"},
        {"--- contentionz *", "a contention profile"},
        {"--- contention:*", "a Go block profile"},
        {"--- mutex:*", "a Go mutex profile"},
        {"--- threadz * ---", "a thread profile"},
        {"--- Thread * stack: ---", "a thread profile"},
    };
    for (size_t i = 0; !strchr(line, ';') && i < ARRAY_SIZE(headings); i++) {
        if (fnmatch(headings[i].glob, line, 0) == 0)
            return headings[i].kind;
    }
    return NULL;
}

const char *pprof_legacy_kind(struct span start)
{
    const char *kind = NULL;
    for (unsigned layout = 0; !kind && layout < 4; layout++)
        kind = binary_kind(start, layout & 1, layout & 2);
    if (kind)
        return kind;

    struct out copy = {0};
    out_bytes(&copy, start.bytes, start.size);
    struct lines lines = lines_of(&copy);
    const char *line = lines_next(&lines);
    while (line && (!*line || *line == '#'))
        line = lines_next(&lines);
    kind = line ? kind_of_heading(line) : NULL;
    out_deinit(&copy);
    return kind;
}
