/* The weight that was recorded for each event of a recording, before any filter. */
#pragma once

#include "profile/profile.h"

/* Indexed by event. It ends at the last event that has a sample. */
typedef VEC(struct weight) event_totals;
