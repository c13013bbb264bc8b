/* How a trace was recorded and how it is to be decoded. All buffers of a trace share these. */
#pragma once

#include "parser/pt/clock.h"

struct pt_settings {
    struct pt_rates rates;
    bool
        compresses_returns; /* a return to the last call's return address is a TNT bit, not a TIP */

    /*
     * Whether the time between two timing packets is divided among all the steps between them.
     * Otherwise it goes to the last of them, which is quicker and gives the same totals.
     */
    bool times_each_step;
};
