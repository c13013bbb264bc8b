#include "cli/batch/worker_threads.h"

#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/status_line.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Demanglers recurse deeply, and some C libraries give a thread little stack. */
#define STACK_SIZE (8 * MIB)

/* A signal handler may read a reply once it is ready, so it is kept until the end. */
struct reply {
    struct out messages;
    u8 result;
    atomic_bool is_ready, is_printed;
};

struct worker {
    struct worker_threads *all;
    pthread_t thread;
};

struct worker_threads {
    worker_task *run;
    void *context;
    struct worker *workers;
    size_t worker_count, task_count;
    struct reply *replies; /* by task */
    struct exit_hook on_exit;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t replied;
    size_t next_task;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct worker_threads *self = worker->all;
    pthread_mutex_lock(&self->lock);
    while (self->next_task < self->task_count) {
        size_t task = self->next_task++;
        pthread_mutex_unlock(&self->lock);

        struct reply *reply = &self->replies[task];
        interrupt_begin_task();
        log_collect(&reply->messages);
        reply->result = self->run(self->context, worker - self->workers, task);
        log_collect(NULL);
        reply->is_ready = true;
        interrupt_end_task();

        pthread_mutex_lock(&self->lock);
        pthread_cond_signal(&self->replied);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void print_waiting_messages(void *context)
{
    const struct worker_threads *self = context;
    for (struct reply *reply = self->replies; reply < self->replies + self->task_count; reply++) {
        if (reply->is_ready && !reply->is_printed &&
            !interrupt_print(reply->messages.bytes, reply->messages.size))
            return;
    }
}

struct worker_threads *worker_threads_create(size_t worker_count, size_t task_count,
                                             worker_task *run, void *context)
{
    struct worker_threads *self = NEW(struct worker_threads);
    *self = (struct worker_threads){.run = run,
                                    .context = context,
                                    .workers = NEW_ARRAY(struct worker, worker_count),
                                    .task_count = task_count,
                                    .replies = NEW_ARRAY(struct reply, task_count),
                                    .on_exit = {print_waiting_messages, self}};
    interrupt_run_on_exit(&self->on_exit);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->replied, NULL);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (; self->worker_count < worker_count; self->worker_count++) {
        struct worker *worker = &self->workers[self->worker_count];
        worker->all = self;
        if (pthread_create(&worker->thread, &attributes, work, worker) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    return self;
}

void worker_threads_destroy(struct worker_threads *self)
{
    for (size_t i = 0; i < self->worker_count; i++)
        pthread_join(self->workers[i].thread, NULL);
    interrupt_run_on_exit(NULL);
    for (size_t i = 0; i < self->task_count; i++)
        out_deinit(&self->replies[i].messages);
    pthread_cond_destroy(&self->replied);
    pthread_mutex_destroy(&self->lock);
    free(self->workers);
    free(self->replies);
    free(self);
}

bool worker_threads_take(struct worker_threads *self, size_t task, u8 *result)
{
    if (!self->worker_count)
        return false;
    struct reply *reply = &self->replies[task];
    pthread_mutex_lock(&self->lock);
    while (!reply->is_ready)
        pthread_cond_wait(&self->replied, &self->lock);
    pthread_mutex_unlock(&self->lock);

    *result = reply->result;
    status_line_replace(STDERR_FILENO, reply->messages.bytes, reply->messages.size);
    reply->is_printed = true;
    return true;
}
