#include "parser/perf_script/sample_line.h"

#include "parser/perf_script/frame_line.h"

/* The least widths of perf's columns, each with the blank that separates it from the one before. */
#define ID_WIDTH 6
#define PERIOD_WIDTH 11
#define TIME_WIDTH 14
#define ADDRESS_WIDTH (ADDRESS_DIGITS + 1)

#define LEADING_WORD_LIMIT 24
#define NANOSECOND_DIGITS 9
#define MISC_LETTERS "KUHGgMESp"
#define EVENT_MODIFIERS "ukhpPGHSDIWebRX"

/* The words before the time, or before the event if there is no time. */
struct leading_words {
    struct word items[LEADING_WORD_LIMIT];
    size_t count;
    bool is_unaligned; /* a column is too narrow, so the line is not as perf printed it */
};

static bool parse_time(struct slice word, u64 *time)
{
    const char *point = slice_ends(word, ":") ? memchr(word.start, '.', slice_size(word)) : NULL;
    if (!point)
        return false;
    struct slice decimals = {point + 1, word.end - 1};
    u64 seconds, fraction;
    if (slice_size(decimals) > NANOSECOND_DIGITS || !slice_to_decimal(decimals, &fraction) ||
        !slice_to_decimal((struct slice){word.start, point}, &seconds))
        return false;
    *time = add_saturating(multiply_saturating(seconds, NS_PER_SECOND),
                           fraction * power_of_ten(NANOSECOND_DIGITS - slice_size(decimals)));
    return true;
}

static bool parse_id(struct slice text, i32 *id)
{
    bool is_negative = slice_starts(text, "-");
    u64 value;
    text.start += is_negative;
    if (!slice_to_decimal(text, &value) || value > UINT32_MAX || (is_negative && value != 1))
        return false;
    *id = is_negative || value > INT32_MAX ? -1 : (i32)value;
    return true;
}

static bool parse_id_pair(struct slice word, i32 *pid, i32 *tid)
{
    const char *slash = memchr(word.start, '/', slice_size(word));
    return slash && parse_id((struct slice){word.start, slash}, pid) &&
           parse_id((struct slice){slash + 1, word.end}, tid);
}

static bool parse_cpu(struct slice word, i32 *cpu)
{
    return slice_size(word) >= strlen("[000]") && *word.start == '[' && word.end[-1] == ']' &&
           parse_id((struct slice){word.start + 1, word.end - 1}, cpu);
}

/* Whether the word is an id, a CPU or a period, and not the end of a thread's name. */
static bool is_numeric_field(struct word word)
{
    i32 pid, tid;
    u64 number;
    return parse_id_pair(word.text, &pid, &tid) || parse_cpu(word.text, &tid) ||
           (word.width >= ID_WIDTH &&
            (slice_to_decimal(word.text, &number) || parse_id(word.text, &tid)));
}

/* -F +tod prints the day and then the time of day. */
static bool is_day(struct slice word)
{
    return slice_size(word) == strlen("2000-01-01") && word.start[strlen("2000")] == '-' &&
           slice_is_made_of(word, "0123456789-");
}

static bool is_address_column(struct word word, size_t least_width)
{
    u64 address;
    return word.width >= least_width && slice_to_address(word.text, &address);
}

/* "sched:sched_switch" is one, and "cycles:u" is not. */
static bool is_tracepoint(struct slice event)
{
    const char *colon = memchr(event.start, ':', slice_size(event));
    return colon && colon + 1 < event.end &&
           !slice_is_made_of((struct slice){colon + 1, event.end}, EVENT_MODIFIERS ":");
}

static void set_event(struct sample_line *sample, struct slice word)
{
    sample->fields |= FIELD_EVENT;
    sample->event = (struct slice){word.start, word.end - 1};
    sample->rest.start = word.end;
}

static void read_period_and_event(struct sample_line *sample, struct leading_words *words)
{
    struct slice rest = sample->rest;
    struct word word = take_word(&rest);
    u64 period;
    if (word.width < ADDRESS_WIDTH && slice_to_decimal(word.text, &period) &&
        (word.width >= PERIOD_WIDTH || slice_ends(first_word(rest).text, ":"))) {
        sample->fields |= FIELD_PERIOD;
        sample->period = period;
        sample->rest = rest;
        words->is_unaligned |= word.width < PERIOD_WIDTH;
        word = take_word(&rest);
    }
    if (slice_equal(word.text, "raw")) /* perf's name for an event that has none is "raw 0x3c" */
        word.text.end = take_word(&rest).text.end;
    if (slice_ends(word.text, ":"))
        set_event(sample, word.text);
}

