#include "cli/input_messages.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/symbol_messages.h"
#include "cli/trace_messages.h"

#include <unistd.h>

static void say_about_damage(const struct input_damage *damage)
{
    if (damage->line)
        say("%s: line %" PRIu64 " is left out: %s", damage->file, damage->line, damage->cause);
    else if (damage->stopped)
        say("%s: %s; stopped at offset %" PRIu64 " with %" PRIu64
            " bytes left, and used all before "
            "it; for the rest, copy or record it again",
            damage->file, damage->cause, damage->offset, damage->skipped);
    else if (damage->skipped)
        say("%s: %s; skipped %" PRIu64 " bytes at offset %" PRIu64 ", and used the rest",
            damage->file, damage->cause, damage->skipped, damage->offset);
    else if (damage->offset)
        say("%s: %s; stopped at offset %" PRIu64 " with 0 bytes left; copy it again", damage->file,
            damage->cause, damage->offset);
    else
        say("%s: %s; copy the whole directory again", damage->file, damage->cause);
}

static void say_about_trace(const struct input *input)
{
    char *word = text_shell_word(access(input->name, F_OK) == 0 ? input->name : "SAVED.data");
    say("warning: %s: its %s trace is not decoded; turn it into samples with `perf inject "
        "--itrace=i1000ig --strip -i %s -o samples.data`",
        input->name, input->aux_kind, word);
    free(word);
}

void say_about_input(const struct request *request, const struct profile *profile,
                     const struct input *input)
{
    vec_foreach (damage, &input->damage)
        say_about_damage(damage);
    if (input->unlisted_damage)
        say("%s: and %" PRIu64 " more such faults", input->name, input->unlisted_damage);
    /* Where the trace is all there is, this is the remedy for the error that follows. */
    if (input->trace.is_present)
        say_about_decoding(request, input);
    else if (input->aux_kind && (!request->quiet || !input->samples))
        say_about_trace(input);
    if (request->quiet)
        return;

    if (input->lost && !request->command->describes)
        say("warning: %s: %" PRIu64 " samples (%.1f%%) were lost; record with a larger buffer (-m) "
            "or a lower frequency (-F)",
            input->name, input->lost,
            percent_of(input->lost, add_saturating(input->lost, input->samples)));
    if (input->maps_incomplete)
        say("warning: %s: perf gave up reading the mappings of a process, so frames may be "
            "unknown; raise --proc-map-timeout",
            input->name);
    if (input->has_timeless_totals && filter_has_time(&request->load.filter))
        say("warning: %s: its off-CPU totals have no times, so --time leaves them out",
            input->name);
    if (input->unused_statistic)
        say("%s: its statistics and formulas, such as %s, are left out, since they do not add up "
            "along a stack",
            input->name, input->unused_statistic);
    if (input->two_counts_assumed)
        say("%s: every line ends in two numbers, so they are read as before and after; if the "
            "first belongs to the name, use --counts 1",
            input->name);
    say_about_caveats(profile, input);
}
