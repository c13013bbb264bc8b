#include "load/code/kept_code.h"

#include "base/io/file_watch.h"
#include "load/code/narrow_locations.h"
#include "symbolize/code.h"

/* The first object that had this file for one of the profile's objects. */
struct kept_object {
    struct kept_object_key {
        u64 profile_object;
        u64 file; /* a hash of what tells it from other files; 0 if there is none */
    } key;
    struct object *object;
    u32 input;
};

static void drop_all(struct kept_code *self)
{
    vec_foreach (symbolizer, &self->symbolizers)
        symbolizer_destroy(*symbolizer);
    vec_deinit(&self->symbolizers);
    table_deinit(&self->origins);
    table_deinit(&self->objects);
    arena_deinit(&self->arena);
    *self = (struct kept_code){.names = self->names};
}

static struct code_origin_key key_of(const struct profile *profile, u32 id)
{
    const struct location *location = profile_location(profile, id);
    return (struct code_origin_key){.offset = location->offset,
                                    .object = location->object,
                                    .function = profile_real_function(profile, id)};
}

static u64 hash_of_file(const struct elf_file *file)
{
    if (!file)
        return 0;
    if (file->build_id.size)
        return XXH3_64bits(file->build_id.bytes, file->build_id.size);
    u64 identity[] = {file->status.st_dev, file->status.st_ino, file->bytes.size};
    return XXH3_64bits(identity, sizeof identity);
}

/* Replaces the origin's object by that of an earlier recording, if that has the same code. */
static void prefer_earlier_object(struct kept_code *self, struct code_origin *origin)
{
    if (origin->object->kind == OBJECT_JIT)
        return;
    struct kept_object *kept =
        table_entry(&self->objects,
                    &(struct kept_object_key){.profile_object = origin->key.object,
                                              .file = hash_of_file(origin->object->files.code)});
    if (!kept->object) {
        kept->object = origin->object;
        kept->input = origin->input;
        self->needs_symbolizer = true;
    }
    origin->object = kept->object;
    origin->input = kept->input;
}

static bool is_same_code(const struct code_origin *a, const struct code_origin *b)
{
    if (a->object->kind != OBJECT_JIT || b->object->kind != OBJECT_JIT)
        return a->object == b->object;
    if (!a->jit_load || !b->jit_load)
        return a->jit_load == b->jit_load;
    struct span x = object_code_at(a->object, a->key.offset, a->jit_load).bytes;
    struct span y = object_code_at(b->object, b->key.offset, b->jit_load).bytes;
    return x.size == y.size && (x.bytes == y.bytes || memcmp(x.bytes, y.bytes, x.size) == 0);
}

static void add_origin(struct kept_code *self, const struct code_origin *origin)
{
    struct code_origin *known = table_entry(&self->origins, &origin->key);
    if (known->object) {
        known->is_ambiguous |= !is_same_code(known, origin);
    } else {
        *known = *origin;
        self->needs_symbolizer |= origin->input + 1 == self->input_count;
    }
}

void kept_code_add(struct kept_code *self, const struct profile *profile,
                   const struct raw_frames *raw_frames, u32 *locations)
{
    if (!self)
        return;
    if (!self->is_adding && profile->inputs.count <= self->input_count)
        drop_all(self);
    self->is_adding = true;
    self->input_count = profile->inputs.count;

    for (u32 i = 0; i < raw_frames->table.count; i++) {
        if (locations[i] == NO_ID || profile_location(profile, locations[i])->object == NO_ID)
            continue;
        const struct raw_frame_key *raw_frame = raw_frame_key(raw_frames, i);
        struct code_origin origin = {.key = key_of(profile, locations[i]),
                                     .object = raw_frame->object,
                                     .jit_load = raw_frame->jit_load,
                                     .input = profile->inputs.count - 1};
        prefer_earlier_object(self, &origin);
        add_origin(self, &origin);
        origin.key.function = NO_ID; /* a transform may hide or rename the function */
        add_origin(self, &origin);
    }
    if (self->names)
        narrow_locations(profile, self->names, locations, raw_frames->table.count);
}

static void keep_text(struct kept_code *self, const char **text)
{
    *text = *text ? arena_strdup(&self->arena, *text) : NULL;
}

void kept_code_take_symbolizer(struct kept_code *self, struct symbolizer *symbolizer)
{
    bool is_needed = self && self->needs_symbolizer;
    if (self)
        self->is_adding = self->needs_symbolizer = false;
    if (!is_needed) {
        symbolizer_destroy(symbolizer);
        return;
    }
    struct symbol_env *env = &symbolizer->env;
    env->options = arena_copy(&self->arena, env->options, sizeof *env->options);
    keep_text(self, &symbolizer->origin.hostname);
    keep_text(self, &symbolizer->origin.os_release);
    keep_text(self, &symbolizer->origin.arch);
    keep_text(self, &symbolizer->origin.directory);
    vec_push(&self->symbolizers, symbolizer);
}

const struct code_origin *kept_code_find(const struct kept_code *self,
                                         const struct profile *profile, u32 location)
{
    if (profile_location(profile, location)->object == NO_ID)
        return NULL;
    struct code_origin_key key = key_of(profile, location);
    u32 id = table_find(&self->origins, &key);
    key.function = NO_ID;
    id = id == NO_ID ? table_find(&self->origins, &key) : id;
    return id == NO_ID ? NULL : &self->origins.items[id];
}

struct error *kept_code_close(struct kept_code *self)
{
    drop_all(self);
    struct interner paths = {0};
    file_watch_take_changes(&paths);
    struct error *error = paths.entries.count
                              ? error_create(ERROR_INPUT, interned(&paths, 0),
                                             "the file changed while it was being read; try again "
                                             "when nothing is writing to it")
                              : NULL;
    interner_deinit(&paths);
    return error;
}
