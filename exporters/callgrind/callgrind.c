#include "exporters/callgrind/callgrind.h"

#include "base/text.h"
#include "exporters/callgrind/call_graph.h"

#include <ctype.h>

#define NO_NAME "???"
#define ROOT_NAME "[root]"

/* The format numbers objects, files and functions separately, and spells each name only once. */
typedef TABLE(u32) name_numbers;

struct callgrind_writer {
    struct out *out;
    const struct selection *selection;
    const struct profile *profile;
    struct call_graph graph;
    u32 *function_ranks;
    name_numbers objects, files, functions;
};

void callgrind_plan(struct load_plan *plan)
{
    plan->events.all = plan->frames.lines = true;
}

/* KCachegrind takes only letters, digits and underscores in the short name of an event. */
static const char *add_short_name(struct interner *names, const char *long_name)
{
    struct out name = {0};
    if (!isalpha((u8)*long_name))
        out_char(&name, 'e');
    for (const char *c = long_name; *c; c++)
        out_char(&name, isalnum((u8)*c) ? *c : '_');
    size_t stem = name.size, count = names->entries.count;
    for (unsigned number = 2; intern(names, out_string(&name)) != count; number++) {
        name.size = stem;
        out_printf(&name, "_%u", number);
    }
    out_deinit(&name);
    return interned(names, count);
}

static void write_event(struct callgrind_writer *self, const struct cost_column *column,
                        struct interner *short_names)
{
    const struct event *event = &self->profile->events.items[column->event];
    const char *name =
        column->is_chosen ? self->selection->name : profile_text(self->profile, event->key.name);
    bool by_samples = self->selection->by_samples && event->counts_samples;
    out_printf(self->out, "event: %s : ", add_short_name(short_names, name));
    text_escape(self->out, name, NULL);
    out_text(self->out, " (");
    text_escape(self->out, by_samples ? "samples" : profile_text(self->profile, event->key.unit),
                NULL);
    if (event->decimals && !by_samples)
        out_printf(self->out, "/1%0*d", (int)event->decimals, 0);
    out_text(self->out, ")\n");
}

static void write_totals(struct callgrind_writer *self, const char *key)
{
    out_text(self->out, key);
    vec_foreach (column, &self->graph.columns)
        out_printf(self->out, " %" PRIu64, column->total);
    out_char(self->out, '\n');
}

static void write_header(struct callgrind_writer *self)
{
    struct out *out = self->out;
    const char *command_line = self->profile->inputs.items->command_line;
    out_text(out, "# callgrind format\nversion: 1\ncreator: perfconv\n");
    if (command_line && *command_line && self->profile->inputs.count == 1) {
        out_text(out, "cmd: ");
        text_escape(out, command_line, NULL);
        out_char(out, '\n');
    }
    out_printf(out, "desc: Call counts: %s\npositions: line\n",
               self->graph.counts_calls ? "from a trace" : "not known; these are samples");

    /* For callgrind_annotate, the list of events ends the header. */
    struct interner short_names = {0};
    vec_foreach (column, &self->graph.columns)
        write_event(self, column, &short_names);
    out_text(out, "events:");
    for (u32 i = 0; i < short_names.entries.count; i++)
        out_printf(out, " %s", interned(&short_names, i));
    out_char(out, '\n');
    interner_deinit(&short_names);
    write_totals(self, "summary:");
}

/* `id` is what the number stands for. */
static void write_name(struct callgrind_writer *self, const char *key, name_numbers *numbers,
                       u32 id, text_id name)
{
    size_t count = numbers->count;
    u32 number = table_intern(numbers, &id);
    out_printf(self->out, "%s=(%" PRIu32 ")", key, number + 1);
    if (number == count) {
        const char *text = name == NO_ID ? ROOT_NAME : profile_text(self->profile, name);
        out_char(self->out, ' ');
        text_escape(self->out, text[strspn(text, " ")] ? text : NO_NAME, NULL);
    }
    out_char(self->out, '\n');
}

static void write_object(struct callgrind_writer *self, const char *key, text_id path)
{
    write_name(self, key, &self->objects, path, path);
}

static void write_file(struct callgrind_writer *self, const char *key, text_id path)
{
    write_name(self, key, &self->files, path, path);
}

