#include "profile/load/sources.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

struct named_file {
    text_id path;
    struct weight weight; /* of the stacks through its frames, once for each frame */
};

struct reader {
    struct profile *profile;
    const path_map *map;
    u64 recorded; /* when, in nanoseconds since 1970; 0 if there is no telling */
    size_t room;
    struct out text;
};

/* The caller frees the result. */
static char *remap(const path_map *map, const char *path)
{
    vec_foreach (rule, map) {
        size_t length = strcspn(*rule, "=");
        const char *to = *rule + length + 1;
        while (length && (*rule)[length - 1] == '/')
            length--;
        if (strncmp(path, *rule, length) == 0 && (path[length] == '/' || !path[length]))
            return mem_printf("%s%s", *to ? to : ".", path + length);
    }
    return mem_strdup(path);
}

/* Into self->text. Returns NULL, or why not. */
static const char *read_text(struct reader *self, const char *path, struct stat *status)
{
    int fd = file_open_regular(path, status);
    if (fd < 0)
        return errno == ENOENT   ? "it was not found"
               : errno == EINVAL ? "it is not a regular file"
                                 : "it could not be opened";
    /* The files of /proc, which are nobody's source, claim to be empty. */
    size_t size = status->st_size;
    const char *fault = !size                      ? "it is empty"
                        : size > SOURCE_FILE_LIMIT ? "it is too large"
                        : size > self->room        ? "heavier files took all the room"
                                                   : NULL;
    if (!fault && file_read_rest(fd, out_reset(&self->text), SOURCE_FILE_LIMIT))
        fault = "it could not be read";
    close(fd);
    if (!fault && memchr(out_string(&self->text), '\0', self->text.size))
        fault = "it is not text";
    return fault;
}

static void attach(struct reader *self, text_id file)
{
    char *path = remap(self->map, profile_text(self->profile, file));
    struct stat status;
    struct source_text source = {file, NO_ID, read_text(self, path, &status), false};
    if (!source.fault) {
        source.text = profile_intern(self->profile, out_string(&self->text));
        source.is_newer = self->recorded && file_time(status.st_mtim) > self->recorded;
        self->room -= MIN(self->room, self->text.size);
    }
    vec_push(&self->profile->sources, source);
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

void attach_sources(struct profile *profile, const path_map *map, size_t limit)
{
    struct weight *weights = NEW_ARRAY(struct weight, profile->stacks.nodes.count);
    vec_foreach (row, &profile->rows)
        weight_add(&weights[row->key.stack], row->weight);
    weights_sum_subtrees(weights, &profile->stacks);

    TABLE(struct named_file) files = {0};
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++) {
        const struct location *location = profile_leaf(profile, stack);
        for (u32 i = 0; i < location->frame_count && !weight_is_zero(weights[stack]); i++) {
            const struct frame *frame = &profile->frames.items[location->frames[i]];
            if (frame->line && frame->file != EMPTY_TEXT)
                weight_add(&table_entry(&files, &frame->file)->weight, weights[stack]);
        }
    }
    vec_sort(&files, compare_files, profile);

    struct reader self = {profile, map, time_of_recording(profile->inputs.items), limit, {0}};
    vec_foreach (file, &files)
        attach(&self, file->path);
    out_deinit(&self.text);
    table_deinit(&files);
    free(weights);
}
