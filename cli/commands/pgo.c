#include "cli/commands/pgo.h"

#include "base/text.h"
#include "cli/commands/pgo_binary.h"
#include "cli/terminal/messages.h"
#include "profile/analysis/edges.h"
#include "profile/analysis/main_object.h"

#include <errno.h>
#include <unistd.h>

#define HOW_TO_RECORD_BRANCHES                                                               \
    "record with `perf record -j any,u` on a CPU that records branch stacks, or with `perf " \
    "record -e intel_pt//u`"

static const struct compiler {
    const char *name;
    bool takes_branches;
    void (*export)(struct out *out, const struct selection *selection,
                   const struct pgo_binary *binary);
} compilers[] = {
    [PGO_GO] = {"Go", false, export_go_profile},
    [PGO_LLVM] = {"LLVM", true, export_llvm_profile},
    [PGO_BOLT] = {"BOLT", true, export_bolt_profile},
};

static const struct compiler *compiler_of(const struct options *options)
{
    return &compilers[options->exporter.pgo_format];
}

struct error *check_pgo_options(const struct options *options)
{
    const char *binary = options->exporter.binary;
    if (!options->exporter.pgo_format)
        return usage_error("`pgo` needs --for go, --for llvm or --for bolt");
    if (options->no_inline && !compiler_of(options)->takes_branches)
        return usage_error("Go needs the inlined calls, so leave out --no-inline");
    return binary && access(binary, R_OK) != 0
               ? error_from_errno(binary, "use it for --binary", errno)
               : NULL;
}

void plan_pgo(struct options *options)
{
    struct load_plan *plan = &options->spec.load.plan;
    if (!compiler_of(options)->takes_branches) {
        plan->frames.lines = true;
        return;
    }
    load_plan_add_addresses(plan);
    plan->branches.edges = plan->branches.traced_edges = plan->branches.ranges = true;
    plan->events.prefers_branch_stacks = true;
    plan->frames.leaves_only = plan->frames.no_callers_from_branches = true;
    options->spec.transforms.only_branches = true;
    options->spec.load.symbols.inlines &= transforms_have_filters(&options->spec.transforms);
}

static struct error *choose_binary(struct chosen_binary *chosen, const struct options *options,
                                   const struct selection *selection)
{
    u32 main_object = compiler_of(options)->takes_branches
                          ? selection_main_object_of_branches(selection)
                          : profile_main_object(selection->profile, selection);
    return chosen_binary_init(chosen, selection->profile, options->exporter.binary, main_object);
}

static struct error *check_input_formats(const struct options *options,
                                         const struct profile *profile)
{
    const struct compiler *compiler = compiler_of(options);
    vec_foreach (input, &profile->inputs) {
        if (compiler->takes_branches && !input->format->is_recording)
            return error_create(ERROR_INPUT, input->name,
                                "%s needs branches, which perfconv reads only from perf.data; %s",
                                compiler->name, HOW_TO_RECORD_BRANCHES);
        if (!input->format->is_recording && !text_equal(input->format->name, "pprof"))
            return error_create(ERROR_INPUT, input->name,
                                "Go needs the first line of each function, which only perf.data "
                                "and pprof input provide; use the recording from `perf record -g`");
    }
    return NULL;
}

static struct error *check_has_branches(const struct options *options,
                                        const struct selection *selection)
{
    const char *inputs = profile_inputs_name(selection->profile),
               *compiler = compiler_of(options)->name;
    if (selection_has_branches(selection))
        return NULL;
    if (selection_event(selection)->is_exact && !selection_event(selection)->has_branch_stacks)
        return error_create(
            ERROR_INPUT, inputs,
            "the event %s does not count the branches of the trace; leave out --event",
            selection->name);
    if (!selection_event(selection)->has_branch_stacks)
        return error_create(ERROR_INPUT, inputs,
                            "%s needs branches, and the samples of %s have none; %s", compiler,
                            selection->name, HOW_TO_RECORD_BRANCHES);
    return error_create(ERROR_INPUT, inputs,
                        "%s needs every taken branch, but the branch stacks of %s are empty or "
                        "have only some types of branch%s; %s",
                        compiler, selection->name,
                        transforms_have_filters(&options->spec.transforms)
                            ? ", or no branch matches the filters"
                            : "",
                        HOW_TO_RECORD_BRANCHES);
}

static struct error *check_branches_in(const struct chosen_binary *chosen,
                                       const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    if (!chosen->has_file)
        return error_create(
            ERROR_INPUT, profile_inputs_name(profile),
            "the recorded build of %s is needed, but was not found; name it with --binary FILE",
            chosen->name);
    vec_foreach (edge, &profile->branches.edges) {
        if (selection->events[edge->key.event] && edge->key.range_size &&
            pgo_binary_has(&chosen->binary, profile_location(profile, edge->key.to)))
            return NULL;
    }
    return error_create(ERROR_INPUT, profile_inputs_name(profile),
                        "no branch stack has two consecutive branches in %s; choose another binary "
                        "with --binary FILE, or %s",
                        chosen->name, HOW_TO_RECORD_BRANCHES);
}

