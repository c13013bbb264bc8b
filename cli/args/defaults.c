#include "cli/args/defaults.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/args/values.h"
#include "cli/commands/commands.h"
#include "profile/ancestry.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_INPUT "perf.data"
#define DEFAULT_TOP 30

static bool stdin_has_input(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
            (S_ISREG(status.st_mode) && status.st_size));
}

static void choose_layout(struct options *options)
{
    const char *dot = options->output ? strrchr(path_base(options->output), '.') : NULL;
    enum format usual = options->command->default_format;
    if (!options->exporter.has_format)
        options->exporter.layout.format = usual;
    if (dot && !options->exporter.has_format) {
        char *extension = mem_strdup(dot + 1);
        for (char *c = extension; *c; c++)
            *c = (char)tolower((u8)*c);
        format_from_name(extension, &options->exporter.layout.format);
        if (options->exporter.layout.format == FORMAT_SVG && !options->command->chart_file)
            options->exporter.layout.format = usual;
        free(extension);
    }
    if (!options->exporter.has_top && format_is_for_people(options->exporter.layout.format))
        options->exporter.layout.top = DEFAULT_TOP;
    struct winsize terminal;
    bool is_shown = (!options->output || text_equal(options->output, "-")) && isatty(STDOUT_FILENO);
    if (is_shown && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0)
        options->exporter.layout.width = terminal.ws_col;
    const char *no_color = getenv("NO_COLOR"), *kind = getenv("TERM");
    options->exporter.layout.colored =
        is_shown && !(no_color && *no_color) && kind && !text_equal(kind, "dumb");
}

static void choose_keys(struct options *options)
{
    struct stats_keys *keys = &options->exporter.keys;
    enum granularity granularity = options->spec.transforms.granularity;
    bool takes_any = !options->command->keys;
    if (keys->count + 2 > GROUPED_KEY_LIMIT)
        return;
    if (granularity == GRANULARITY_OBJECT && takes_any && !keys->only_unmatched)
        keys->list[keys->count++] = KEY_OBJECT;
    else if (granularity != GRANULARITY_ADDRESS || takes_any)
        keys->list[keys->count++] =
            granularity || keys->only_unmatched ? KEY_FUNCTION : options->command->default_key;
    if (granularity == GRANULARITY_LINE || granularity == GRANULARITY_ADDRESS)
        keys->list[keys->count++] = granularity == GRANULARITY_LINE ? KEY_LINE : KEY_ADDRESS;
}

static void follow_transforms(struct options *options)
{
    struct transforms *transforms = &options->spec.transforms;
    struct name_style *name_style = &options->exporter.name_style;
    name_style->lines |= transforms->granularity == GRANULARITY_LINE;
    name_style->all_addresses = transforms->granularity == GRANULARITY_ADDRESS;
    name_style->addresses |= name_style->all_addresses;
    name_style->by_cpu = transforms->root.kind == PARTS_CPUS;
}

void fill_command_defaults(struct options *options)
{
    const struct command *command = options->command;
    struct profile_spec *spec = &options->spec;
    struct load_options *load = &spec->load;
    const struct stats_keys *keys = &options->exporter.keys;
    if (!stats_keys_see_frames(keys) && (!keys->count || command->keys))
        choose_keys(options);
    follow_transforms(options);
    choose_layout(options);

    if (load->plan.frames.wakers && !options->selection.events.count)
        vec_push(&options->selection.events, derived_event_names[DERIVED_OFF_CPU]);
    vec_foreach (event, &options->selection.events)
        vec_push(&load->events, *event);
    if (options->selection.per)
        vec_push(&load->events, options->selection.per);
    load->chosen = (struct chosen_events){.names = load->events,
                                          .has_default = !options->selection.events.count};
    load->symbols.inlines = !options->no_inline;
    spec->bases = options->bases;
    spec->only_describes = command->describes;
    transforms_plan(&spec->transforms, &load->plan);
    if (spec->roots_in_ancestry)
        load_plan_add_label(&load->plan, ANCESTRY_KEY);
    command->plan(options);
    load->symbols.lines = load->plan.frames.lines;
    spec->categorizes |= options->exporter.name_style.categories || keys->only_unmatched ||
                         stats_keys_have(keys, KEY_CATEGORY);
}

void fill_defaults(struct options *options)
{
    bool stdin_is_base = false;
    vec_foreach (base, &options->bases)
        stdin_is_base |= text_equal(*base, "-");
    options->names_no_input = !options->inputs.count && !options->batch.lists.count;
    if (options->names_no_input)
        vec_push(&options->inputs, stdin_has_input() && !stdin_is_base ? "-" : DEFAULT_INPUT);
    if (!options->threads)
        options->threads = pool_available_cpus();
    if (!options->command->is_batch)
        fill_command_defaults(options);
}
