/* The context for packing one profile of a job. It borrows everything that it points to. */
#pragma once

#include "exporters/report/pack.h"
#include "profile/analysis/timeline.h"

struct packer {
    struct pack *pack;
    struct json *json;
    struct interner *texts; /* the texts that columns refer to, in order of first use */
    const struct profile *profile;
    bool by_samples;
    size_t limit;
    const u32
        *listed_of; /* by location: its listed instruction (see listing.c) or NO_ID; or NULL */
};

/* These return indexes into the job's texts. NO_ID becomes the empty text. */

static inline u32 text_of(const struct packer *self, text_id text)
{
    return intern(self->texts, text == NO_ID ? "" : profile_text(self->profile, text));
}

static inline u32 path_of(const struct packer *self, u32 object)
{
    return text_of(self, object == NO_ID ? NO_ID : self->profile->objects.items[object].key.path);
}

static inline u32 category_of(const struct packer *self, u32 function)
{
    const struct profile *profile = self->profile;
    return text_of(self, profile->categories.count ? profile_category(profile, function) : NO_ID);
}