/* What the selected stacks show of a binary. */
struct go_evidence {
    bool has_samples, has_callers, has_lines, has_go_source, has_first_lines;
};

static struct go_evidence find_go_evidence(const struct selection *selection,
                                           const struct pgo_binary *binary)
{
    const struct profile *profile = selection->profile;
    struct go_evidence found = {0};
    bool *is_reached = NEW_ARRAY(bool, profile->stacks.nodes.count);
    vec_foreach (row, &profile->rows)
        is_reached[row->key.stack] |= selection_has(selection, &row->key);
    for (size_t stack = profile->stacks.nodes.count - 1; stack > TREE_ROOT; stack--) {
        u32 parent = profile->stacks.nodes.items[stack].parent;
        const struct location *location = profile_leaf(profile, stack);
        is_reached[parent] |= is_reached[stack];
        if (!is_reached[stack] || !pgo_binary_has(binary, location))
            continue;
        const struct frame *frame = &profile->frames.items[location->frames[0]];
        bool is_go = text_ends(profile_text(profile, frame->file), ".go");
        found.has_samples = true;
        found.has_callers |=
            parent != TREE_ROOT && pgo_binary_has(binary, profile_leaf(profile, parent));
        found.has_lines |= frame->line != 0;
        found.has_go_source |= is_go;
        found.has_first_lines |= is_go && frame->first_line;
    }
    free(is_reached);
    return found;
}

static struct error *check_go_stacks(const struct chosen_binary *chosen,
                                     const struct selection *selection)
{
    struct go_evidence found = find_go_evidence(selection, &chosen->binary);
    const char *problem =
        !found.has_samples ? "has no samples of the chosen event that pass the filters; choose "
                             "another binary with --binary FILE"
        : !found.has_lines ? "has no source lines, which Go needs; link it without -ldflags=-s or "
                             "-w, and name the recorded build with --binary FILE"
        : !found.has_go_source   ? "is not a Go program; choose one with --binary FILE"
        : !found.has_first_lines ? "does not record the first line of each function, which Go "
                                   "needs; build it with Go 1.21 or later"
        : !found.has_callers ? "has no call stacks, which Go needs; record with `perf record -g`"
                             : NULL;
    return problem ? error_create(ERROR_INPUT, profile_inputs_name(selection->profile), "%s %s",
                                  chosen->name, problem)
                   : NULL;
}

/* Recordings of another build are the usual reason, and merging them would go unnoticed. */
static void warn_of_unused_inputs(const struct options *options, const struct selection *selection,
                                  const struct chosen_binary *chosen)
{
    const struct profile *profile = selection->profile;
    bool takes_branches = compiler_of(options)->takes_branches;
    bool *is_used = NEW_ARRAY(bool, profile->inputs.count);
    vec_foreach (edge, &profile->branches.edges) {
        is_used[profile->contexts.items[edge->key.context].input] |=
            takes_branches && selection->events[edge->key.event] &&
            pgo_binary_has(&chosen->binary, profile_location(profile, edge->key.to));
    }
    vec_foreach (row, &profile->rows) {
        bool *used = &is_used[profile->contexts.items[row->key.context].input];
        for (u32 stack = row->key.stack; !takes_branches && !*used && stack != TREE_ROOT;
             stack = profile->stacks.nodes.items[stack].parent)
            *used = selection_has(selection, &row->key) &&
                    pgo_binary_has(&chosen->binary, profile_leaf(profile, stack));
    }
    for (size_t i = 0; i < profile->inputs.count; i++) {
        if (!is_used[i])
            log_message("warning: %s is left out, since it has no %s in this build of %s",
                        profile->inputs.items[i].name,
                        takes_branches ? "complete branch stacks" : "samples", chosen->name);
    }
    free(is_used);
}

static void log_choice(const struct options *options, const struct profile *profile,
                       const struct chosen_binary *chosen)
{
    size_t programs = 0;
    vec_foreach (object, &profile->objects)
        programs += object->is_program;
    if (programs > 1 && !options->exporter.binary)
        log_note(options, profile,
                 "the profile is for %s; use --binary FILE to choose another program",
                 chosen->name);
}

struct error *check_pgo(const struct options *options, const struct selection *selection)
{
    bool takes_branches = compiler_of(options)->takes_branches;
    struct error *error = check_input_formats(options, selection->profile);
    if (!error && takes_branches)
        error = check_has_branches(options, selection);
    if (error)
        return error;

    struct chosen_binary chosen;
    error = choose_binary(&chosen, options, selection);
    if (!error)
        error = takes_branches ? check_branches_in(&chosen, selection)
                               : check_go_stacks(&chosen, selection);
    if (!error && !options->log.quiet) {
        log_choice(options, selection->profile, &chosen);
        warn_of_unused_inputs(options, selection, &chosen);
    }
    chosen_binary_deinit(&chosen);
    return error;
}

struct error *write_pgo(const struct export_args *args)
{
    struct chosen_binary chosen;
    struct error *error = choose_binary(&chosen, args->options, args->selection);
    if (!error)
        compiler_of(args->options)->export(args->out, args->selection, &chosen.binary);
    chosen_binary_deinit(&chosen);
    return error;
}
