#include "profile/input.h"

void input_deinit(struct input *input)
{
    table_deinit(&input->labels);
    vec_deinit(&input->events);
    vec_deinit(&input->corruption);
    vec_deinit(&input->trace.gaps);
    vec_deinit(&input->reports);
    vec_deinit(&input->sampling);
    arena_deinit(&input->arena);
}

const char *input_keep(struct input *input, const char *text)
{
    return text ? arena_strdup(&input->arena, text) : NULL;
}
