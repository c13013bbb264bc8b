#include "parser/perf_script/reader.h"

#include "base/io/utf16.h"

#define NOT_UNDERSTOOD "it is neither a sample nor a frame of `perf script`"
#define STRAY_FRAME "it is a frame, but no sample comes before it"
#define CUT_SHORT "the text is truncated here, so this sample is incomplete; copy the file again"

#define RECORD_PREFIX "PERF_RECORD_"

/* The samples of one text may differ in their other fields, which depend on the event. */
#define COMMON_FIELDS (FIELD_TID | FIELD_TIME | FIELD_EVENT)

void script_reader_init(struct script_reader *self, struct perf_script *script,
                        const struct perf_script_options *options)
{
    *self = (struct script_reader){.previous_line = NO_ID};
    script_counter_init(&self->counter, script, options);
}

void script_reader_deinit(struct script_reader *self)
{
    script_counter_deinit(&self->counter);
    line_cache_deinit(&self->cache);
}

static void reject(struct script_reader *self, struct script_bad_line line, const char *cause)
{
    struct perf_script *script = self->counter.script;
    line.cause = cause;
    if (script->bad_line_count < SCRIPT_BAD_LINES_LISTED)
        script->bad_lines[script->bad_line_count] = line;
    script->bad_line_count++;
}

static void end_sample(struct script_reader *self)
{
    if (self->is_in_doubt) {
        reject(self, self->sample_position, NOT_UNDERSTOOD);
    } else if (self->state != BETWEEN_SAMPLES) {
        script_counter_finish(&self->counter, self->state == IN_CALL_GRAPH);
        self->fields = self->counter.sample.fields & COMMON_FIELDS;
    }
    self->state = BETWEEN_SAMPLES;
    self->is_in_doubt = self->takes_source_line = false;
    self->previous_line = NO_ID;
}

static void reject_line(struct script_reader *self, const char *cause)
{
    if (self->is_in_doubt)
        end_sample(self);
    reject(self, self->position, cause);
    self->takes_source_line = false;
}

static void reject_last_sample(struct script_reader *self)
{
    self->state = BETWEEN_SAMPLES;
    reject_line(self, CUT_SHORT);
}

/* Returns false if such a line cannot come here. */
static ALWAYS_INLINE bool apply(struct script_reader *self, const struct line_meaning *meaning)
{
    if (meaning->frame == NO_ID) {
        if (!self->takes_source_line)
            return false;
        script_counter_add_source(&self->counter, meaning);
        self->takes_source_line = false;
        return true;
    }
    if (unlikely(self->state != IN_CALL_GRAPH)) {
        if (self->state == BETWEEN_SAMPLES || (self->is_in_doubt && !meaning->is_typical))
            return false;
        self->counter.stack.count = 0; /* what looked like a frame was the data of -F +addr */
        self->counter.last_is_inlined = self->is_in_doubt = false;
        self->telling_lines += meaning->is_typical; /* for the sample's own line */
        self->state = IN_CALL_GRAPH;
    }
    script_counter_add_frame(&self->counter, meaning);
    self->telling_lines += meaning->is_typical;
    self->takes_source_line = true;
    return true;
}

static void follow_with(struct script_reader *self, u32 line)
{
    if (self->previous_line != NO_ID)
        line_cache_at(&self->cache, self->previous_line)->next = line;
    self->previous_line = line;
}

static bool apply_and_cache(struct script_reader *self, struct slice line,
                            struct line_meaning meaning)
{
    if (!apply(self, &meaning))
        return false;
    u32 id = line_cache_find(&self->cache, line);
    follow_with(self, id == NO_ID ? line_cache_add(&self->cache, line, meaning) : id);
    return true;
}

static bool read_known_line(struct script_reader *self, struct slice line)
{
    u32 id = self->state == BETWEEN_SAMPLES ? NO_ID : line_cache_find(&self->cache, line);
    if (id == NO_ID || !apply(self, &line_cache_at(&self->cache, id)->meaning))
        return false;
    follow_with(self, id);
    return true;
}

static bool ends_in_count(struct slice line)
{
    struct slice word = last_word(line);
    return slice_is_made_of(word, "0123456789.eE+-") && *word.start <= '9';
}

static bool lacks_its_object(const struct script_reader *self, const struct frame_line *frame)
{
    return self->has_objects && !frame->has_object_field && !frame->is_inlined;
}

static bool read_frame(struct script_reader *self, struct slice line, bool is_unended)
{
    struct frame_line frame;
    if (!frame_line_parse(&frame, line, self->has_objects))
        return false;
    bool is_typical = frame.has_object_field ||
                      (first_word(line).width > ADDRESS_DIGITS && text_is_blank(*line.start));
    if (!is_typical && *line.start != '\t')
        return false;
    if (is_unended && self->state != BETWEEN_SAMPLES && lacks_its_object(self, &frame)) {
        reject_last_sample(self);
        return true;
    }
    if (self->state == BETWEEN_SAMPLES) {
        if (!is_typical || !frame.has_symbol_field || ends_in_count(line))
            return false;
        self->counter.script->has_stray_frames = true;
        self->telling_lines++;
        reject_line(self, STRAY_FRAME);
        return true;
    }
    struct line_meaning meaning = script_counter_frame(&self->counter, &frame);
    meaning.is_typical = is_typical;
    self->has_objects |= frame.has_object_field;
    return apply_and_cache(self, line, meaning);
}

