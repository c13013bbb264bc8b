#include "exporters/report/short_names.h"

#include "base/text.h"
#include "profile/names/short_name.h"

#define TABLE_COLUMNS 52 /* what fits beside the numbers in a window of an ordinary size */

static void write_form(struct json *json, const char *form, const char *name)
{
    if (text_equal(form, name))
        json_number(json, NULL, 0);
    else
        json_text(json, NULL, form);
}

void pack_short_names(const struct packer *self)
{
    const struct profile *profile = self->profile;
    size_t count = profile->functions.count;
    const char **names = NEW_ARRAY(const char *, count),
               **in_tables = NEW_ARRAY(const char *, count);
    struct arena arena = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = profile_text(profile, profile->functions.items[i].name);
    short_names(names, count, TABLE_COLUMNS, &arena, in_tables);

    json_begin_array(self->json, "shortNames");
    for (size_t i = 0; i < count; i++) {
        struct name_forms forms = short_name_forms(names[i], &arena);
        json_begin_array(self->json, NULL);
        if (forms.count > 1 || forms.list[0] != names[i] || !text_equal(in_tables[i], names[i])) {
            write_form(self->json, in_tables[i], names[i]);
            for (size_t j = 0; j < forms.count; j++)
                write_form(self->json, forms.list[j], names[i]);
        }
        json_end_array(self->json);
    }
    json_end_array(self->json);
    arena_deinit(&arena);
    free(names);
    free(in_tables);
}
