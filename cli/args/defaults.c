#include "cli/args/defaults.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/args/values.h"
#include "cli/commands/commands.h"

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

static void choose_layout(struct request *request)
{
    const char *dot = request->output ? strrchr(path_base(request->output), '.') : NULL;
    enum format usual = request->command->default_format;
    if (!request->has_format)
        request->layout.format = usual;
    if (dot && !request->has_format) {
        char *extension = mem_strdup(dot + 1);
        for (char *c = extension; *c; c++)
            *c = (char)tolower((u8)*c);
        format_named(extension, &request->layout.format);
        if (request->layout.format == FORMAT_SVG && !request->command->chart_file)
            request->layout.format = usual;
        free(extension);
    }
    if (!request->has_top && request->layout.format == FORMAT_TABLE)
        request->layout.top = DEFAULT_TOP;
    struct winsize terminal;
    bool is_shown = (!request->output || text_equal(request->output, "-")) && isatty(STDOUT_FILENO);
    if (is_shown && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0)
        request->layout.width = terminal.ws_col;
    const char *no_color = getenv("NO_COLOR"), *kind = getenv("TERM");
    request->layout.colored =
        is_shown && !(no_color && *no_color) && kind && !text_equal(kind, "dumb");
}

static void choose_keys(struct request *request)
{
    struct stats_keys *keys = &request->keys;
    enum granularity grain = request->transforms.granularity;
    bool takes_any = !request->command->keys;
    if (grain == GRAIN_OBJECT && takes_any && !keys->only_unmatched)
        keys->list[keys->count++] = KEY_OBJECT;
    else if (grain != GRAIN_ADDRESS || takes_any)
        keys->list[keys->count++] =
            grain || keys->only_unmatched ? KEY_FUNCTION : request->command->default_key;
    if (grain == GRAIN_LINE || grain == GRAIN_ADDRESS)
        keys->list[keys->count++] = grain == GRAIN_LINE ? KEY_LINE : KEY_ADDRESS;
}

static void follow_transforms(struct request *request)
{
    struct transforms *transforms = &request->transforms;
    struct name_style *name_style = &request->name_style;
    name_style->lines |= transforms->granularity == GRAIN_LINE;
    name_style->all_addresses = transforms->granularity == GRAIN_ADDRESS;
    name_style->addresses |= name_style->all_addresses;
    name_style->by_cpu = transforms->root == PARTS_CPUS;
    transforms->only_branches = request->command == &commands[COMMAND_BRANCHES];
}

void fill_defaults(struct request *request)
{
    bool stdin_is_base = false;
    vec_foreach (base, &request->bases)
        stdin_is_base |= text_equal(*base, "-");
    request->names_no_input = !request->inputs.count && !request->batch.lists.count;
    if (request->names_no_input)
        vec_push(&request->inputs, stdin_has_input() && !stdin_is_base ? "-" : DEFAULT_INPUT);
    if (!request->threads)
        request->threads = pool_available_cpus();
    if (request->command == &commands[COMMAND_BATCH]) /* the rest is up to its parts */
        return;

    if (!request->keys.count)
        choose_keys(request);
    follow_transforms(request);
    request->name_style.categories |=
        request->categories && request->command == &commands[COMMAND_FLAMEGRAPH];
    choose_layout(request);
    request->load.details =
        request->command->details(request) | transforms_details(&request->transforms);
    vec_foreach (event, &request->events)
        vec_push(&request->load.events, *event);
    if (request->per)
        vec_push(&request->load.events, request->per);
    request->load.chosen = (struct chosen_events){request->load.events, !request->events.count};
    /* These two show only real functions, but a transform may ask for an inlined one. */
    bool is_outline =
        request->command->streams || (request->command == &commands[COMMAND_HEATMAP] &&
                                      (request->load.details & DETAIL_NO_CALLERS));
    request->load.symbols.inlines = !request->no_inline && !is_outline;
    request->load.symbols.lines = request->load.details & DETAIL_LINES;
}
