#include "profile/transform/frame_matcher.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/names/name_pattern.h"
#include "profile/names/source_suffix.h"

#define WAS_TRIED BIT(FILTER_COUNT)

/* The program that an object is the code of: "python3.13" for that, and for its shared library. */
static struct span program_of(const struct profile *profile, u32 object)
{
    const char *name = path_base(profile_object_path(profile, object));
    const char *extension = strstr(name, ".so");
    if (!extension)
        return (struct span){(const u8 *)name, strlen(name)};
    name += text_starts(name, "lib") ? strlen("lib") : (size_t)(extension - name);
    return (struct span){(const u8 *)name, extension - name};
}

void frame_matcher_init(struct frame_matcher *self, const struct profile *profile,
                        const struct pattern *filters)
{
    *self = (struct frame_matcher){.profile = profile, .filters = filters};
    for (u32 object = 0; object < profile->objects.count; object++) {
        struct span program = program_of(profile, object);
        const char *name = path_base(profile_object_path(profile, object));
        for (size_t i = 0; program.size && i < FILTER_COUNT; i++) {
            if (pattern_matches(&filters[i], name))
                intern_bytes(&self->programs[i], program.bytes, program.size);
        }
    }
}

void frame_matcher_deinit(struct frame_matcher *self)
{
    for (size_t i = 0; i < FILTER_COUNT; i++)
        interner_deinit(&self->programs[i]);
    for (size_t i = 0; i < TEXT_ROLE_COUNT; i++)
        vec_deinit(&self->matches[i]);
    out_deinit(&self->text);
}

static bool has_program(const struct interner *programs, const char *name, size_t size)
{
    vec_foreach (program, &programs->entries) {
        if (program->size == size && memcmp(program->bytes, name, size) == 0)
            return true;
    }
    return false;
}

/*
 * An interpreter keeps its scripts in a directory of its own name, such as /usr/lib/python3.13. A
 * filter that names the interpreter does not mean those scripts, so it is not shown that name.
 */
static const char *without_directories(struct out *out, const char *text,
                                       const struct interner *programs)
{
    out_reset(out);
    for (const char *at = text; *at;) {
        size_t size = strcspn(at, "/");
        bool is_directory = at > text && at[size];
        if (!is_directory || !has_program(programs, at, size))
            out_bytes(out, at, size);
        at += size;
        if (*at)
            out_char(out, *at++);
    }
    return out_string(out);
}

static unsigned match_text(struct frame_matcher *self, text_id id, enum text_role role)
{
    bool is_script = role == TEXT_SCRIPT_NAME || role == TEXT_SCRIPT_PATH;
    bool is_name = role == TEXT_NAME || role == TEXT_SCRIPT_NAME;
    while (self->matches[role].count <= id)
        vec_push(&self->matches[role], 0);
    u8 *matches = &self->matches[role].items[id];
    for (size_t i = 0; !(*matches & WAS_TRIED) && id != EMPTY_TEXT && i < FILTER_COUNT; i++) {
        const char *text = profile_text(self->profile, id);
        if (is_script && self->programs[i].entries.count)
            text = without_directories(&self->text, text, &self->programs[i]);
        if ((is_name ? pattern_matches_name : pattern_matches)(&self->filters[i], text))
            *matches |= BIT(i);
    }
    *matches |= WAS_TRIED;
    return *matches & ~WAS_TRIED;
}

unsigned match_frame(struct frame_matcher *self, u32 object, u32 loaded, u32 renamed)
{
    const struct profile *profile = self->profile;
    const struct frame *frames[] = {&profile->frames.items[loaded],
                                    &profile->frames.items[renamed]};
    const struct function *function = &profile->functions.items[frames[0]->function];
    const char *name = profile_text(profile, function->name);
    bool is_script =
        function->kind == CODE_JIT || text_starts(name, PYTHON_TAG) || v8_tag_size(name);
    unsigned matches =
        object == NO_ID ? 0 : match_text(self, profile->objects.items[object].key.path, TEXT_PATH);
    for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
        matches |= match_text(self, profile->functions.items[frames[i]->function].name,
                              is_script ? TEXT_SCRIPT_NAME : TEXT_NAME) |
                   match_text(self, frames[i]->file, is_script ? TEXT_SCRIPT_PATH : TEXT_PATH);
    return matches;
}
