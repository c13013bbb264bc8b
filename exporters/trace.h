/* A trace as text: a line for each packet, instruction or call, written as it is decoded. */
#pragma once

#include "base/io/out.h"
#include "profile/trace_sink.h"

enum trace_view { VIEW_CALLS, VIEW_INSTRUCTIONS, VIEW_PACKETS };

/* The sink has had enough once a write has failed. */
struct trace_sink trace_printer(struct out *out, enum trace_view view);
