#include "parser/perf_script/perf_script.h"

#include "base/budget.h"
#include "base/io/utf16.h"
#include "parser/folded/line_stream.h"
#include "parser/perf_script/reader.h"

/*
 * The reader is tried on the text. A folded stack may have any words in it, but it ends in a count,
 * so we weigh the lines that only perf would print against those that only a count explains.
 */
static bool reads_as_script(struct slice text)
{
    struct perf_script script;
    struct perf_script_options options = {0};
    struct script_reader reader;
    script_reader_init(&reader, &script, &options);
    script_reader_feed(&reader, text, 0);
    script_reader_finish(&reader, false);
    bool is_script = reader.telling_lines > reader.lines_of_counts ||
                     (reader.has_header && !reader.lines_of_counts);
    script_reader_deinit(&reader);
    perf_script_deinit(&script);
    return is_script;
}

bool perf_script_recognises(struct span start)
{
    struct out copy = {0};
    out_bytes(&copy, start.bytes, start.size);
    utf16_decode_whole(&copy);
    const char *text = out_string(&copy);
    bool is_script = reads_as_script((struct slice){text, text + strlen(text)});
    out_deinit(&copy);
    return is_script;
}

/* The text only passes through, so the budget is charged for what is kept of it. */
static struct error *check_held_size(const struct script_reader *reader,
                                     const struct line_stream *stream)
{
    u64 held = stream->text.size + script_counter_size(&reader->counter);
    return held > 8 * BUDGET_FLOOR ? source_check_can_hold(stream->source, held) : NULL;
}

struct error *perf_script_read(struct perf_script *script, struct source *source, struct span start,
                               const struct perf_script_options *options)
{
    struct script_reader reader;
    script_reader_init(&reader, script, options);
    struct line_stream stream;
    struct error *error = line_stream_init(&stream, source, start);
    while (!error) {
        /* The reader cuts the lines itself, since it needs their blanks and can predict most. */
        script_reader_feed(&reader, (struct slice){stream.lines.rest, stream.lines.end},
                           stream.offset);
        if (!line_stream_refill(&stream))
            break;
        options->report_progress(options->context, source);
        error = check_held_size(&reader, &stream);
    }
    script_reader_finish(&reader, source->fault != NULL);
    script->size = stream.offset;
    script->cut_size = stream.text.size;
    script->digest = stream.digest;
    line_stream_deinit(&stream);
    script_reader_deinit(&reader);
    return error;
}
