#include "exporters/info/info.h"

#include "base/text.h"
#include "exporters/info/lists.h"

#define FIELD_NAME_WIDTH 14

struct page {
    struct out *out;
    const struct profile *profile;
    const struct cause_report *causes;
    const struct grid_layout *layout;
    struct grid grid; /* reused for each list */
};

/* Adds a field's name. The caller writes its value to the buffer returned, and ends the field. */
static struct out *begin_field(struct grid *grid, const char *name)
{
    grid_text(grid, name);
    return &grid->scratch;
}

static void add_text_field(struct grid *grid, const char *name, const char *text)
{
    if (text) {
        grid_text(grid, name);
        grid_text(grid, text);
    }
}

static void add_count_field(struct grid *grid, const char *name, u64 count, const char *noun)
{
    text_count(begin_field(grid, name), count, noun);
    grid_take_scratch(grid);
}

static void list_fields(struct grid *grid, const struct input *input)
{
    struct out *out = &grid->scratch;
    grid_add_column(grid, (struct column){"field", .is_prose = true});
    grid_add_text_column(grid, "value");
    add_text_field(grid, "input", input->name);
    out_printf(begin_field(grid, "format"), "%s%s%s%s%s", input->format->name,
               input->container ? ", " : "", input->container ? input->container : "",
               input->compressed ? ", compressed" : "", input->big_endian ? ", big-endian" : "");
    grid_take_scratch(grid);
    add_text_field(grid, "recorder", input->recorder);
    add_text_field(grid, "perf version", input->perf_version);
    add_text_field(grid, "command line", input->command_line);
    add_text_field(grid, "host", input->hostname);
    add_text_field(grid, "kernel", input->os_release);
    add_text_field(grid, "architecture", input->arch);
    add_text_field(grid, "CPU", input->cpu_model);
    if (input->cpus)
        add_text_field(grid, "CPUs", arena_printf(&grid->arena, "%" PRIu32, input->cpus));
    if (input->duration) {
        text_duration(begin_field(grid, "duration"), input->duration);
        grid_take_scratch(grid);
    }
    if (input->container) {
        add_count_field(grid, "lost", input->lost, "sample");
        add_count_field(grid, "throttled", input->throttles, "time");
    }
    if (input->unknown_records)
        add_count_field(grid, "skipped", input->unknown_records, "unknown record");
    if (input->unknown_features)
        add_count_field(grid, "skipped", input->unknown_features, "unknown feature");
    if (input->aux_kind) {
        bool is_decoded = input->trace.is_present && !input->trace.refusal;
        text_count(begin_field(grid, is_decoded ? "decoded" : "not decoded"), input->aux_bytes,
                   "byte");
        out_printf(out, " of %s trace", input->aux_kind);
        grid_take_scratch(grid);
    }
    if (input->trace.segments) {
        text_grouped(begin_field(grid, "segments"), input->trace.segments);
        out_text(out, ", ");
        text_grouped(out, input->trace.broken_segments);
        out_text(out, " with gaps");
        grid_take_scratch(grid);
        add_count_field(grid, "ambiguous", input->trace.ambiguous_unwinds, "unwind");
    }
}

static void write_fields(struct page *page, const struct input *input)
{
    struct grid *grid = grid_reset(&page->grid);
    list_fields(grid, input);
    if (grid->format == FORMAT_MARKDOWN) {
        grid_write_table(grid, page->out, 0);
        return;
    }
    for (size_t i = 0; i < grid->cells.count; i += grid->columns.count) {
        out_printf(page->out, "%-*s", FIELD_NAME_WIDTH, grid->cells.items[i].text);
        text_escape(page->out, grid->cells.items[i + 1].text, NULL);
        out_char(page->out, '\n');
    }
}

