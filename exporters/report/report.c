#include "exporters/report/report.h"

#include "exporters/common/svg.h"
#include "exporters/flamegraph/palette.h"
#include "exporters/heatmap/picture.h"
#include "exporters/report/branches.h"
#include "exporters/report/chains.h"
#include "exporters/report/code.h"
#include "exporters/report/events.h"
#include "exporters/report/listing.h"
#include "exporters/report/stacks.h"
#include "profile/analysis/chains/chains.h"
#include "profile/analysis/compare/comparison.h"
#include "profile/analysis/heat_grid.h"
#include "profile/analysis/pruned/prune.h"

/*
 * The Content-Security-Policy makes the browser refuse to fetch anything or parse text as markup.
 */
#define POLICY                                                                             \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri " \
    "'none'; form-action 'none'; require-trusted-types-for 'script'"

#define QUICK_CHAIN_ENTRIES 100000

static const char style_sheet[] = {
#include "exporters/report/report.css.inc"
};

/* The modules of page/, joined. */
static const char script[] = {
#include "exporters/report/page.js.inc"
};

void report_deinit(struct report *report)
{
    out_deinit(&report->jobs);
    interner_deinit(&report->sources);
}

static void write_sources(struct json *json, struct report *report, const struct profile *profile)
{
    json_begin_array(json, "sources");
    vec_foreach (source, &profile->sources) {
        json_begin_object(json, NULL);
        json_text(json, "file", profile_text(profile, source->file));
        json_text(json, "fault", source->fault);
        json_flag(json, "isNewer", source->is_newer);
        if (!source->fault)
            json_number(json, "text",
                        intern(&report->sources, profile_text(profile, source->text)));
        json_end_object(json);
    }
    json_end_array(json);
}

struct timeline_task {
    const struct packer *packer;
    struct timeline timeline;
};

static void order_timeline(void *argument)
{
    struct timeline_task *task = argument;
    timeline_init(&task->timeline, task->packer->profile, task->packer->limit);
}

static size_t frame_limit(const struct packer *packer)
{
    bool is_trace = packer->profile->inputs.items->trace.is_present;
    return packer->limit / (is_trace ? COST_OF_A_TRACED_FRAME : 1);
}

/* Whether the page can find the whole job's chains itself, exactly and quickly. */
static bool page_finds_chains(const struct packer *packer, size_t frames)
{
    size_t entries = packer->profile->branches.entries.count;
    return frames <= frame_limit(packer) && entries <= packer->limit &&
           frames + entries <= QUICK_CHAIN_ENTRIES;
}

static void pack_profiles(struct pack *pack, const struct selection *selection,
                          const struct profile *traced_code, const struct code_listing *listing,
                          size_t limit)
{
    struct interner texts = {0};
    intern(&texts, "");
    struct packer own = {
        .pack = pack,
        .json = &pack->json,
        .texts = &texts,
        .profile = selection->profile,
        .by_samples = selection->by_samples,
        .limit = limit,
    };
    struct packer traced = own;
    traced.profile = traced_code;
    struct packer *with_code = traced_code ? &traced : &own;
    u32 *listed_of = pack_listing(with_code, listing);
    with_code->listed_of = listed_of;

    struct timeline_task ordering = {.packer = &own};
    struct job_group ordered = {0};
    pool_submit(pack->pool, &ordered, order_timeline, &ordering);
    u32 *range_of = traced_code ? NULL : pack_sampled_code(&own);
    struct pruned_tree tree;
    pruned_tree_init(&tree, own.profile, own.listed_of, pack->pool);
    pool_wait(pack->pool, &ordered);
    struct timeline *timeline = &ordering.timeline;

    struct tree_scores scores;
    tree_scores_init(&scores, &tree, timeline);
    pruned_tree_finish(&tree, &scores, frame_limit(&own), pack->pool);
    bool with_chains = !page_finds_chains(&own, scores.scored);
    tree_scores_deinit(&scores);
    struct report_events *events = report_events_begin(selection, with_chains, pack->pool);
    /* A large trace's chains and rows each take much memory, so they are not made at once. */
    if (compact_rows_are_many(&own.profile->compact)) {
        report_events_wait(events);
        mem_release_all_free();
    }
    pack_stacks(&own, &tree, range_of, timeline);
    pruned_tree_deinit(&tree);
    free(range_of);
    pack_branches(&own, timeline);
    if (traced_code)
        pack_traced_code(&traced, timeline);
    timeline_deinit(timeline);
    free(listed_of);

    json_begin_array(&pack->json, "texts");
    for (u32 i = 0; i < texts.entries.count; i++)
        json_text(&pack->json, NULL, interned(&texts, i));
    json_end_array(&pack->json);
    interner_deinit(&texts);
    report_events_end(events, pack);
}

