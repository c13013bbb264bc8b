#include "cli/batch/worker_processes.h"

#include "base/containers/vec.h"
#include "base/io/file.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/status_line.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * A worker's standard error is a socket, from which it also reads the number of each task. It ends
 * a task's messages with a NUL, which no message has, and the result.
 */
#define ENDING_SIZE 2
#define READ_SIZE (4 * KIB)

struct worker_processes {
    /* These are by worker. Only one that has a task has a socket; the others have -1. */
    VEC(struct pollfd) sockets;
    size_t *tasks;
    pid_t *pids; /* with a 0 at the end */
    size_t busy_count;

    struct out *replies; /* by task */
    size_t task_count, next_task;
    bool has_lost_worker;
};

static _Noreturn void serve(int socket, worker_task *run, void *context)
{
    interrupt_end_with_parent();
    status_line_abandon();
    int failure = dup2(socket, STDERR_FILENO) < 0;
    close(socket);
    size_t task;
    while (!failure && file_read(STDERR_FILENO, &task, sizeof task, &failure) == sizeof task) {
        u8 ending[ENDING_SIZE] = {'\0', run(context, task)};
        failure = write_all(STDERR_FILENO, ending, sizeof ending);
    }
    _exit(0);
}

static bool start_worker(struct worker_processes *self, worker_task *run, void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    /* If a standard stream is closed, what is printed to it must not reach a worker. */
    pid_t pid = ends[0] > STDERR_FILENO ? fork() : -1;
    if (pid == 0) {
        close(ends[0]);
        vec_foreach (other, &self->sockets)
            close(other->fd);
        serve(ends[1], run, context);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    self->pids[self->sockets.count] = pid;
    vec_push(&self->sockets, {.fd = ends[0], .events = POLLIN});
    self->busy_count++;
    return true;
}

/* A worker exits when its socket is closed. */
static void give_task_or_dismiss(struct worker_processes *self, size_t worker)
{
    int *socket = &self->sockets.items[worker].fd;
    if (!self->has_lost_worker && self->next_task < self->task_count &&
        write_all(*socket, &self->next_task, sizeof self->next_task) == 0) {
        self->tasks[worker] = self->next_task++;
        return;
    }
    close(*socket);
    *socket = -1;
    self->busy_count--;
}

struct worker_processes *worker_processes_create(size_t worker_count, size_t task_count,
                                                 worker_task *run, void *context)
{
    struct worker_processes *self = NEW(struct worker_processes);
    *self = (struct worker_processes){.tasks = NEW_ARRAY(size_t, worker_count),
                                      .pids = NEW_ARRAY(pid_t, worker_count + 1),
                                      .replies = NEW_ARRAY(struct out, task_count),
                                      .task_count = task_count};
    while (self->sockets.count < worker_count && start_worker(self, run, context))
        continue;
    interrupt_stop_on_exit(self->pids);
    for (size_t i = 0; i < self->sockets.count; i++)
        give_task_or_dismiss(self, i);
    return self;
}

void worker_processes_destroy(struct worker_processes *self)
{
    interrupt_stop_on_exit(NULL);
    for (const pid_t *pid = self->pids; *pid; pid++)
        waitpid(*pid, NULL, 0);
    vec_deinit(&self->sockets);
    free(self->tasks);
    free(self->pids);
    free(self->replies);
    free(self);
}

static bool is_complete(const struct out *reply)
{
    return reply->size >= ENDING_SIZE && reply->bytes[reply->size - ENDING_SIZE] == '\0';
}

static void read_reply(struct worker_processes *self, size_t worker)
{
    struct out *reply = &self->replies[self->tasks[worker]];
    ssize_t size = read(self->sockets.items[worker].fd, out_room(reply, READ_SIZE), READ_SIZE);
    if (size < 0 && errno == EINTR)
        return;
    if (size > 0)
        reply->size += size;
    else
        self->has_lost_worker = true; /* memory may be short, so the others get no more tasks */
    if (size <= 0 || is_complete(reply))
        give_task_or_dismiss(self, worker);
}

bool worker_processes_take(struct worker_processes *self, size_t task, u8 *result)
{
    struct out *reply = &self->replies[task];
    while (!is_complete(reply) && self->busy_count) {
        if (poll(self->sockets.items, self->sockets.count, -1) < 0)
            continue;
        for (size_t i = 0; i < self->sockets.count; i++) {
            if (self->sockets.items[i].revents)
                read_reply(self, i);
        }
    }
    bool has_result = is_complete(reply);
    if (has_result) {
        *result = (u8)reply->bytes[reply->size - 1];
        status_line_replace(STDERR_FILENO, reply->bytes, reply->size - ENDING_SIZE);
    }
    out_deinit(reply);
    return has_result;
}