static void write_table(struct page *page)
{
    const struct profile *profile = page->profile;
    size_t top = page->layout->top, width = page->layout->width;
    vec_foreach (input, &profile->inputs) {
        out_text(page->out, input == profile->inputs.items ? "" : "\n");
        write_fields(page, input);
    }
    list_events(grid_reset(&page->grid), profile);
    grid_write_section(&page->grid, page->out, "Events", 0, width);
    list_tracepoint_fields(grid_reset(&page->grid), profile);
    grid_write_section(&page->grid, page->out, "Tracepoint fields", 0, 0);
    grid_write_section(&page->grid, page->out, "Processes",
                       list_processes(grid_reset(&page->grid), profile, top), width);
    grid_write_section(&page->grid, page->out, "Binaries",
                       list_objects(grid_reset(&page->grid), profile, top), width);
    /* A truncated cause or remedy is useless, so these tables ignore the terminal's width. */
    grid_write_section(&page->grid, page->out, "Missing names and callers",
                       list_causes(grid_reset(&page->grid), profile, page->causes, top), 0);
    list_trace_gaps(grid_reset(&page->grid), profile);
    grid_write_section(&page->grid, page->out, "Gaps in the trace", 0, 0);
    list_corruption(grid_reset(&page->grid), profile);
    grid_write_section(&page->grid, page->out, "Corruption", 0, 0);
}

static void write_input_json(struct json *json, const struct input *input)
{
    json_begin_object(json, NULL);
    json_text(json, "name", input->name);
    json_text(json, "format", input->format->name);
    json_text(json, "container", input->container);
    json_flag(json, "compressed", input->compressed);
    json_flag(json, "big_endian", input->big_endian);
    json_text(json, "recorder", input->recorder);
    json_text(json, "perf_version", input->perf_version);
    json_text(json, "command_line", input->command_line);
    json_text(json, "host", input->hostname);
    json_text(json, "kernel", input->os_release);
    json_text(json, "architecture", input->arch);
    json_text(json, "cpu", input->cpu_model);
    json_number(json, "cpus", input->cpus);
    json_number(json, "duration_ns", input->duration);
    json_number(json, "samples", input->samples);
    json_number(json, "lost", input->lost);
    json_number(json, "throttled", input->throttles);
    json_flag(json, "multiplexed", input->is_multiplexed);
    json_number(json, "unknown_records", input->unknown_records);
    json_number(json, "unknown_features", input->unknown_features);
    json_text(json, "aux_kind", input->aux_kind);
    json_number(json, "aux_bytes", input->aux_bytes);
    json_number(json, "faults", input->corruption.count + input->unlisted_corruption);
    json_number(json, "trace_segments", input->trace.segments);
    json_number(json, "trace_segments_with_gaps", input->trace.broken_segments);
    json_number(json, "ambiguous_unwinds", input->trace.ambiguous_unwinds);
    json_end_object(json);
}

static void write_json(struct page *page)
{
    const struct profile *profile = page->profile;
    size_t top = page->layout->top;
    struct json json;
    json_init(&json, page->out);
    json_begin_object(&json, NULL);
    json_begin_array(&json, "inputs");
    vec_foreach (input, &profile->inputs)
        write_input_json(&json, input);
    json_end_array(&json);

    list_events(grid_reset(&page->grid), profile);
    grid_write_json(&page->grid, &json, "events");
    list_processes(grid_reset(&page->grid), profile, top);
    grid_write_json(&page->grid, &json, "processes");
    list_objects(grid_reset(&page->grid), profile, top);
    grid_write_json(&page->grid, &json, "objects");
    write_percent(json_member(&json, "unnamed_percent"), page->causes->unnamed,
                  page->causes->total);
    write_percent(json_member(&json, "truncated_percent"), page->causes->truncated,
                  page->causes->total);
    list_causes(grid_reset(&page->grid), profile, page->causes, top);
    grid_write_json(&page->grid, &json, "gaps");
    list_searches(grid_reset(&page->grid), profile);
    grid_write_json(&page->grid, &json, "paths_tried");
    list_corruption(grid_reset(&page->grid), profile);
    grid_write_json(&page->grid, &json, "damage");
    list_trace_gaps(grid_reset(&page->grid), profile);
    grid_write_json(&page->grid, &json, "trace_gaps");
    json_end_object(&json);
}

void export_info(struct out *out, const struct profile *profile, const struct selection *selection,
                 const struct grid_layout *layout)
{
    struct cause_report causes = {0};
    if (selection)
        cause_report_init(&causes, selection);
    struct page page = {.out = out, .profile = profile, .causes = &causes, .layout = layout};
    grid_init(&page.grid, layout->format, false);
    if (format_is_for_people(layout->format)) {
        write_table(&page);
    } else if (layout->format == FORMAT_JSON) {
        write_json(&page);
    } else {
        list_events(&page.grid, profile);
        grid_write_csv(&page.grid, out);
    }
    grid_deinit(&page.grid);
    cause_report_deinit(&causes);
}
