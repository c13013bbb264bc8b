#include "cli/terminal/progress.h"

#include "base/text.h"
#include "cli/terminal/status_line.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DRAW_DELAY (NS_PER_SECOND / 2)
#define INTERVAL (NS_PER_SECOND / 10)
#define BAR_WIDTH 20
#define MARKER_WIDTH 3

struct progress {
    pthread_t painter;
    size_t input_count;
    unsigned frame;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    bool has_ended;
    size_t position;
    char *name;

    /* NULL until data arrives, since ssh may still be prompting on the terminal. */
    const char *activity;
    enum load_stage stage;
    u64 done, total;
};

static const char *const activities[] = {
    [STAGE_READING] = "reading",
    [STAGE_COUNTING] = "reading",
    [STAGE_DECODING] = "decoding",
    [STAGE_NAMING] = "naming",
};

/* With several inputs, the bar shows the progress through all of them. */
static void write_bar(struct out *line, const struct progress *self)
{
    double share = self->total ? (double)MIN(self->done, self->total) / (double)self->total : 0;
    if (self->input_count > 1)
        share = ((double)self->position + (self->stage == STAGE_NAMING ? 1 : share)) /
                (double)self->input_count;
    bool is_known = self->total || self->input_count > 1;
    size_t first = is_known ? 0 : self->frame % (BAR_WIDTH - MARKER_WIDTH + 1),
           filled = is_known ? (size_t)(share * BAR_WIDTH) : MARKER_WIDTH;
    out_char(line, '[');
    out_repeat(line, '-', first);
    out_repeat(line, '#', filled);
    out_repeat(line, '-', BAR_WIDTH - first - filled);
    out_text(line, "] ");
    if (is_known)
        out_printf(line, "%3d%%  ", (int)(100 * share));
    if (self->input_count > 1)
        out_printf(line, "%zu/%zu ", self->position + 1, self->input_count);
    if (!self->total && self->stage == STAGE_READING && self->done)
        out_printf(line, "%.1f MB  ", (double)self->done / MIB);
    if (self->stage == STAGE_COUNTING) {
        text_count(line, self->done, "sample");
        out_text(line, "  ");
    }
}

/* The caller frees it. A name that is too long loses its start, which tells the least. */
static char *compose(const struct progress *self, size_t width)
{
    struct out line = {0}, name = {0};
    write_bar(&line, self);
    out_printf(&line, "%s ", self->activity);
    text_escape(&name, self->name, NULL);
    line.size = MIN(line.size, width);
    char *text =
        mem_printf("%s%s", out_string(&line), text_suffix(out_string(&name), width - line.size));
    out_deinit(&line);
    out_deinit(&name);
    return text;
}

/* Sleeps, and returns false if the bar ended meanwhile. The caller holds the lock. */
static bool wait_for(struct progress *self, u64 nanoseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    nanoseconds += until.tv_nsec;
    until.tv_sec += (time_t)(nanoseconds / NS_PER_SECOND);
    until.tv_nsec = (long)(nanoseconds % NS_PER_SECOND);
    while (!self->has_ended && pthread_cond_timedwait(&self->ended, &self->lock, &until) == 0)
        continue;
    return !self->has_ended;
}

static void *paint(void *argument)
{
    struct progress *self = argument;
    pthread_mutex_lock(&self->lock);
    for (u64 delay = FIRST_DRAW_DELAY; wait_for(self, delay); delay = INTERVAL, self->frame++) {
        size_t width = status_line_width();
        char *text = width && self->activity ? compose(self, width) : NULL;
        pthread_mutex_unlock(&self->lock); /* a terminal can be slow, and the work must not wait */
        if (text)
            status_line_draw(text);
        free(text);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

struct progress *progress_create(size_t input_count)
{
    if (!status_line_is_possible())
        return NULL;
    struct progress *self = NEW(struct progress);
    self->input_count = input_count;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->ended, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&self->lock, NULL);
    if (pthread_create(&self->painter, NULL, paint, self) != 0)
        self->has_ended = true;
    return self;
}

void progress_end(struct progress *self)
{
    if (!self || self->has_ended)
        return;
    pthread_mutex_lock(&self->lock);
    self->has_ended = true;
    pthread_cond_signal(&self->ended);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->painter, NULL);
    status_line_replace(STDERR_FILENO, NULL, 0);
}

void progress_destroy(struct progress *self)
{
    if (!self)
        return;
    progress_end(self);
    pthread_cond_destroy(&self->ended);
    pthread_mutex_destroy(&self->lock);
    free(self->name);
    free(self);
}

static void on_report(void *context, enum load_stage stage, u64 done, u64 total)
{
    struct progress *self = context;
    pthread_mutex_lock(&self->lock);
    self->activity = activities[stage];
    self->stage = stage;
    self->done = done;
    self->total = total;
    pthread_mutex_unlock(&self->lock);
}

struct progress_sink progress_sink(struct progress *self)
{
    return (struct progress_sink){.context = self, .report = self ? on_report : NULL};
}

static void begin(struct progress *self, size_t position, const char *activity,
                  enum load_stage stage, const char *name)
{
    pthread_mutex_lock(&self->lock);
    free(self->name);
    self->name = mem_strdup(text_equal(name, "-") ? "standard input" : name);
    self->position = position;
    self->activity = activity;
    self->stage = stage;
    self->done = self->total = 0;
    pthread_mutex_unlock(&self->lock);
}

void progress_begin_input(struct progress *self, size_t position, const char *name)
{
    if (self)
        begin(self, position, position ? activities[STAGE_READING] : NULL, STAGE_READING, name);
}

void progress_begin_baseline(struct progress *self, const char *name)
{
    if (self)
        begin(self, self->position, activities[STAGE_READING], STAGE_READING, name);
}

void progress_begin_output(struct progress *self, const char *name)
{
    if (self) /* to the bar, all that follows the reading is alike */
        begin(self, self->position, "writing", STAGE_NAMING, name);
}