void report_add_job(struct report *report, const struct selection *selection,
                    const struct profile *traced_code, const struct code_listing *listing)
{
    struct pack pack;
    pack_begin(&pack, report->pool);
    report_write_input(&pack.json, selection->profile);
    json_flag(&pack.json, "isPart", report->has_window);
    json_flag(&pack.json, "guessesCategories", selection->profile->guesses_categories);
    pack_profiles(&pack, selection, traced_code, listing, report->limit);
    write_sources(&pack.json, report, selection->profile);
    pack_end(&pack, &report->jobs, "job");
}

static void write_index(struct out *out, const struct report *report)
{
    struct pack pack;
    pack_begin(&pack, report->pool);
    json_text(&pack.json, "title", report->title);
    json_number(&pack.json, "reference", report->reference);
    json_flag(&pack.json, "hidesFrames", report->hides_frames);
    json_begin_array(&pack.json, "sources");
    for (u32 i = 0; i < report->sources.entries.count; i++)
        json_text(&pack.json, NULL, interned(&report->sources, i));
    json_end_array(&pack.json);
    pack_end(&pack, out, "index");
}

static void write_states(struct json *json)
{
    json_begin_array(json, "states");
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        json_begin_object(json, NULL);
        json_text(json, "name", thread_state_names[state]);
        out_printf(json_member(json, "color"), "\"#%06" PRIx32 "\"", state_color(state, ""));
        json_end_object(json);
    }
    json_end_array(json);
}

/* The values that the page must have in common with the C code. page/constants.js reads them. */
static void write_constants(struct out *out)
{
    struct json json;
    out_text(out, "<script type=\"application/json\" id=\"constants\">");
    json_init(&json, out);
    json_begin_object(&json, NULL);
    json_number(&json, "chainsKept", CHAINS_KEPT);
    json_number(&json, "pairedGroups", PAIRED_GROUPS);
    json_number(&json, "curvePoints", CURVE_POINTS);
    json_number(&json, "cacheLineSize", CACHE_LINE_SIZE);
    json_number(&json, "pageSize", PAGE_SIZE_COUNTED);
    json_number(&json, "cellsInARow", CELLS_IN_A_ROW);
    json_number(&json, "bandBreakRows", BAND_BREAK_ROWS);
    json_number(&json, "usualCellSize", USUAL_CELL_SIZE);
    json_number(&json, "noiseDeviations", NOISE_DEVIATIONS);
    json_text(&json, "guessesNote", GUESSES_NOTE);
    write_states(&json);
    json_end_object(&json);
    out_text(out, "</script>\n");
}

void export_report(struct out *out, const struct report *report)
{
    out_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
    svg_write_text(out, report->title ? report->title : "perfconv report");
    out_printf(out, "</title>\n<style>\n%s</style>\n", style_sheet);
    out_text(out, "<body>\n<p class=\"opening\">Opening the report, which needs JavaScript…</p>\n");
    write_constants(out);
    write_index(out, report);
    out_large(out, (struct span){(const u8 *)report->jobs.bytes, report->jobs.size});
    out_printf(out, "<script type=\"module\">\n%s</script>\n</html>\n", script);
}

static void plan_either_profile(struct load_plan *plan)
{
    load_plan_add_label(plan, PID_KEY);
    load_plan_add_label(plan, TID_KEY);
    load_plan_add_label(plan, CPU_KEY);
    plan->events.all = true;
    plan->frames.sampled_addresses = plan->frames.instructions = true;
    plan->timeline.order = plan->timeline.clock = true;
    plan->branches.edges = plan->branches.log = true;
}

void report_plan(struct load_plan *plan)
{
    plan_either_profile(plan);
    load_plan_add_label(plan, STATE_KEY);
    plan->timeline.wakers = true;
    plan->frames.lines = plan->branches.chains = plan->allows_missing_detail = true;
}

void report_plan_traced_code(struct load_plan *plan)
{
    plan_either_profile(plan);
    plan->events.prefers_branch_stacks = plan->branches.traced_edges = true;
    plan->frames.traced_addresses = plan->frames.no_callers_from_branches = true;
}