static bool read_source_line(struct script_reader *self, struct slice line)
{
    struct source_line source;
    return self->takes_source_line && slice_starts(line, "  ") && !slice_starts(line, "   ") &&
           source_line_parse(&source, line) &&
           apply_and_cache(self, line, script_counter_source(&self->counter, &source));
}

static void read_comment(struct script_reader *self, struct slice line)
{
    struct script_header *header = &self->counter.script->header;
    const struct {
        const char *prefix;
        u32 *value;
    } texts[] = {
        {"# hostname :", &header->hostname},         {"# os release :", &header->os_release},
        {"# perf version :", &header->perf_version}, {"# arch :", &header->arch},
        {"# cpudesc :", &header->cpu_model},         {"# cmdline :", &header->command_line},
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        if (slice_starts(line, texts[i].prefix))
            *texts[i].value = script_counter_name(
                &self->counter,
                slice_trim((struct slice){line.start + strlen(texts[i].prefix), line.end}));
    }
    u64 cpus;
    if (slice_starts(line, "# nrcpus online :") && slice_to_decimal(last_word(line), &cpus))
        header->cpus = MIN(cpus, UINT32_MAX);

    /* The command line in the header can have several lines, and only its first is a comment. */
    self->is_in_command_line = slice_starts(line, "# cmdline :");
    self->has_header |= slice_starts(line, "# captured on");
}

/* --show-task-events and the like print other records as they do samples, and so does -F metric. */
static bool read_other_record(struct script_reader *self, const struct sample_line *sample)
{
    struct slice name = first_word(sample->rest).text;
    if (slice_size(sample->event))
        name = sample->event;
    if (!slice_starts(name, RECORD_PREFIX) && !slice_equal(name, "metric"))
        return false;
    u64 lost;
    if (slice_equal(name, RECORD_PREFIX "LOST") && slice_to_decimal(last_word(sample->rest), &lost))
        self->counter.script->lost_count = add_saturating(self->counter.script->lost_count, lost);
    end_sample(self);
    return true;
}

static bool has_thread(const struct sample_line *sample)
{
    size_t size = slice_size(sample->comm);
    if (size <= COMM_SIZE_LIMIT)
        return size || (sample->fields & FIELD_TID);

    /* Kernel workers and other recorders have longer names, but so do stacks and sentences. */
    return !memchr(sample->comm.start, ';', size) &&
           ((sample->fields & (FIELD_TID | FIELD_TIME)) || !memchr(sample->comm.start, ' ', size));
}

/* Whether the line begins a sample, wherever it stands. */
static bool is_surely_sample(const struct sample_line *sample)
{
    return has_thread(sample) && ((sample->fields & FIELD_TIME) || slice_size(sample->frame));
}

static bool has_fields(const struct sample_line *sample, unsigned fields)
{
    return (sample->fields & fields) == fields;
}

/* Whether a line that has neither a time nor a frame is a sample, even if no frames follow it. */
static bool is_like_a_sample(const struct script_reader *self, const struct sample_line *sample,
                             struct slice line)
{
    unsigned fields = sample->fields & COMMON_FIELDS;
    bool ends_as_field = slice_ends(line, " "); /* perf prints a blank after each */
    if (!self->counter.script->sample_count)
        return (fields & FIELD_TID) && ends_as_field;
    return fields == self->fields && (fields || (self->state != IN_CALL_GRAPH && ends_as_field));
}

/* Whether such a line could begin a sample, provided that frames follow it. */
static bool could_be_sample(const struct script_reader *self, const struct sample_line *sample,
                            struct slice line)
{
    if (has_fields(sample, FIELD_TID | FIELD_EVENT))
        return true;
    if (self->state == IN_CALL_GRAPH)
        return false;
    if (!self->counter.script->sample_count) /* the text may begin in the middle of a line */
        return (sample->fields & FIELD_TID) || slice_ends(line, " ");
    return !((sample->fields ^ self->fields) & (FIELD_TIME | FIELD_EVENT));
}

static void start_sample(struct script_reader *self, const struct sample_line *sample,
                         bool is_in_doubt, bool is_unended)
{
    end_sample(self);
    struct frame_line frame;
    bool has_frame =
        slice_size(sample->frame) && frame_line_parse(&frame, sample->frame, self->has_objects);
    if (is_unended && self->counter.script->sample_count &&
        ((sample->fields & COMMON_FIELDS) != self->fields ||
         (has_frame && lacks_its_object(self, &frame)))) {
        reject_last_sample(self);
        return;
    }
    script_counter_start(&self->counter, sample);
    self->state = AFTER_SAMPLE_LINE;
    self->sample_position = self->position;
    self->is_in_doubt = is_in_doubt;
    self->is_in_command_line = false;
    if (has_frame) {
        struct line_meaning meaning = script_counter_frame(&self->counter, &frame);
        script_counter_add_frame(&self->counter, &meaning);
        self->has_objects |= frame.has_object_field;
        self->takes_source_line = true;
    }
}

