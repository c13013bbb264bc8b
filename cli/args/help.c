#include "cli/args/help.h"

#include "cli/args/option_table.h"
#include "cli/commands/commands.h"

#define HELP_COLUMN 26
#define PAGE_WIDTH 80

const char program_description[] =
    "perfconv turns the output of `perf record` into flamegraphs, tables and profiles for other "
    "tools. It also reads `perf script` text, folded stacks, pprof profiles and HPCToolkit "
    "databases. If you name several inputs, it merges them. If you name none, it reads piped "
    "input, or else ./perf.data.";

const char program_examples[] =
    "  perf record --call-graph dwarf ./app && perfconv flamegraph -o app.svg\n"
    "  perf record -g -o - ./app | perfconv stats\n"
    "  perfconv pprof --comms app --time 50%, -o app.pb.gz\n";

const char *const exit_status_meanings[] = {
    [STATUS_DONE] = "success, possibly with warnings",
    [STATUS_FAILED] = "an error occurred",
    [STATUS_USAGE] = "the command line is wrong",
    [STATUS_CORRUPT] = "the input is truncated or corrupt; the output has all that could be read",
    [STATUS_CONDITION] = "a --fail-if condition was met; the output is still written",
};

/*
 * Wraps `text` in a column that begins at `indent`. It starts beside `caption` if there is room,
 * and otherwise below it.
 */
static void write_entry(struct out *out, const char *caption, size_t indent, const char *text)
{
    size_t column = strlen(caption);
    out_text(out, caption);
    for (bool is_first = true; *text; is_first = false) {
        size_t word = strcspn(text, " ");
        if (is_first ? column && column >= indent : column + 1 + word > PAGE_WIDTH) {
            out_char(out, '\n');
            column = 0;
        }
        size_t blanks = column <= indent ? indent - column : 1;
        out_repeat(out, ' ', blanks);
        column += blanks;
        for (; word; word--, text++) {
            if (*text != '{' && *text != '}') {
                out_char(out, *text);
                column++;
            }
        }
        text += *text == ' ';
    }
    out_char(out, '\n');
}

static void write_option(struct out *out, const struct option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    char *usage =
        mem_printf("  %3s --%s%s%s", option->letter ? letter : "", option->name,
                   option->value_name ? " " : "", option->value_name ? option->value_name : "");
    write_entry(out, usage, HELP_COLUMN, option->help);
    free(usage);
}

static void write_command_help(struct out *out, const struct command *command)
{
    out_printf(out, "Usage: perfconv %s [OPTIONS] [INPUT...]\n\nWrites %s.\n\nExamples:\n%s",
               command->name, command->summary, command->examples);
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        if (!(option->commands & command_bit(command)))
            continue;
        if (!option->name)
            out_printf(out, "\n%s:\n", option->help);
        else if (option_is_listed(option))
            write_option(out, option);
    }
}

static void write_overview(struct out *out)
{
    out_text(out, "Usage: perfconv COMMAND [OPTIONS] [INPUT...]\n\n");
    write_entry(out, "", 0, program_description);
    out_text(out, "\nCommands:\n");
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        out_printf(out, "  %-12s%s\n", command->name, command->summary);
    out_printf(out, "\nExamples:\n%s\nExit status:\n", program_examples);
    for (size_t status = 0; status < ARRAY_SIZE(exit_status_meanings); status++)
        out_printf(out, "  %zu  %s\n", status, exit_status_meanings[status]);
    out_text(out, "\n`perfconv COMMAND --help` lists a command's options.\n");
}

void write_help(struct out *out, const struct options *options)
{
    if (options->as_perf_to_profile)
        out_text(
            out,
            "Usage: perf_to_profile -i INPUT -o OUTPUT [-f] [-j]\n\n"
            "Converts a perf.data to a pprof profile. pprof runs this when given a perf.data.\n"
            "  -f  overwrite OUTPUT if it exists\n"
            "  -j  has no effect: JIT mappings are always accepted\n");
    else if (options->command)
        write_command_help(out, options->command);
    else
        write_overview(out);
}
