#include "cli/batch/name_counts.h"

#include "base/text.h"

void name_counts_deinit(struct name_counts *counts)
{
    interner_deinit(&counts->paths);
    vec_deinit(&counts->objects);
    *counts = (struct name_counts){0};
}

static struct object_names *object_at(struct name_counts *counts, const char *path)
{
    u32 id = intern(&counts->paths, path);
    if (id == counts->objects.count)
        vec_push(&counts->objects, {.functions = 0});
    return &counts->objects.items[id];
}

static void count_location(struct object_names *names, const struct profile *profile,
                           const struct location *location, bool *is_counted)
{
    bool is_unnamed = location->cause || location->is_cut;
    names->lacks_symbols |=
        location->cause && !location->is_cut && location->cause != CAUSE_NO_SYMBOL;
    for (u32 i = is_unnamed; i < location->frame_count; i++) {
        const struct frame *frame = &profile->frames.items[location->frames[i]];
        text_id name = profile->functions.items[frame->function].name;
        /* --granularity object makes functions that only repeat their object's placeholder. */
        bool is_placeholder = name == profile->objects.items[location->object].placeholder;
        names->functions += !is_counted[frame->function] && !is_placeholder;
        names->has_inlined |= (frame->flags & FRAME_INLINED) != 0;
        is_counted[frame->function] = true;
    }
}

static void count_names(struct name_counts *counts, const struct profile *profile)
{
    u32 *indexes = NEW_ARRAY(u32, profile->objects.count);
    for (u32 i = 0; i < profile->objects.count; i++) {
        struct object_names *names = object_at(counts, profile_object_path(profile, i));
        indexes[i] = names - counts->objects.items;
    }
    bool *is_counted = NEW_ARRAY(bool, profile->functions.count);
    for (u32 i = 0; i < profile_location_count(profile); i++) {
        const struct location *location = profile_location(profile, i);
        if (location->object != NO_ID)
            count_location(&counts->objects.items[indexes[location->object]], profile, location,
                           is_counted);
    }
    free(is_counted);
    free(indexes);
}

void name_counts_add(struct name_counts *counts, const struct profile *profile, bool wants_inlined)
{
    const struct input *input = profile->inputs.items;
    bool has_one_id = input->recording_id_count == 1 && !input->lacks_recording_id;
    counts->recording_id = has_one_id ? input->recording_ids[0] : 0;
    counts->is_of_recording = input->format->is_recording;
    counts->is_corrupt = input->corruption.count;
    counts->wants_inlined = wants_inlined;
    vec_foreach (event, &profile->events)
        counts->samples += event->kept.samples;
    count_names(counts, profile);
}

/* A narrower filter also lowers a count. But it never takes away an object's symbols. */
static bool has_lost_names(const struct object_names *earlier, const struct object_names *now,
                           bool is_like_for_like, bool wants_inlined)
{
    if (now->functions >= earlier->functions)
        return false;
    if (is_like_for_like)
        return now->lacks_symbols || (wants_inlined && earlier->has_inlined && !now->has_inlined);
    return now->lacks_symbols && (!earlier->lacks_symbols || !now->functions);
}

const char *name_counts_find_loss(const struct name_counts *earlier, const struct name_counts *now)
{
    bool is_like_for_like =
        earlier->samples == now->samples && (now->wants_inlined || !earlier->wants_inlined);
    /* The earlier paths come first, so that each keeps its id. */
    struct interner paths = {0};
    vec_foreach (path, &earlier->paths.entries)
        intern_bytes(&paths, path->bytes, path->size);
    const char *lost = NULL;
    for (u32 i = 0; !lost && i < now->objects.count; i++) {
        u32 index = intern(&paths, interned(&now->paths, i));
        if (index < earlier->objects.count &&
            has_lost_names(&earlier->objects.items[index], &now->objects.items[i], is_like_for_like,
                           now->wants_inlined))
            lost = interned(&now->paths, i);
    }
    interner_deinit(&paths);
    return lost;
}

u64 name_counts_total(const struct name_counts *counts)
{
    u64 total = 0;
    vec_foreach (names, &counts->objects)
        total += names->functions;
    return total;
}

/*
 * The text is a heading and then an entry for each object, each with a NUL after it. They are
 * numbers in hex with a blank after each. An entry ends in a colon and the path.
 */
void name_counts_write(const struct name_counts *counts, struct out *out)
{
    out_printf(out, "%" PRIx64 " %" PRIx64 " %d %d ", counts->recording_id, counts->samples,
               counts->wants_inlined, counts->is_corrupt);
    out_char(out, '\0');
    for (u32 i = 0; i < counts->objects.count; i++) {
        const struct object_names *names = &counts->objects.items[i];
        out_printf(out, "%" PRIx64 " %d %d :%s", names->functions, names->has_inlined,
                   names->lacks_symbols, interned(&counts->paths, i));
        out_char(out, '\0');
    }
}

static bool read_flag(char **at, bool *flag)
{
    u64 value;
    bool is_sound = text_hex_field(at, &value);
    *flag = is_sound && value;
    return is_sound;
}

bool name_counts_read(struct name_counts *counts, struct span text)
{
    char *at = (char *)text.bytes, *end = at + text.size;
    if (!text_hex_field(&at, &counts->recording_id) || !text_hex_field(&at, &counts->samples) ||
        !read_flag(&at, &counts->wants_inlined) || !read_flag(&at, &counts->is_corrupt))
        return false;
    for (at += strlen(at) + 1; at < end; at += strlen(at) + 1) {
        struct object_names names = {0};
        if (!text_hex_field(&at, &names.functions) || !read_flag(&at, &names.has_inlined) ||
            !read_flag(&at, &names.lacks_symbols) || *at != ':')
            return false;
        *object_at(counts, at + 1) = names;
    }
    return true;
}