/* KCachegrind ties a number to a whole function, so two with one name need a number each. */
static void write_function(struct callgrind_writer *self, const char *key, u32 function)
{
    write_name(self, key, &self->functions, function, self->graph.functions.items[function].name);
}

static void write_call(struct callgrind_writer *self, const struct line_cost *line)
{
    const struct graph_function *caller = &self->graph.functions.items[line->key.function],
                                *callee = &self->graph.functions.items[line->key.callee];
    if (callee->object != caller->object)
        write_object(self, "cob", callee->object);
    if (callee->file != line->key.file || callee->file != caller->file)
        write_file(self, "cfi", callee->file);
    write_function(self, "cfn", line->key.callee);
    /* After a count of 0, callgrind_annotate takes the cost of the call for the caller's own. */
    out_printf(self->out, "calls=%" PRIu64 " %" PRIu32 "\n", MAX(line->calls, 1),
               line->callee_line);
}

/* `previous` is NULL for the first line. */
static void write_line(struct callgrind_writer *self, u32 id, const struct line_cost *previous)
{
    const struct line_cost *line = &self->graph.lines.items[id];
    const struct graph_function *function = &self->graph.functions.items[line->key.function];
    bool begins_function = !previous || previous->key.function != line->key.function;
    if (begins_function) {
        out_char(self->out, '\n');
        write_object(self, "ob", function->object);
        write_file(self, "fl", function->file);
        write_function(self, "fn", line->key.function);
    }
    if (line->key.file != (begins_function ? function->file : previous->key.file))
        write_file(self, "fi", line->key.file);
    if (line->key.callee != NO_ID)
        write_call(self, line);
    out_decimal(self->out, line->key.line);
    for (size_t i = 0; i < self->graph.columns.count; i++) {
        out_char(self->out, ' ');
        out_decimal(self->out, call_graph_costs(&self->graph, id)[i]);
    }
    out_char(self->out, '\n');
}

static int compare_functions(const void *one, const void *other, void *context)
{
    const struct callgrind_writer *self = context;
    const struct graph_function *a = &self->graph.functions.items[*(const u32 *)one],
                                *b = &self->graph.functions.items[*(const u32 *)other];
    int order = profile_compare_texts(self->profile, a->object, b->object);
    order = order ? order : profile_compare_texts(self->profile, a->file, b->file);
    return order ? order : profile_compare_texts(self->profile, a->name, b->name);
}

/* A function's own file comes before inlined ones, and a line's own cost before its calls. */
static int compare_lines(const void *one, const void *other, void *context)
{
    const struct callgrind_writer *self = context;
    const struct line_cost_key *a = &self->graph.lines.items[*(const u32 *)one].key,
                               *b = &self->graph.lines.items[*(const u32 *)other].key;
    const u32 *ranks = self->function_ranks;
    if (a->function != b->function)
        return COMPARE(ranks[a->function], ranks[b->function]);
    text_id own = self->graph.functions.items[a->function].file;
    if (a->file != b->file && (a->file == own || b->file == own))
        return a->file == own ? -1 : 1;
    if (a->file != b->file)
        return profile_compare_texts(self->profile, a->file, b->file);
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return COMPARE(a->callee == NO_ID ? 0 : ranks[a->callee] + 1,
                   b->callee == NO_ID ? 0 : ranks[b->callee] + 1);
}

void export_callgrind(struct out *out, const struct selection *selection)
{
    struct callgrind_writer self = {
        .out = out, .selection = selection, .profile = selection->profile};
    call_graph_init(&self.graph, selection);
    self.function_ranks = rank_ids(self.graph.functions.count, compare_functions, &self);
    u32 *order = sorted_ids(self.graph.lines.count, compare_lines, &self);

    write_header(&self);
    for (size_t i = 0; i < self.graph.lines.count; i++)
        write_line(&self, order[i], i ? &self.graph.lines.items[order[i - 1]] : NULL);
    write_totals(&self, "\ntotals:");

    free(order);
    free(self.function_ranks);
    table_deinit(&self.objects);
    table_deinit(&self.files);
    table_deinit(&self.functions);
    call_graph_deinit(&self.graph);
}
