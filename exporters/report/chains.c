#include "exporters/report/chains.h"

static void write_counts(struct json *json, struct branch_counts counts)
{
    json_number(json, "entries", counts.entries);
    json_number(json, "judged", counts.with_prediction);
    json_number(json, "mispredicted", counts.mispredicted);
    json_number(json, "cycles", counts.cycles);
}

static void write_groups(struct json *json, const struct profile *profile,
                         const struct chain_report *report)
{
    json_begin_array(json, "groups");
    for (size_t i = 0; i < report->groups.count; i++) {
        const struct chain_group *group = &report->groups.items[i];
        json_begin_object(json, NULL);
        json_text(json, "name", profile_text(profile, group->name));
        json_text(json, "category", profile_text(profile, group->category));
        write_counts(json, group->counts);
        json_number(json, "containing", group->containing);
        json_number(json, "ending", group->ending);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_pairs(struct json *json, const struct chain_report *report)
{
    size_t count = report->paired;
    json_begin_array(json, "pairs");
    for (size_t first = 0; first < count; first++) {
        json_begin_array(json, NULL);
        for (size_t then = 0; then < count; then++) {
            json_begin_object(json, NULL);
            json_number(json, "chains", report->pairs[first][then].chains);
            json_number(json, "distances", report->pairs[first][then].distances);
            json_end_object(json);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_frequent(struct json *json, const struct profile *profile,
                           const struct chain_report *report)
{
    json_begin_array(json, "frequent");
    for (size_t i = 0; i < report->frequent.count; i++) {
        const struct frequent_chain *chain = &report->frequent.items[i];
        json_begin_object(json, NULL);
        json_number(json, "count", chain->count);
        json_number(json, "cycles", chain->cycles);
        json_begin_array(json, "names");
        for (size_t at = 0; at < chain->length; at++)
            json_text(json, NULL,
                      profile_text(profile, report->groups.items[chain->groups[at]].name));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_curve(struct json *json, const struct chain_report *report)
{
    json_begin_array(json, "curve");
    for (size_t point = 0; report->total.cycles && point < CURVE_POINTS; point++)
        out_printf(json_member(json, NULL), "%.6f", report->curve[point]);
    json_end_array(json);
}

void report_write_chains(struct out *out, const struct chain_finder *finder,
                         const struct selection *selection, bool by_function)
{
    struct chain_limits limits = {.paired = PAIRED_GROUPS, .frequent = CHAINS_KEPT};
    struct chain_report *report = chain_finder_report(finder, selection, by_function, limits);
    struct json json;
    json_init(&json, out);
    json_begin_object(&json, NULL);
    json_number(&json, "chains", report->chains);
    json_number(&json, "emptyStacks", report->empty_stacks);
    json_begin_object(&json, "total");
    write_counts(&json, report->total);
    json_end_object(&json);
    json_begin_object(&json, "application");
    write_counts(&json, report->application);
    json_end_object(&json);
    write_groups(&json, selection->profile, report);
    write_pairs(&json, report);
    write_curve(&json, report);
    write_frequent(&json, selection->profile, report);
    json_end_object(&json);
    chain_report_destroy(report);
}