/* With no number before it, an event must be told from a word of a name such as "tmux: server". */
static void find_event_after_name(struct sample_line *sample, struct leading_words *words)
{
    for (size_t i = 1; i < words->count; i++) {
        struct slice word = words->items[i].text;
        if (slice_ends(word, ":") &&
            (i + 1 == words->count || is_tracepoint((struct slice){word.start, word.end - 1}))) {
            set_event(sample, word);
            words->count = i;
        }
    }
}

static bool fits_comm(const struct leading_words *words, size_t count)
{
    return words->items[count - 1].text.end - words->items->text.start <= COMM_SIZE_LIMIT;
}

/* With neither a time nor an event, the text of a tracepoint comes right after the numbers. */
static void find_text_after_numbers(struct sample_line *sample, struct leading_words *words)
{
    size_t end = 0;
    for (size_t i = 1; i < words->count && (!end || fits_comm(words, i)); i++) {
        if (is_numeric_field(words->items[i]))
            end = i + 1;
    }
    if (!end || fits_comm(words, words->count))
        return;
    while (end < words->count &&
           (is_numeric_field(words->items[end]) ||
            slice_is_made_of(words->items[end].text, MISC_LETTERS) ||
            is_day(words->items[end].text) || is_day(words->items[end - 1].text)))
        end++;
    words->count = end;
    sample->rest.start = words->items[end - 1].text.end;
}

/* The padding after a PID/TID of one digit makes the next column, a period, as wide as an address.
 */
static bool is_address_after(struct word word, struct slice before)
{
    bool is_padded = slice_size(before) > 2 && before.end[-2] == '/';
    return is_address_column(word, ADDRESS_WIDTH + is_padded);
}

/* Whether a word that ends in a colon is a part of the name, since an id or a time comes later. */
static bool is_in_comm(const struct leading_words *words, struct slice word, struct slice rest)
{
    const char *start = words->count ? words->items->text.start : word.start;
    if (word.end - start > COMM_SIZE_LIMIT)
        return false;
    for (size_t i = 0; i < LEADING_WORD_LIMIT / 2; i++) {
        bool follows_name = rest.start - start <= COMM_SIZE_LIMIT;
        struct word next = take_word(&rest);
        u64 time;
        i32 pid, tid;
        if (next.width >= TIME_WIDTH && parse_time(next.text, &time))
            return true;
        if (follows_name && next.width >= ID_WIDTH &&
            (parse_id_pair(next.text, &pid, &tid) ||
             (next.width < PERIOD_WIDTH && parse_id(next.text, &tid))))
            return true;
    }
    return false;
}

/* Reads up to the event, and leaves the words that come before the time. */
static void read_forwards(struct sample_line *sample, struct leading_words *words)
{
    while (words->count < LEADING_WORD_LIMIT) {
        struct slice rest = sample->rest;
        struct word word = take_word(&rest);
        word.width += !words->count; /* the first column has no blank before it */
        if (!slice_size(word.text) ||
            (words->count && is_address_after(word, words->items[words->count - 1].text)))
            break;
        sample->rest = rest;
        if (word.text.end[-1] == ':' && !is_in_comm(words, word.text, rest)) {
            if (parse_time(word.text, &sample->time)) {
                sample->fields |= FIELD_TIME;
                words->is_unaligned = word.width < TIME_WIDTH;
                read_period_and_event(sample, words);
                return;
            }
            if (words->count && is_numeric_field(words->items[words->count - 1])) {
                set_event(sample, word.text);
                return;
            }
        }
        words->items[words->count++] = word;
    }
    find_text_after_numbers(sample, words);
    find_event_after_name(sample, words);
}

/* The last word but `back`, or an empty one. */
static struct word word_from_end(const struct leading_words *words, size_t back)
{
    static const char nothing[] = "";
    return back < words->count ? words->items[words->count - 1 - back]
                               : (struct word){{nothing, nothing}, 0};
}