/* With neither a time nor a frame, a sample's line is told from other text by its neighbours. */
static bool read_unsure_sample(struct script_reader *self, const struct sample_line *sample,
                               struct slice line, bool is_unended)
{
    self->lines_of_counts += ends_in_count(line);
    if (self->is_in_command_line && !(sample->fields & FIELD_EVENT))
        return true;
    bool is_alike = is_like_a_sample(self, sample, line);
    if (!has_thread(sample) || (!is_alike && !could_be_sample(self, sample, line)))
        return false;
    self->telling_lines += is_alike;
    start_sample(self, sample, !is_alike, is_unended);
    return true;
}

/* perf prints these fields in place of the blank line that ends a call graph. */
static bool read_unused_fields(struct script_reader *self, struct slice line)
{
    bool follows_sample = self->counter.script->sample_count ||
                          (self->state != BETWEEN_SAMPLES && !self->is_in_doubt);
    if (!(follows_sample && is_line_of_unused_fields(line)) &&
        !(self->state == IN_CALL_GRAPH && is_line_of_memory_fields(line)))
        return false;
    end_sample(self);
    return true;
}

/* A line that does not begin with a tab, as perf's frames do. */
static bool read_other_line(struct script_reader *self, struct slice line, bool is_unended)
{
    struct sample_line sample;
    sample_line_parse(&sample, line);
    bool is_sure = is_surely_sample(&sample);

    /* A thread's name can begin as any other line does. The header's tables are not samples. */
    bool is_past_header = self->counter.script->sample_count > 0;
    bool has_name = slice_size(sample.comm) <= COMM_SIZE_LIMIT &&
                    (is_sure || (is_past_header && has_fields(&sample, FIELD_TID | FIELD_EVENT)));
    if (!has_name && read_unused_fields(self, line))
        return true;
    if (!has_name && *line.start == '#') {
        read_comment(self, line);
    } else if (is_sure) {
        /* The text of a tracepoint can end in a number, but hardly has a stack's semicolons. */
        self->telling_lines += !ends_in_count(line) || (has_fields(&sample, COMMON_FIELDS) &&
                                                        !memchr(line.start, ';', slice_size(line)));
        if (!read_other_record(self, &sample))
            start_sample(self, &sample, false, is_unended);
    } else if (slice_find(line, RECORD_PREFIX) && !memchr(line.start, ';', slice_size(line))) {
        end_sample(self);
    } else if (has_fields(&sample, FIELD_TID | FIELD_EVENT) ||
               (!read_source_line(self, line) && !read_frame(self, line, is_unended))) {
        return read_unsure_sample(self, &sample, line, is_unended);
    }
    return true;
}

static void read_line(struct script_reader *self, struct slice line, bool is_unended)
{
    if (slice_starts(line, UTF8_BYTE_ORDER_MARK))
        line.start += strlen(UTF8_BYTE_ORDER_MARK);
    if (!slice_size(first_word(line).text)) {
        end_sample(self);
        return;
    }
    bool is_understood;
    if (*line.start == '\t') {
        is_understood = is_line_of_unused_fields(line) || read_frame(self, line, is_unended);
        self->lines_of_counts += !is_understood && ends_in_count(line);
    } else {
        is_understood = read_other_line(self, line, is_unended);
    }
    if (!is_understood)
        reject_line(self, NOT_UNDERSTOOD);
}

void script_reader_feed(struct script_reader *self, struct slice lines, u64 offset)
{
    for (const char *at = lines.start, *end; at < lines.end;
         at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1)) {
        self->position.number++;
        u32 id =
            line_cache_predict(&self->cache, self->previous_line, (struct slice){at, lines.end});
        if (id != NO_ID && apply(self, &line_cache_at(&self->cache, id)->meaning)) {
            self->previous_line = id;
            end = at + line_cache_at(&self->cache, id)->size;
            continue;
        }

        self->position.offset = offset + (at - lines.start);
        end = at + strcspn(at, "\r\n");
        if (!*end && end < lines.end) { /* a hole in the file, which spoils its line */
            while (end < lines.end && *end != '\n' && *end != '\r')
                end++;
            reject_line(self, NOT_UNDERSTOOD);
            self->position.number -= end == lines.end; /* the line goes on in the next piece */
        } else if (end == at) {
            end_sample(self);
        } else if (!read_known_line(self, (struct slice){at, end})) {
            read_line(self, (struct slice){at, end}, end == lines.end);
        }
        if (end == lines.end)
            break;
    }
}

void script_reader_finish(struct script_reader *self, bool is_cut_short)
{
    if (!is_cut_short || (self->state == AFTER_SAMPLE_LINE && self->counter.stack.count))
        end_sample(self);
}
