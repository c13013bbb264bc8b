#include "cli/help.h"

#include "cli/commands.h"
#include "cli/options.h"

#define HELP_COLUMN 26
#define PAGE_WIDTH 80

static void write_wrapped(struct out *out, const char *text, size_t column)
{
    while (*text) {
        size_t word = strcspn(text, " ");
        if (column + word >= PAGE_WIDTH && column > HELP_COLUMN) {
            out_char(out, '\n');
            column = 0;
        }
        size_t blanks = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        out_repeat(out, ' ', blanks);
        out_bytes(out, text, word);
        column += blanks + word;
        text += word + (text[word] == ' ');
    }
    out_char(out, '\n');
}

static void write_option(struct out *out, const struct option *option)
{
    if (!option->name) {
        out_printf(out, "\n%s:\n", option->help);
        return;
    }
    char letter[] = {'-', option->letter, ',', '\0'};
    char *usage = mem_printf("  %3s --%s %s", option->letter ? letter : "", option->name,
                             option->value_name ? option->value_name : "");
    out_text(out, usage);
    write_wrapped(out, option->help, strlen(usage));
    free(usage);
}

static void write_command_help(struct out *out, const struct command *command)
{
    out_printf(out, "Usage: perfconv %s [OPTIONS] [INPUT...]\n\nWrites %s.\n\nExamples:\n%s",
               command->name, command->summary, command->examples);
    for (const struct option *option = options; option < options + option_count; option++) {
        if ((option->commands & command_bit(command)) && option->help &&
            (option->set || !option->name))
            write_option(out, option);
    }
}

static void write_overview(struct out *out)
{
    out_text(out,
             "Usage: perfconv COMMAND [OPTIONS] [INPUT...]\n\n"
             "Converts what `perf record` wrote. Folded text, pprof profiles and HPCToolkit\n"
             "databases are read too. Several inputs are merged. With none, it reads a pipe, or\n"
             "else ./perf.data.\n\n"
             "Commands:\n");
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        out_printf(out, "  %-12s%s\n", command->name, command->summary);
    out_text(out, "\nExamples:\n"
                  "  perf record -g ./app && perfconv flamegraph -o app.svg\n"
                  "  perf record -g -o - ./app | perfconv stats\n"
                  "  perfconv pprof --comms worker --time 2,5 -o app.pb.gz\n\n"
                  "`perfconv COMMAND --help` lists a command's options.\n\n"
                  "Exit status: 0 done; 1 failed; 2 wrong usage; 3 the input is damaged, and the\n"
                  "output holds all that could be read; 4 a --fail-if condition held.\n");
}

void write_help(struct out *out, const struct request *request)
{
    if (request->as_perf_to_profile)
        out_text(out, "Usage: perf_to_profile -i INPUT -o OUTPUT [-f] [-j]\n\n"
                      "Converts a perf.data for pprof, which runs this when it is given one.\n"
                      "  -f  write over OUTPUT if it exists\n"
                      "  -j  has no effect: JIT mappings are always accepted\n");
    else if (request->command)
        write_command_help(out, request->command);
    else
        write_overview(out);
}
