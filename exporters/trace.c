#include "exporters/trace.h"

#include "base/text.h"

/* Deeper calls are indented no further, and only their number shows how deep they are. */
#define INDENT_LIMIT ((size_t)60)

static void write_hex(struct out *out, u64 value)
{
    for (int digit = value ? (63 - __builtin_clzll(value)) / 4 : 0; digit >= 0; digit--)
        out_char(out, "0123456789abcdef"[value >> 4 * digit & 0xf]);
}

static bool end_line(struct out *out)
{
    out_char(out, '\n');
    return !out->failure;
}

static bool print_packet(void *out, u64 offset, const char *text)
{
    out_printf(out, "%08" PRIx64 " %s", offset, text);
    return end_line(out);
}

static bool print_instruction(void *out, const struct trace_line *line)
{
    write_hex(out, line->runtime_addr);
    out_text(out, line->tid < 0 ? "\t-" : "\t");
    out_decimal(out, line->tid < 0 ? -(i64)line->tid : line->tid);
    out_char(out, '\t');
    text_escape(out, line->function, NULL);
    out_char(out, '\t');
    out_text(out, line->instruction);
    return end_line(out);
}

static bool print_call(void *out, const struct trace_line *line)
{
    out_printf(out, "%" PRIu64 ".%09" PRIu64 "\t%" PRId32 "\t%zu\t", line->time / NS_PER_SECOND,
               line->time % NS_PER_SECOND, line->tid, line->depth);
    out_repeat(out, ' ', 2 * MIN(line->depth, INDENT_LIMIT));
    text_escape(out, line->function, NULL);
    return end_line(out);
}

struct trace_sink trace_printer(struct out *out, enum trace_view view)
{
    return (struct trace_sink){
        .context = out,
        .packet = view == VIEW_PACKETS ? print_packet : NULL,
        .instruction = view == VIEW_INSTRUCTIONS ? print_instruction : NULL,
        .call = view == VIEW_CALLS ? print_call : NULL,
    };
}
