#include "cli/commands/palette_file.h"

#include "base/io/file.h"
#include "cli/commands/output.h"

#include <errno.h>

#define PALETTE_FILE "palette.map"
#define PALETTE_FILE_LIMIT (256 * MIB)

struct error *palette_file_check(void)
{
    return output_check_chosen_path(PALETTE_FILE, S_IFREG);
}

struct error *palette_file_read(struct palette_map *map)
{
    struct out text = {0};
    int failure = file_read_whole(PALETTE_FILE, &text, PALETTE_FILE_LIMIT);
    size_t bad_line = failure ? 0 : palette_map_parse(map, &text);
    out_deinit(&text);
    if (bad_line)
        return error_create(
            ERROR_INPUT, PALETTE_FILE,
            "line %zu is not \"NAME->rgb(R,G,B)\"; fix that line, or remove the file", bad_line);
    return failure && failure != ENOENT ? error_from_errno(PALETTE_FILE, "read it", failure) : NULL;
}

struct error *palette_file_write(const struct palette_map *map)
{
    struct output output;
    struct error *error = output_open(&output, PALETTE_FILE, false);
    if (!error)
        palette_map_write(map, output_begin(&output));
    return output_close(&output, error);
}
