/* The statuses with which perfconv exits, and which error leads to which. */
#pragma once

#include "base/error.h"

#define usage_error(...) error_create(ERROR_USAGE, NULL, __VA_ARGS__)

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_CORRUPT = 3,
    STATUS_CONDITION = 4,
};

/* If several apply, the order of precedence is USAGE, FAILED, CONDITION, CORRUPT. */
static inline enum exit_status worse_status(enum exit_status a, enum exit_status b)
{
    static const int precedence[] = {[STATUS_DONE] = 0,
                                     [STATUS_CORRUPT] = 1,
                                     [STATUS_CONDITION] = 2,
                                     [STATUS_FAILED] = 3,
                                     [STATUS_USAGE] = 4};
    return precedence[b] > precedence[a] ? b : a;
}

static inline enum exit_status status_of_error(const struct error *error)
{
    return error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
