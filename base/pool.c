#include "base/pool.h"

#include "base/containers/vec.h"
#include "base/memory_limit.h"

#include <sched.h>

/* Demanglers recurse deeply, and some C libraries give a thread little stack. */
#define WORKER_STACK_SIZE (8 * MIB)

/* Under `ulimit -v`, the stacks must leave most of the room to the work itself. */
#define VIRTUAL_MEMORY_PER_THREAD (8 * WORKER_STACK_SIZE)

struct job {
    struct job *next;
    struct job_group *group;
    job_fn *run;
    void *argument;
};

struct pool {
    pthread_mutex_t lock; /* guards all of this, and each group's count */
    pthread_cond_t job_added, job_finished;
    struct job *queue, **queue_end;
    VEC(pthread_t) workers;
    unsigned threads;
    size_t queued, idle;
    bool closing;
};

struct pool *pool_create(unsigned threads)
{
    struct pool *pool = NEW(struct pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->job_added, NULL);
    pthread_cond_init(&pool->job_finished, NULL);
    pool->queue_end = &pool->queue;
    pool->threads = MIN(threads, MAX(virtual_memory_limit() / VIRTUAL_MEMORY_PER_THREAD, 1));
    return pool;
}

void pool_destroy(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->job_added);
    pthread_mutex_unlock(&pool->lock);
    vec_foreach (worker, &pool->workers)
        pthread_join(*worker, NULL);
    vec_deinit(&pool->workers);
    pthread_cond_destroy(&pool->job_added);
    pthread_cond_destroy(&pool->job_finished);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned pool_threads(const struct pool *pool)
{
    return pool->threads;
}

/* Runs the oldest job of `group`, or of any group if that is NULL. The lock is held around it. */
static bool run_queued_job(struct pool *pool, const struct job_group *group)
{
    struct job **link = &pool->queue;
    while (*link && group && (*link)->group != group)
        link = &(*link)->next;
    struct job *job = *link;
    if (!job)
        return false;
    *link = job->next;
    if (!job->next)
        pool->queue_end = link;
    pool->queued--;

    pthread_mutex_unlock(&pool->lock);
    job->run(job->argument);
    pthread_mutex_lock(&pool->lock);

    job->group->unfinished--;
    pthread_cond_signal(&pool->job_finished);
    free(job);
    return true;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (run_queued_job(pool, NULL))
            continue;
        pool->idle++;
        pthread_cond_wait(&pool->job_added, &pool->lock);
        pool->idle--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* If the system refuses a thread, the others do its share. */
static void start_worker(struct pool *pool)
{
    pthread_attr_t attributes;
    pthread_t worker;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    if (pthread_create(&worker, &attributes, work, pool) == 0)
        vec_push(&pool->workers, worker);
    pthread_attr_destroy(&attributes);
}

void pool_submit(struct pool *pool, struct job_group *group, job_fn *run, void *argument)
{
    struct job *job = NEW(struct job);
    *job = (struct job){.group = group, .run = run, .argument = argument};

    pthread_mutex_lock(&pool->lock);
    *pool->queue_end = job;
    pool->queue_end = &job->next;
    group->unfinished++;
    if (++pool->queued > pool->idle && pool->workers.count + 1 < pool->threads)
        start_worker(pool);
    pthread_cond_signal(&pool->job_added);
    pthread_mutex_unlock(&pool->lock);
}

static void wait_for(struct pool *pool, struct job_group *group, const struct job_group *helped)
{
    pthread_mutex_lock(&pool->lock);
    while (group->unfinished) {
        if (!run_queued_job(pool, helped))
            pthread_cond_wait(&pool->job_finished, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(struct pool *pool, struct job_group *group)
{
    wait_for(pool, group, group);
}

void pool_help_until(struct pool *pool, struct job_group *group)
{
    wait_for(pool, group, NULL);
}

void pool_help_once(struct pool *pool, struct job_group *group)
{
    pthread_mutex_lock(&pool->lock);
    run_queued_job(pool, group);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run_array(struct pool *pool, job_fn *run, void *items, size_t count, size_t item_size)
{
    if (count == 1) {
        run(items);
        return;
    }
    struct job_group group = {0};
    for (size_t i = 0; i < count; i++)
        pool_submit(pool, &group, run, (u8 *)items + i * item_size);
    pool_wait(pool, &group);
}

void mutex_init_brief(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

unsigned pool_available_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (unsigned)CPU_COUNT(&cpus) : 1;
}
