#include "parser/folded/folded.h"

#include "base/budget.h"
#include "base/io/utf16.h"
#include "base/text.h"
#include "parser/folded/line_stream.h"

#include <math.h>
#include <stdlib.h>

#define DECIMAL_LIMIT 9
#define EXPONENT_LIMIT 400
#define BILLION 1000000000
#define DIGITS "0123456789"

/* digits times 10 to the power of exponent */
struct decimal {
    u64 digits;
    int exponent;
};

struct raw_line {
    char *start;
    unsigned numbers;         /* how many end the line: 0, 1 or 2 */
    size_t stack_size[2];     /* if it has one count, and if it has two */
    struct decimal values[2]; /* from right to left */
};

struct reader {
    struct folded *folded;
    const struct folded_options *options;
    struct folded_survey surveys[2]; /* with one count on each line, and with two */
    u64 name_bytes;
};

bool folded_recognises(struct span start)
{
    return utf16_has_mark(start) || !memchr(start.bytes, 0, start.size);
}

static bool parse_decimal(const char *at, const char *end, struct decimal *number)
{
    *number = (struct decimal){0};
    bool has_digit = false, in_fraction = false;
    for (; at < end && (strchr(DIGITS, *at) || (*at == '.' && !in_fraction)); at++) {
        bool has_room = number->digits <= (UINT64_MAX - 9) / 10;
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        has_digit = true;
        number->digits = has_room ? number->digits * 10 + (*at - '0') : number->digits;
        number->exponent += has_room ? -in_fraction : !in_fraction;
    }
    if (at + 1 < end && (*at == 'e' || *at == 'E') && strchr("+-" DIGITS, at[1])) {
        char *stop;
        long exponent = strtol(at + 1, &stop, 10);
        number->exponent += (int)MAX(MIN(exponent, EXPONENT_LIMIT), -EXPONENT_LIMIT);
        at = stop;
    }
    for (; number->exponent < 0 && number->digits % 10 == 0; number->exponent++)
        number->digits /= 10;
    return has_digit && at == end;
}

/*
 * Finds up to two numbers at the end of a line. A blank comes before each, so the first word of a
 * line is a number only if the line is indented. Its stack is then empty.
 */
static void find_numbers(struct raw_line *line, bool is_indented)
{
    char *end = line->start + strlen(line->start);
    for (; line->numbers < 2; line->numbers++) {
        char *word = end;
        while (word > line->start && !text_is_blank(word[-1]))
            word--;
        if ((word == line->start && !is_indented) ||
            !parse_decimal(word, end, &line->values[line->numbers]))
            return;
        for (end = word; end > line->start && text_is_blank(end[-1]);)
            end--;
        line->stack_size[line->numbers] = end - line->start;
    }
}

static void survey_line(struct folded_survey *survey, const struct raw_line *line,
                        struct folded_bad_line position)
{
    if (line->numbers < survey->counts) {
        if (survey->bad_line_count < FOLDED_BAD_LINES_LISTED)
            survey->bad_lines[survey->bad_line_count] = position;
        survey->bad_line_count++;
        return;
    }
    survey->line_count++;
    survey->has_frames = survey->has_frames || strchr(line->start, ';');
    for (const struct decimal *value = line->values; value < line->values + survey->counts;
         value++) {
        if (value->digits)
            survey->sum += (double)value->digits * (value->exponent ? pow(10, value->exponent) : 1);
        if (value->exponent < 0)
            survey->decimals = MAX(survey->decimals, (u32)MIN(-value->exponent, DECIMAL_LIMIT));
    }
}

/* The sum may overflow, since the loader then refuses the text for the survey's total. */
static void add_count(struct folded_count *sum, struct decimal number)
{
    for (; number.exponent > 0; number.exponent--)
        number.digits *= 10;
    for (; number.exponent < -DECIMAL_LIMIT; number.exponent++)
        number.digits =
            number.digits / 10 + (number.exponent == -DECIMAL_LIMIT - 1 && number.digits % 10 >= 5);
    if (!number.exponent) {
        sum->whole += number.digits;
        return;
    }
    u64 one = power_of_ten(-number.exponent);
    sum->billionths += number.digits % one * (BILLION / one);
    sum->whole += number.digits / one + sum->billionths / BILLION;
    sum->billionths %= BILLION;
}

static u32 add_name(struct reader *self, const char *name, size_t size)
{
    size_t known = self->folded->names.entries.count;
    u32 id = intern_bytes(&self->folded->names, name, size);
    self->name_bytes += id == known ? size + sizeof(struct span) : 0;
    return id;
}

