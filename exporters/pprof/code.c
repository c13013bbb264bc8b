#include "exporters/pprof/code.h"

#include "profile/analysis/main_object.h"

/* A pprof Line has no file name, so a function that spans files is written once for each file. */
struct function_key {
    u32 function;
    text_id file;
    u32 first_line;
};

struct object_info {
    u64 first_offset, end_offset;
    bool has_lines;
    u64 bias; /* added to a file offset to give the address that is written */
};

struct code_writer {
    struct pprof_writer *writer;
    const struct profile *profile;
    struct object_info *objects;
    u32 main_object;
    TABLE(struct function_key) functions;
    VEC(Pprof__Line) lines;
    VEC(Pprof__Line *) line_pointers;
};

static bool has_address(const struct location *location)
{
    return location->offset || location->address;
}

static void survey_objects(struct code_writer *self)
{
    const struct profile *profile = self->profile;
    for (size_t i = 0; i < profile->objects.count; i++)
        self->objects[i] =
            (struct object_info){.bias = profile->objects.items[i].bias,
                                 .first_offset = profile->objects.items[i].first_offset,
                                 .end_offset = profile->objects.items[i].end_offset};
    for (size_t i = 0; i < profile_location_count(profile); i++) {
        const struct location *location = profile_location(profile, i);
        if (location->object == NO_ID || !self->writer->location_ids[i])
            continue;
        struct object_info *info = &self->objects[location->object];
        if (has_address(location)) {
            info->first_offset = MIN(info->first_offset, location->offset);
            info->end_offset = MAX(info->end_offset, location->offset + 1);
        }
        info->has_lines |= profile->frames.items[location->frames[0]].line != 0;
    }
}

/* Some versions of pprof disassemble a program only at the addresses that it was linked for. */
static void use_linked_addresses(struct code_writer *self, u32 object)
{
    const struct profile *profile = self->profile;
    for (size_t i = 0; i < profile_location_count(profile); i++) {
        const struct location *location = profile_location(profile, i);
        if (location->object == object && !location->cause &&
            profile->objects.items[object].is_program) {
            self->objects[object].bias = location->address - location->offset;
            return;
        }
    }
}

static u64 mapping_id(const struct code_writer *self, u32 object)
{
    if (object == NO_ID)
        return 0;
    return object == self->main_object ? 1 : object + 1 + (object < self->main_object);
}

static void write_mapping(struct code_writer *self, u32 id)
{
    const struct code_object *object = &self->profile->objects.items[id];
    const struct object_info *info = &self->objects[id];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings = &mapping;
    mapping.id = mapping_id(self, id);
    mapping.memory_start = info->bias + info->first_offset;
    mapping.memory_limit = info->bias + info->end_offset;
    mapping.file_offset = info->first_offset;
    mapping.filename = pprof_string(self->writer, profile_text(self->profile, object->key.path));
    mapping.build_id =
        pprof_string(self->writer, profile_text(self->profile, object->key.build_id));
    /*
     * Set even if names are missing, so that pprof does not read them from a file that we rejected.
     */
    mapping.has_functions = true;
    mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = info->has_lines;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mappings = 1;
    part.mappings = &mappings;
    pprof_write(self->writer, &part);
}

static void write_location(struct code_writer *self, u32 id)
{
    const struct location *from = profile_location(self->profile, id);
    self->lines.count = self->line_pointers.count = 0;
    for (size_t i = from->frame_count; i > 0; i--) {
        const struct frame *frame = &self->profile->frames.items[from->frames[i - 1]];
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id =
            1 + table_intern(&self->functions, &(struct function_key){frame->function, frame->file,
                                                                      frame->first_line});
        line.line = frame->line;
        vec_push(&self->lines, line);
    }
    vec_foreach (line, &self->lines)
        vec_push(&self->line_pointers, line);

    Pprof__Location location = PPROF__LOCATION__INIT, *locations = &location;
    location.id = self->writer->location_ids[id];
    location.mapping_id = mapping_id(self, from->object);
    if (has_address(from))
        location.address =
            from->offset + (from->object == NO_ID ? 0 : self->objects[from->object].bias);
    location.n_lines = self->line_pointers.count;
    location.lines = self->line_pointers.items;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &locations;
    pprof_write(self->writer, &part);
}

static void write_function(struct code_writer *self, u32 id)
{
    const struct profile *profile = self->profile;
    const struct function_key *key = &self->functions.items[id];
    const struct function *from = &profile->functions.items[key->function];
    const char *name = profile_text(profile, from->name);
    /* Where the two names are equal and look like C++, pprof cuts out all that is in brackets. */
    bool would_be_cut = from->name == from->linkage_name && strpbrk(name, "(<");

    Pprof__Function function = PPROF__FUNCTION__INIT, *functions = &function;
    function.id = id + 1;
    function.name = pprof_string(self->writer, name);
    function.system_name =
        would_be_cut ? 0 : pprof_string(self->writer, profile_text(profile, from->linkage_name));
    function.filename = pprof_string(self->writer, profile_text(profile, key->file));
    function.start_line = key->first_line;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = &functions;
    pprof_write(self->writer, &part);
}

void pprof_write_code(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct code_writer self = {
        .writer = writer,
        .profile = profile,
        .objects = NEW_ARRAY(struct object_info, profile->objects.count),
    };
    survey_objects(&self);
    self.main_object = profile_main_object(profile, NULL);
    if (profile->objects.count) {
        use_linked_addresses(&self, self.main_object);
        write_mapping(&self, self.main_object);
    }
    for (u32 i = 0; i < profile->objects.count; i++) {
        if (i != self.main_object)
            write_mapping(&self, i);
    }
    for (u32 i = 0; i < profile_location_count(profile); i++) {
        if (writer->location_ids[i])
            write_location(&self, i);
    }
    for (u32 i = 0; i < self.functions.count; i++)
        write_function(&self, i);

    free(self.objects);
    table_deinit(&self.functions);
    vec_deinit(&self.lines);
    vec_deinit(&self.line_pointers);
}
