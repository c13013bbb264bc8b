/*
 * Corrects a comparison whose two sides were sampled at different rates. A program has four times
 * as many samples at 4,000 Hz as at 1,000 Hz.
 *
 * Periods make up for the rate, so this matters only under --weight samples, and for a recording
 * made with -F and --no-period, whose samples have no periods.
 */
#pragma once

#include "profile/selection.h"

/*
 * Changes how a selection and its baseline are weighed, if their rates call for that, and describes
 * the change in `selection->rate_note`. Fails, naming two of the rates, if no weighting makes them
 * comparable.
 *
 * A pprof profile does not always show its rate. It is then taken to be like the others, unless
 * `must_be_certain` is set.
 */
struct error *selection_reconcile_rates(struct selection *selection, bool must_be_certain);
