/* Prints a trace as it is decoded, with a line for each packet, instruction or call. */
#pragma once

#include "base/io/out.h"
#include "profile/trace_sink.h"

enum trace_view { VIEW_CALLS, VIEW_INSTRUCTIONS, VIEW_PACKETS };

/* Returns a sink that writes to `out`. It stops the decoding once a write has failed. */
struct trace_sink trace_printer(struct out *out, enum trace_view view);
