#include "exporters/common/summary.h"

void grid_write_summary(const struct grid *grid, struct out *out, const struct selection *selection)
{
    /* The event's name and its unit both come from the input, so all of it is set as a name. */
    struct out summary = {0};
    selection_write_summary(selection, &summary);
    grid_write_name(grid, out, out_string(&summary));
    out_deinit(&summary);
}

void write_guesses_note(struct out *out, const struct profile *profile, size_t width)
{
    if (!profile->guesses_categories)
        return;
    const char *note = GUESSES_NOTE;
    int first_clause = (int)strcspn(note, ";") + 1;
    if (width && strlen(note) > width)
        out_printf(out, "\n%.*s\n%s\n", first_clause, note, note + first_clause + 1);
    else
        out_printf(out, "\n%s\n", note);
}
