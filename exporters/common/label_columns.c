#include "exporters/common/label_columns.h"

void grid_add_label_column(struct grid *grid, const struct profile *profile, const char *key)
{
    text_id id = profile_find_label_key(profile, key);
    bool has_text = id == LABEL_COMM, has_paths = false;
    vec_foreach (context, &profile->contexts) {
        const struct label *label = context_label(context, id);
        const char *text = label ? profile_text(profile, label->text) : NULL;
        has_text |= text != NULL;
        has_paths |= text && text[0] == '/' && id != LABEL_COMM;
    }
    grid_add_column(grid, (struct column){key, .is_number = !has_text, .keeps_end = has_paths});
}

void grid_label(struct grid *grid, const struct profile *profile, const struct context *context,
                const char *key)
{
    const struct label *label = context_label(context, profile_find_label_key(profile, key));
    if (label && label->text == NO_ID) {
        out_printf(&grid->scratch, "%" PRId64, label->number);
        grid_take_scratch(grid);
    } else {
        grid_text(grid, label ? profile_text(profile, label->text) : NULL);
    }
}
