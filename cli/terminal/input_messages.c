#include "cli/terminal/input_messages.h"

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/symbol_messages.h"
#include "cli/terminal/trace_messages.h"

#include <unistd.h>

#define NOTABLE_THROTTLED_SHARE 0.01

static void log_corruption(const struct input_corruption *corruption)
{
    if (corruption->line)
        log_message("%s: line %" PRIu64 " is skipped: %s", corruption->file, corruption->line,
                    corruption->cause);
    else if (corruption->stopped && corruption->skipped)
        log_message("%s: %s; used everything before offset %" PRIu64
                    " and ignored the last %" PRIu64
                    " bytes; to get the rest, copy the file again or record again",
                    corruption->file, corruption->cause, corruption->offset, corruption->skipped);
    else if (corruption->skipped)
        log_message("%s: %s; skipped %" PRIu64 " bytes at offset %" PRIu64 ", and used the rest",
                    corruption->file, corruption->cause, corruption->skipped, corruption->offset);
    else if (corruption->stopped || corruption->offset)
        log_message("%s: %s; used everything up to its end at offset %" PRIu64
                    "; to get the rest, copy the file again or record again",
                    corruption->file, corruption->cause, corruption->offset);
    else
        log_message("%s: %s; copy the whole directory again", corruption->file, corruption->cause);
}

/* The input's name, quoted for a shell command that a message suggests. The caller frees it. */
static char *shell_word_for(const struct input *input)
{
    return text_shell_word(access(input->name, F_OK) == 0 ? input->name : "SAVED.data");
}

static void warn_undecoded_trace(const struct input *input)
{
    char *word = shell_word_for(input);
    log_message("warning: %s: perfconv cannot decode its %s trace; turn the trace into samples "
                "with `perf inject --itrace=i1000ig --strip -i %s -o samples.data`",
                input->name, input->aux_kind, word);
    free(word);
}

/* The symbol tables that these recorders embed do not matter to a user who has the binaries. */
static void warn_other_recorder(const struct options *options, const struct input *input)
{
    const struct symbol_options *symbols = &options->spec.load.symbols;
    if (!input->recorder || text_equal(input->recorder, "perf") || symbols->symfs ||
        symbols->search.count)
        return;
    char *word = shell_word_for(input);
    if (text_equal(input->recorder, "simpleperf"))
        log_message(
            "warning: %s was recorded by Android's simpleperf, and perfconv does not read the "
            "symbols embedded in it; give the device's binaries with --symfs DIR, or convert the "
            "pprof.profile that simpleperf's `pprof_proto_generator.py -i %s` writes",
            input->name, word);
    else
        log_message("warning: %s was recorded by OpenHarmony's hiperf, and perfconv does not read "
                    "the symbols embedded in it; give the device's binaries with --symfs DIR, or "
                    "use `hiperf report -i %s`",
                    input->name, word);
    free(word);
}

/* `info` has its own line for the number of lost samples, but none for the time that they cover. */
static void warn_lost_samples(const struct options *options, const struct input *input)
{
    const struct input_waits *waits = &input->waits;
    u64 lost = input->lost - input->missing.skipped_ticks;
    if (!waits->lost_time && (!lost || options->command->describes))
        return;
    struct out consequence = {0};
    if (waits->lost_time)
        out_printf(&consequence,
                   ", so off-cpu and wall leave out %.3g%% of the recording's duration",
                   percent_of(waits->lost_time, waits->duration));
    /* With -F, perf would record only some of the context switches. */
    bool has_waits = input->format->is_recording && !waits->lacks[DERIVED_OFF_CPU];
    log_message("warning: %s: %" PRIu64 " samples (%.1f%%) were lost%s; %s", input->name, lost,
                percent_of(lost, add_saturating(input->lost, input->samples)),
                out_string(&consequence),
                has_waits ? "record with a larger buffer (-m)"
                          : "record with a larger buffer (-m) or a lower frequency (-F)");
    out_deinit(&consequence);
}

static void warn_shortfall(const struct input *input)
{
    const struct missing_samples *missing = &input->missing;
    if (missing->too_fast_event)
        log_message(
            "warning: %s: the total of %s is far too low, because the kernel's timer cannot fire "
            "as often as -c asked; record with -F, or with -P and at least -c 10000",
            input->name, missing->too_fast_event);
    else if (missing->skipping_event && missing->skipped_ticks >= missing->ticks / 1000)
        log_message("warning: %s: the total of %s is %.1f%% too low, because its timer skipped "
                    "ticks and the samples have no periods to make up for them; record with -P, or "
                    "with -F instead of -c",
                    input->name, missing->skipping_event,
                    percent_of(missing->skipped_ticks, missing->ticks));
    if (missing->throttled_share > NOTABLE_THROTTLED_SHARE)
        log_message("warning: %s: the kernel throttled %s for %.1f%% of the time, and that time is "
                    "missing from the profile; record with a lower -F or a higher -c, or raise "
                    "`sysctl kernel.perf_event_max_sample_rate`",
                    input->name, missing->throttled_event, 100 * missing->throttled_share);
    if (missing->is_unflushed)
        log_message(
            "warning: %s: perf did not write the end of its compressed data, so the last samples "
            "are missing; record without -z to keep them",
            input->name);
    if (missing->user_only_event)
        log_message("%s: time in the kernel was not recorded, because %s samples only user code; "
                    "to include it, leave out :u and record as root or after `sysctl "
                    "kernel.perf_event_paranoid=1`",
                    input->name, missing->user_only_event);
    if (input->is_multiplexed)
        log_message("%s: the events were multiplexed (they took turns on the CPU's counters), so "
                    "their counts are scaled-up estimates",
                    input->name);
}

void log_input_warnings(const struct options *options, const struct profile *profile,
                        const struct input *input)
{
    vec_foreach (corruption, &input->corruption)
        log_corruption(corruption);
    if (input->unlisted_corruption)
        log_message("%s: and %" PRIu64 " more corrupt parts", input->name,
                    input->unlisted_corruption);
    /* Where the trace is all there is, this is the remedy for the error that follows. */
    if (input->trace.is_present)
        log_trace_warnings(options, input);
    else if (input->aux_kind && (!options->log.quiet || !input->samples))
        warn_undecoded_trace(input);
    if (options->log.quiet)
        return;

    warn_other_recorder(options, input);
    warn_lost_samples(options, input);
    warn_shortfall(input);
    if (input->maps_incomplete)
        log_message("warning: %s: perf timed out reading the mappings of a process, so some frames "
                    "may be [unknown]; record with a higher --proc-map-timeout",
                    input->name);
    if (input->has_timeless_totals && filter_has_time(&options->spec.load.filter))
        log_message("warning: %s: the off-CPU totals have no timestamps, so --time leaves them out",
                    input->name);
    if (input->unused_statistic)
        log_message("%s: metrics that are statistics or formulas, such as %s, are left out, "
                    "because they cannot be summed along a stack",
                    input->name, input->unused_statistic);
    if (input->two_counts_assumed)
        log_message("%s: every line ends in two numbers, so they are read as counts before and "
                    "after a change; if the first number is part of the name, use --counts 1",
                    input->name);
    log_symbol_warnings(profile, input);
}