/* It is not yet known whether lines have two counts. So the number before the last is kept both as
 * a count and as the end of the leaf's name. */
static void add_line(struct reader *self, const struct raw_line *line)
{
    struct folded *folded = self->folded;
    const char *name = line->start, *end = name + line->stack_size[self->options->counts == 2];
    struct folded_stack_key key = {.callers = TREE_ROOT};
    for (const char *stop; (stop = memchr(name, ';', end - name)); name = stop + 1)
        key.callers =
            prefix_tree_child(&folded->callers, key.callers, add_name(self, name, stop - name));
    key.leaf = add_name(self, name, end - name);

    if (self->options->keeps_each_line)
        vec_push(&folded->stacks, {.key = key});
    struct folded_stack *stack = self->options->keeps_each_line
                                     ? vec_last(&folded->stacks)
                                     : table_entry(&folded->stacks, &key);
    for (unsigned i = 0; i < line->numbers; i++)
        add_count(&stack->counts[1 - i], line->values[i]);
}

static void read_line(struct reader *self, const struct streamed_line *from)
{
    char *start = from->text;
    if (!*start || (start[0] == '#' && (!start[1] || text_is_blank(start[1]))))
        return;
    struct raw_line line = {.start = start};
    find_numbers(&line, from->is_indented);
    for (size_t i = 0; i < ARRAY_SIZE(self->surveys); i++)
        survey_line(&self->surveys[i], &line, (struct folded_bad_line){from->number, from->offset});
    if (line.numbers >= MAX(self->options->counts, 1))
        add_line(self, &line);
}

/* The last word of each leaf has turned out to be a count. */
static void cut_counts_from_leaves(struct folded *folded)
{
    vec_foreach (stack, &folded->stacks) {
        const char *leaf = interned(&folded->names, stack->key.leaf);
        size_t size = strlen(leaf);
        while (size && !text_is_blank(leaf[size - 1]))
            size--;
        while (size && text_is_blank(leaf[size - 1]))
            size--;
        stack->key.leaf = intern_bytes(&folded->names, leaf, size);
    }
}

static void choose_survey(struct reader *self)
{
    unsigned given = self->options->counts;
    bool has_two = given ? given == 2 : self->surveys[1].line_count == self->surveys[0].line_count;
    if (has_two && !given)
        cut_counts_from_leaves(self->folded);
    struct folded_survey *survey = &self->folded->survey;
    *survey = self->surveys[has_two];
    /* As many decimals as the counts use, or as leave room for their sum. */
    while (survey->decimals && survey->sum * pow(10, survey->decimals) >= 0x1p62)
        survey->decimals--;
}

/*
 * The text only passes through, so the budget is charged for what is kept of it. Other formats are
 * charged for their bytes, which grow severalfold when decoded, so the floor is higher here.
 */
static struct error *check_held_size(const struct reader *self, const struct line_stream *stream)
{
    const struct folded *folded = self->folded;
    u64 held = stream->text.size + self->name_bytes +
               folded->callers.nodes.count * sizeof(struct tree_node) +
               folded->stacks.count * sizeof(struct folded_stack);
    return held > 8 * BUDGET_FLOOR ? source_check_can_hold(stream->source, held) : NULL;
}

struct error *folded_read(struct folded *folded, struct source *source, struct span start,
                          const struct folded_options *options)
{
    *folded = (struct folded){0};
    prefix_tree_init(&folded->callers);
    struct reader self = {
        .folded = folded, .options = options, .surveys = {{.counts = 1}, {.counts = 2}}};
    struct line_stream stream;
    struct error *error = line_stream_init(&stream, source, start);
    while (!error) {
        for (struct streamed_line line; line_stream_next(&stream, &line);)
            read_line(&self, &line);
        if (!line_stream_refill(&stream))
            break;
        options->report_progress(options->context, source);
        error = check_held_size(&self, &stream);
    }
    choose_survey(&self);
    folded->size = stream.offset;
    folded->cut_size = stream.text.size;
    folded->digest = stream.digest;
    line_stream_deinit(&stream);
    return error;
}

void folded_deinit(struct folded *folded)
{
    interner_deinit(&folded->names);
    prefix_tree_deinit(&folded->callers);
    table_deinit(&folded->stacks);
}

u64 folded_in_unit(const struct folded *folded, struct folded_count count)
{
    u64 one = power_of_ten(folded->survey.decimals), step = BILLION / one;
    return count.whole * one + (count.billionths + step / 2) / step;
}