static void take_period(struct sample_line *sample, struct leading_words *words)
{
    struct word last = word_from_end(words, 0);
    u64 period;
    if (words->count > 1 && last.width >= PERIOD_WIDTH && slice_to_decimal(last.text, &period)) {
        sample->fields |= FIELD_PERIOD;
        sample->period = period;
        words->count--;
    }
}

/* -F +tod and -F +misc */
static void drop_date_and_mode(struct leading_words *words)
{
    if (is_day(word_from_end(words, 1).text) && slice_find(word_from_end(words, 0).text, ":"))
        words->count -= 2;
    struct slice mode = word_from_end(words, 0).text;
    if (slice_size(mode) && *mode.start > '9' && slice_is_made_of(mode, MISC_LETTERS) &&
        is_numeric_field(word_from_end(words, 1)))
        words->count--;
}

static void take_ids(struct sample_line *sample, struct leading_words *words)
{
    i32 pid = -1, tid, cpu;
    if (parse_cpu(word_from_end(words, 0).text, &cpu)) {
        sample->cpu = cpu;
        words->count--;
    }
    if (!words->count)
        return;
    struct word last = word_from_end(words, 0);
    bool could_end_name = last.width < ID_WIDTH && !words->is_unaligned && words->count > 1 &&
                          last.text.start[-1] == ' ' && fits_comm(words, words->count);
    bool is_pair = parse_id_pair(last.text, &pid, &tid);
    if (!could_end_name && (is_pair || parse_id(last.text, &tid))) {
        sample->fields |= FIELD_TID;
        sample->pid = is_pair ? pid : -1;
        sample->tid = tid;
        words->count--;
    }
}

static bool is_sampled_frame(struct slice text, bool may_be_other_text)
{
    struct frame_line frame;
    if (!frame_line_parse(&frame, text, false))
        return false;
    bool is_number = slice_is_made_of(frame.symbol, "0123456789. \t");
    bool is_phrase = memchr(frame.symbol.start, ' ', slice_size(frame.symbol)) != NULL;
    return frame.has_object_field ||
           (frame.has_symbol_field && !is_number && !(may_be_other_text && is_phrase));
}

/*
 * The sampled address is the last one that has a symbol, since -F +addr prints a data address in
 * the same way before it. The text of a tracepoint can hold numbers that look like addresses too.
 */
static void find_frame(struct sample_line *sample)
{
    struct slice rest = sample->rest;
    if (slice_size(rest) <= 1) /* as in most samples that have a call graph */
        return;
    const char *starts[4]; /* of the last few addresses, since later fields can look like one */
    size_t count = 0;
    while (rest.start < rest.end) {
        struct word word = take_word(&rest);
        if (count && slice_equal(word.text, "=>")) /* the target of a traced branch follows */
            rest = (struct slice){word.text.start, word.text.start};
        else if (is_address_column(word, ADDRESS_WIDTH))
            starts[count++ % ARRAY_SIZE(starts)] = word.text.start;
    }
    for (size_t i = 0; i < MIN(count, ARRAY_SIZE(starts)); i++) {
        struct slice text = {starts[(count - 1 - i) % ARRAY_SIZE(starts)], rest.end};
        if (is_sampled_frame(text, is_tracepoint(sample->event))) {
            sample->frame = text;
            return;
        }
    }
    /* Where the columns have been lost, only an object shows that there is a frame. */
    struct frame_line frame;
    if ((sample->fields & (FIELD_TIME | FIELD_EVENT)) &&
        frame_line_parse(&frame, sample->rest, false) && frame.has_object_field)
        sample->frame = sample->rest;
}

void sample_line_parse(struct sample_line *sample, struct slice line)
{
    struct slice none = {line.start, line.start};
    *sample = (struct sample_line){.comm = none,
                                   .event = none,
                                   .pid = -1,
                                   .tid = -1,
                                   .cpu = -1,
                                   .period = 1,
                                   .rest = line,
                                   .frame = none};
    struct leading_words words = {0};
    read_forwards(sample, &words);
    if (!(sample->fields & FIELD_TIME))
        take_period(sample, &words);
    drop_date_and_mode(&words);
    take_ids(sample, &words);
    if (words.count)
        sample->comm = (struct slice){words.items->text.start, word_from_end(&words, 0).text.end};
    find_frame(sample);
}
