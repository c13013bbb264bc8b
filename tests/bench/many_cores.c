/*
 * A library for LD_PRELOAD that finds how long a program would run if each of its threads had a
 * core to itself, whatever the number of cores and the load of this machine.
 *
 * Only one thread runs at a time. Each has a clock, which advances by the CPU time that it uses,
 * and a thread that is woken starts no earlier than the thread that woke it. At every use of a
 * mutex or a condition variable, the turn passes to the thread whose clock is earliest. So the
 * threads take their jobs and contend for their locks in the order that they would on many cores.
 *
 * It knows no other way to share work: the first thread to reach a loop over an atomic counter does
 * all of it. Nor does it model the contention for memory, or the delay of waking a core.
 *
 * At exit it writes two numbers of seconds to the file that MANY_CORES_RESULT names: the main
 * thread's clock, and the CPU time that the process has really used.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define THREAD_LIMIT 1024

/* Reading a CPU clock takes a system call, so a thread does it at most once in this many ns. */
#define READING_INTERVAL 10000

struct thread {
    sem_t turn;
    int64_t clock;
    int64_t cpu_time, real_time; /* when the clock was last advanced */
    const void *awaited;         /* what it is blocked on, or NULL */
    int has_ended;
    pthread_t id;
    void *(*run)(void *);
    void *argument;
};

/* Only the thread whose turn it is touches these. */
static struct thread threads[THREAD_LIMIT], *current = threads, *threads_end = threads + 1;

__attribute__((constructor)) static void start(void)
{
    sem_init(&threads->turn, 0, 0);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void advance_clock(void)
{
    int64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    current->clock += cpu_time - current->cpu_time;
    current->cpu_time = cpu_time;
    current->real_time = read_clock(CLOCK_MONOTONIC);
}

/* The CPU time that goes into changing turns is left off the clock. */
static void await_turn(struct thread *self)
{
    while (sem_wait(&self->turn) != 0)
        continue;
    self->real_time = read_clock(CLOCK_MONOTONIC);
    self->cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Gives the turn to the earliest thread that can run, and returns when it comes back. */
static void pass_turn(void)
{
    struct thread *self = current, *earliest = NULL;
    advance_clock();
    for (struct thread *one = threads; one < threads_end; one++) {
        if (!one->awaited && !one->has_ended && (!earliest || one->clock < earliest->clock))
            earliest = one;
    }
    if (!earliest)
        abort();
    if (earliest == self)
        return;
    current = earliest;
    sem_post(&earliest->turn);
    if (!self->has_ended)
        await_turn(self);
}

static void let_earlier_threads_run(void)
{
    if (read_clock(CLOCK_MONOTONIC) - current->real_time > READING_INTERVAL)
        pass_turn();
}

static void block_on(const void *awaited)
{
    current->awaited = awaited;
    pass_turn();
}

static void wake(const void *awaited, int count)
{
    for (struct thread *one = threads; one < threads_end && count; one++) {
        if (one->awaited == awaited) {
            one->awaited = NULL;
            one->clock = one->clock > current->clock ? one->clock : current->clock;
            count--;
        }
    }
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    let_earlier_threads_run();
    while (pthread_mutex_trylock(mutex) != 0)
        block_on(mutex);
    return 0;
}

static int release(pthread_mutex_t *mutex)
{
    static int (*unlock)(pthread_mutex_t *);
    if (!unlock)
        *(void **)&unlock = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    wake(mutex, 1);
    return unlock(mutex);
}

/* Earlier threads run first, so that those which want the mutex find it still held. */
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    let_earlier_threads_run();
    return release(mutex);
}

int pthread_cond_wait(pthread_cond_t *restrict cond, pthread_mutex_t *restrict mutex)
{
    let_earlier_threads_run();
    release(mutex);
    block_on(cond);
    return pthread_mutex_lock(mutex);
}

int pthread_cond_signal(pthread_cond_t *cond)
{
    let_earlier_threads_run();
    wake(cond, 1);
    return 0;
}

int pthread_cond_broadcast(pthread_cond_t *cond)
{
    let_earlier_threads_run();
    wake(cond, THREAD_LIMIT);
    return 0;
}

static void *run_thread(void *argument)
{
    struct thread *self = argument;
    await_turn(self);
    void *result = self->run(self->argument);
    pass_turn();
    self->has_ended = 1;
    wake(self, 1);
    pass_turn();
    return result;
}

int pthread_create(pthread_t *restrict newthread, const pthread_attr_t *restrict attr,
                   void *(*start_routine)(void *), void *restrict arg)
{
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    if (threads_end == threads + THREAD_LIMIT)
        abort();
    advance_clock();
    struct thread *thread = threads_end++;
    *thread = (struct thread){.clock = current->clock, .run = start_routine, .argument = arg};
    sem_init(&thread->turn, 0, 0);
    if (create(&thread->id, attr, run_thread, thread) != 0)
        abort();
    *newthread = thread->id;
    return 0;
}

int pthread_join(pthread_t th, void **thread_return)
{
    int (*join)(pthread_t, void **);
    *(void **)&join = dlsym(RTLD_NEXT, "pthread_join");
    pass_turn();
    for (struct thread *one = threads + 1; one < threads_end; one++) {
        if (!one->has_ended && pthread_equal(one->id, th))
            block_on(one);
    }
    return join(th, thread_return);
}

__attribute__((destructor)) static void write_result(void)
{
    advance_clock();
    const char *path = getenv("MANY_CORES_RESULT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%f %f\n", (double)current->clock / 1e9,
                (double)read_clock(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
        fclose(file);
    }
}
