#include "exporters/annotate/source_lines.h"

#include "base/text.h"

#define TAB_WIDTH 8

struct indexed_file {
    text_id file;
    const struct source_text *source;
    text_list starts; /* of its lines */
};

void source_lines_init(struct source_lines *self, const struct profile *profile)
{
    *self = (struct source_lines){.profile = profile};
    vec_foreach (source, &profile->sources) {
        struct indexed_file *file = table_entry(&self->files, &source->file);
        file->source = source;
        for (const char *at = profile_text(profile, source->text); at && *at; at += *at == '\n') {
            vec_push(&file->starts, at);
            at += strcspn(at, "\n");
        }
    }
}

void source_lines_deinit(struct source_lines *self)
{
    vec_foreach (file, &self->files)
        vec_deinit(&file->starts);
    table_deinit(&self->files);
    arena_deinit(&self->arena);
}

const struct source_text *source_lines_file(const struct source_lines *self, text_id file)
{
    u32 id = table_find(&self->files, &file);
    return id == NO_ID ? NULL : self->files.items[id].source;
}

const char *source_lines_get(struct source_lines *self, text_id file, u32 line)
{
    u32 id = table_find(&self->files, &file);
    if (id == NO_ID || !line || line > self->files.items[id].starts.count)
        return NULL;
    const char *start = self->files.items[id].starts.items[line - 1];
    size_t size = strcspn(start, "\n");
    while (size && (text_is_blank(start[size - 1]) || start[size - 1] == '\r'))
        size--;

    struct out expanded = {0};
    for (size_t i = 0; i < size; i++) {
        if (start[i] == '\t')
            out_repeat(&expanded, ' ', TAB_WIDTH - expanded.size % TAB_WIDTH);
        else
            out_char(&expanded, start[i]);
    }
    const char *text = arena_strdup(&self->arena, out_string(&expanded));
    out_deinit(&expanded);
    return text;
}
