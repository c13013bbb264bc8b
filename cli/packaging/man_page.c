#include "cli/packaging/man_page.h"

#include "base/text.h"
#include "cli/args/help.h"
#include "cli/args/option_table.h"
#include "cli/commands/commands.h"
#include "cli/version.h"

#define ALL_COMMANDS (BIT(COMMAND_COUNT) - 1)

static const char sections_by_hand[] = {
#include "cli/packaging/closing.man.inc"
};

/* Unescaped, these would be set as typographer's signs, which no shell takes. */
static void write_char(struct out *out, char c)
{
    static const struct escapes roff = {
        .ascii = {
            ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['^'] = "\\(ha", ['~'] = "\\(ti"}};
    text_escape(out, (char[]){c, '\0'}, &roff);
}

static void write_literal(struct out *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        write_char(out, text[i]);
}

/* One line, with what is in braces or backquotes in bold. */
static void write_prose(struct out *out, const char *text)
{
    for (bool is_bold = false; *text; text++) {
        if (strchr("{}`", *text))
            out_text(out, (is_bold = !is_bold) ? "\\fB" : "\\fR");
        else
            write_char(out, *text);
    }
    out_char(out, '\n');
}

static void write_examples(struct out *out, const char *examples)
{
    out_text(out, ".EX\n");
    while (*examples) {
        examples += strspn(examples, " ");
        size_t size = strcspn(examples, "\n");
        write_literal(out, examples, size);
        out_char(out, '\n');
        examples += size + 1;
    }
    out_text(out, ".EE\n");
}

static void write_commands(struct out *out)
{
    out_text(out, ".SH COMMANDS\n");
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++) {
        out_printf(out, ".SS %s\nWrites\n", command->name);
        char *sentence = mem_printf("%s.", command->summary);
        write_prose(out, sentence);
        free(sentence);
        out_text(out, ".PP\n");
        write_examples(out, command->examples);
    }
}

/* "for folded, stats", or "not for trace" if that is shorter. */
static void write_scope(struct out *out, unsigned mask)
{
    bool is_most = __builtin_popcount(mask) > COMMAND_COUNT - 3;
    unsigned named = is_most ? ALL_COMMANDS & ~mask : mask;
    out_text(out, is_most ? "[not for" : "[for");
    for (; named; named &= named - 1)
        out_printf(out, " \\fB%s\\fR%c", commands[__builtin_ctz(named)].name,
                   named & (named - 1) ? ',' : ']');
    out_char(out, '\n');
}

static void write_option(struct out *out, const struct option *option, unsigned usual_commands)
{
    out_text(out, ".TP\n");
    if (option->letter)
        out_printf(out, "\\fB\\-%c\\fR, ", option->letter);
    out_text(out, "\\fB\\-\\-");
    write_literal(out, option->name, strlen(option->name));
    out_text(out, "\\fR");
    if (option->value_name)
        out_printf(out, " \\fI%s\\fR", option->value_name);
    out_char(out, '\n');
    write_prose(out, option->help);
    if (option->commands != usual_commands)
        write_scope(out, option->commands);
}

static void write_options(struct out *out)
{
    out_text(out,
             ".SH OPTIONS\n"
             "Options may come before or after inputs, and cannot be abbreviated.\n"
             "An option applies to every command, unless a note in brackets says otherwise.\n");
    unsigned usual_commands = ALL_COMMANDS;
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        if (option_is_listed(option)) {
            write_option(out, option, usual_commands);
        } else if (!option->name) {
            out_printf(out, ".SS %s\n", option->help);
            usual_commands = option->commands;
            if (usual_commands != ALL_COMMANDS)
                write_scope(out, usual_commands);
        }
    }
}

static void write_exit_statuses(struct out *out)
{
    out_text(out, ".SH EXIT STATUS\nIf several apply, the order of precedence is 2, 1, 4, 3.\n");
    for (size_t status = 0; status < ARRAY_SIZE(exit_status_meanings); status++) {
        out_printf(out, ".TP\n.B %zu\n", status);
        write_prose(out, exit_status_meanings[status]);
    }
}

void write_man_page(struct out *out)
{
    /* Without hyphenation, so that an option is never split. */
    out_text(out, ".TH PERFCONV 1 " RELEASE_DATE " \"perfconv " VERSION "\"\n"
                  ".nr HY 0\n"
                  ".nh\n"
                  ".ad l\n"
                  ".SH NAME\n"
                  "perfconv, perf_to_profile \\- turn perf.data into flamegraphs, pprof profiles\n"
                  "and statistics\n"
                  ".SH SYNOPSIS\n"
                  "\\fBperfconv\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR] [\\fIINPUT\\fR...]\n"
                  ".br\n"
                  "\\fBperf_to_profile \\-i\\fR \\fIINPUT\\fR \\fB\\-o\\fR \\fIOUTPUT\\fR\n"
                  "[\\fB\\-f\\fR] [\\fB\\-j\\fR]\n"
                  ".SH DESCRIPTION\n");
    write_prose(out, program_description);
    out_text(out, ".PP\n");
    write_examples(out, program_examples);
    write_commands(out);
    write_options(out);
    write_exit_statuses(out);
    out_text(out, sections_by_hand);
}
