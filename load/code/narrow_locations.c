#include "load/code/narrow_locations.h"

#include "profile/names/name_pattern.h"

enum verdict { UNTESTED, OTHER, MATCHING };

struct narrower {
    const struct profile *profile;
    const struct pattern *names;
    u8 *verdicts;           /* by function */
    struct interner shapes; /* each is all that a transform can see of a location */
    VEC(u32) first_of_shape, shape;
};

static bool function_matches(struct narrower *self, u32 function)
{
    const char *name = profile_text(self->profile, self->profile->functions.items[function].name);
    if (self->verdicts[function] == UNTESTED)
        self->verdicts[function] = pattern_matches_name(self->names, name) ? MATCHING : OTHER;
    return self->verdicts[function] == MATCHING;
}

static u32 narrow(struct narrower *self, u32 id)
{
    const struct location *location = profile_location(self->profile, id);
    if (location->object == NO_ID)
        return id;
    self->shape.count = 0;
    vec_push(&self->shape, location->cause);
    for (u32 i = 0; i < location->frame_count; i++) {
        const struct frame *frame = &self->profile->frames.items[location->frames[i]];
        if (function_matches(self, frame->function))
            return id;
        vec_push(&self->shape, frame->function);
        vec_push(&self->shape, frame->file);
    }
    u32 shape = intern_bytes(&self->shapes, self->shape.items, self->shape.count * sizeof(u32));
    if (shape == self->first_of_shape.count)
        vec_push(&self->first_of_shape, id);
    return self->first_of_shape.items[shape];
}

void narrow_locations(const struct profile *profile, const struct pattern *names, u32 *locations,
                      size_t count)
{
    struct narrower self = {
        .profile = profile, .names = names, .verdicts = NEW_ARRAY(u8, profile->functions.count)};
    for (size_t i = 0; i < count; i++)
        locations[i] = locations[i] == NO_ID ? NO_ID : narrow(&self, locations[i]);
    free(self.verdicts);
    interner_deinit(&self.shapes);
    vec_deinit(&self.first_of_shape);
    vec_deinit(&self.shape);
}
