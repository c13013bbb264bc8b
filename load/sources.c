#include "load/sources.h"

#include "base/io/file.h"
#include "profile/row_reader.h"

#include <errno.h>
#include <unistd.h>

#define LINES_AROUND 3 /* as many as the report shows */

struct named_file {
    text_id path;
    struct weight weight; /* of the stacks through its frames, once for each frame */
    TABLE(u32) lines;
    bool is_whole; /* every line is wanted */
};

struct reader {
    struct profile *profile;
    const path_map *map;
    u64 recorded; /* when, in nanoseconds since 1970; 0 if there is no telling */
    size_t room;
    struct out text, excerpt;
};

/* Reads the file into self->text. Returns NULL, or why it could not. */
static const char *read_text(struct reader *self, const char *path, struct stat *status)
{
    int fd = file_open_regular(path, status);
    if (fd < 0)
        return errno == EINVAL ? "it is not a regular file" : "it could not be opened";
    /* Files in /proc, which are never source code, report a size of 0. */
    size_t size = status->st_size;
    const char *fault = !size                      ? "it is empty"
                        : size > SOURCE_FILE_LIMIT ? "it is too large"
                        : !self->room              ? "hotter files used up the size limit"
                                                   : NULL;
    if (!fault && file_read_rest(fd, out_reset(&self->text), SOURCE_FILE_LIMIT))
        fault = "it could not be read";
    close(fd);
    if (!fault && memchr(out_string(&self->text), '\0', self->text.size))
        fault = "it is not text";
    return fault;
}

static bool is_near(const struct named_file *file, u32 line)
{
    for (u32 other = line - MIN(line, LINES_AROUND); other <= line + LINES_AROUND; other++) {
        if (table_find(&file->lines, &other) != NO_ID)
            return true;
    }
    return false;
}

/* Copies the lines near sampled ones from self->text to self->excerpt. */
static void make_excerpt(struct reader *self, const struct named_file *file)
{
    out_reset(&self->excerpt);
    u32 line = 1;
    for (const char *at = out_string(&self->text); *at; line++) {
        size_t length = strcspn(at, "\n");
        out_bytes(&self->excerpt, at, file->is_whole || is_near(file, line) ? length : 0);
        out_char(&self->excerpt, '\n');
        at += length + (at[length] != '\0');
    }
}

/* It is not known which of several merged inputs named a file, so each of them must allow it. */
static char *find_path(const struct reader *self, text_id file, const char **reason)
{
    const struct profile *profile = self->profile;
    const char *name = profile_text(profile, file);
    char *path = source_path_find(name, profile->inputs.items, self->map, reason);
    for (size_t i = 1; path && i < profile_own_input_count(profile); i++) {
        if (!profile->inputs.items[i].format->is_recording) {
            free(path);
            path = source_path_find(name, &profile->inputs.items[i], self->map, reason);
        }
    }
    return path;
}

static void attach(struct reader *self, const struct named_file *file)
{
    struct profile *profile = self->profile;
    struct source_text source = {.file = file->path, .text = NO_ID};
    struct stat status;
    char *path = find_path(self, file->path, &source.fault);
    if (path && !(source.fault = read_text(self, path, &status))) {
        make_excerpt(self, file);
        source.text = profile_intern(profile, out_string(&self->excerpt));
        source.is_newer = self->recorded && file_time(status.st_mtim) > self->recorded;
        self->room -= MIN(self->room, self->excerpt.size);
    }
    vec_push(&profile->sources, source);
    free(path);
}

static u64 time_of_recording(const struct input *input)
{
    struct stat status;
    if (input->started)
        return input->started;
    return stat(input->name, &status) == 0 ? file_time(status.st_mtim) : 0;
}

static int compare_files(const void *a, const void *b, void *profile)
{
    const struct named_file *x = a, *y = b;
    int order = COMPARE(y->weight.period, x->weight.period);
    return order ? order : profile_compare_texts(profile, x->path, y->path);
}

static void attach_each(struct profile *profile, const path_map *map, size_t limit,
                        const struct named_file *files, size_t count)
{
    struct reader self = {.profile = profile,
                          .map = map,
                          .recorded = time_of_recording(profile->inputs.items),
                          .room = limit};
    for (size_t i = 0; i < count; i++)
        attach(&self, &files[i]);
    out_deinit(&self.excerpt);
    out_deinit(&self.text);
}

void attach_whole_sources(struct profile *profile, const path_map *map, size_t limit,
                          const text_id *paths, size_t count)
{
    struct named_file *files = NEW_ARRAY(struct named_file, count);
    for (size_t i = 0; i < count; i++)
        files[i] = (struct named_file){.path = paths[i], .is_whole = true};
    attach_each(profile, map, limit, files, count);
    free(files);
}

void attach_sources(struct profile *profile, const path_map *map, size_t limit)
{
    struct weight *weights = NEW_ARRAY(struct weight, profile->stacks.nodes.count);
    profile_foreach_row (row, profile, NULL)
        weight_add(&weights[row->key.stack], row->weight);
    weights_sum_subtrees(weights, &profile->stacks);

    TABLE(struct named_file) files = {0};
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++) {
        const struct location *location = profile_leaf(profile, stack);
        for (u32 i = 0; i < location->frame_count && !weight_is_zero(weights[stack]); i++) {
            const struct frame *frame = &profile->frames.items[location->frames[i]];
            if (!frame->line || frame->file == EMPTY_TEXT)
                continue;
            struct named_file *file = table_entry(&files, &frame->file);
            weight_add(&file->weight, weights[stack]);
            table_intern(&file->lines, &frame->line);
        }
    }
    vec_sort(&files, compare_files, profile);

    attach_each(profile, map, limit, files.items, files.count);
    vec_foreach (file, &files)
        table_deinit(&file->lines);
    table_deinit(&files);
    free(weights);
}
