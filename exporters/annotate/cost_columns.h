/*
 * The columns of costs that functions, lines and instructions share: each event, the ratios, the
 * change from the baseline, and branches. They have the names that `stats` gives them.
 */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/annotate/annotation.h"

struct cost_columns {
    const struct annotation *annotation;
    const struct selection *selection; /* the first */
    size_t count;                      /* of the events and the divisor */
    text_list names;                   /* of those, for programs; no two are equal */
    text_list letters;                 /* of those, for people */
    struct arena arena;
};

/* Borrows the annotation. */
void cost_columns_init(struct cost_columns *columns, const struct annotation *annotation);
void cost_columns_deinit(struct cost_columns *columns);

void cost_columns_add(const struct cost_columns *columns, struct grid *grid);

/* Adds an item's cells. NO_ID stands for one that costs nothing. People see no zeros. */
void cost_columns_fill(const struct cost_columns *columns, struct grid *grid, u32 item);
