#include "cli/packaging/completion.h"

#include "base/text.h"
#include "cli/args/option_table.h"
#include "cli/commands/commands.h"

static const char script[] = {
#include "cli/packaging/completion.bash.inc"
};

/* The words that the help has in braces, each followed by a comma. */
static void write_choices(struct out *out, const char *help)
{
    for (const char *at = strchr(help, '{'); at; at = strchr(at, '{')) {
        while (*at != '}') {
            at += strspn(at, "{, ");
            int size = (int)strcspn(at, "}, ");
            if (!text_starts(at, "or "))
                out_printf(out, "%.*s,", size, at);
            at += size;
        }
    }
}

static void write_value(struct out *out, const struct option *option)
{
    if (!option->value_name)
        return;
    out_char(out, '=');
    if (text_equal(option->value_name, "FILE") || text_equal(option->value_name, "PATH"))
        out_text(out, "FILE");
    else if (text_equal(option->value_name, "DIR"))
        out_text(out, "DIR");
    else
        write_choices(out, option->help);
}

/* A batch also takes the options of the commands that it can run, except for their -o. */
static bool takes(const struct command *command, const struct option *option)
{
    unsigned mask = command_bit(command);
    if (command->is_batch && !text_equal(option->name, "output")) {
        for (size_t i = 0; i < COMMAND_COUNT; i++)
            mask |= commands[i].write ? BIT(i) : 0;
    }
    return option->commands & mask;
}

static void write_command(struct out *out, const struct command *command)
{
    out_printf(out, "    [%s]='\n", command->name);
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        if (!option_is_listed(option) || !takes(command, option))
            continue;
        out_printf(out, "        --%s", option->name);
        write_value(out, option);
        if (option->letter && option->value_name) {
            out_printf(out, " -%c", option->letter);
            write_value(out, option);
        }
        out_char(out, '\n');
    }
    out_text(out, "    '\n");
}

void write_completion(struct out *out)
{
    out_printf(out, "%s\ndeclare -gA _perfconv_options=(\n", script);
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        write_command(out, command);
    out_text(out, ")\n");
}
