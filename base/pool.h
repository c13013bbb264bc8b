/*
 * Worker threads. One thread owns the pool, submits jobs and waits for them; while it waits it
 * runs jobs itself, so a pool of one thread starts none and does the same work.
 */
#pragma once

#include "base/base.h"

#include <pthread.h>

struct pool;

/* Jobs that are waited for together. A zeroed group is empty. */
struct job_group {
    size_t unfinished;
};

typedef void job_fn(void *argument);

/* `threads` counts the owner. Workers start when there is work for them. */
struct pool *pool_create(unsigned threads);

/* Every group must have been waited for. */
void pool_destroy(struct pool *pool);

unsigned pool_threads(const struct pool *pool);

/* Jobs start in the order submitted. */
void pool_submit(struct pool *pool, struct job_group *group, job_fn *run, void *argument);

/* Returns when all jobs of the group are done. */
void pool_wait(struct pool *pool, struct job_group *group);

/* The same, but the owner runs other groups' jobs while it waits, so it may return late. */
void pool_help_until(struct pool *pool, struct job_group *group);

/* Runs one job of the group that has not started, if there is one. */
void pool_help_once(struct pool *pool, struct job_group *group);

/* Runs a job for each item of an array, with a pointer to the item, and waits for them all. */
#define pool_run_each(pool, run, items, count) \
    pool_run_array(pool, run, items, count, sizeof *(items))

void pool_run_array(struct pool *pool, job_fn *run, void *items, size_t count, size_t item_size);

/* Makes a mutex that spins before it sleeps, for a lock that is taken often and held briefly. */
void mutex_init_brief(pthread_mutex_t *mutex);

/* The number of CPUs that this process may use. */
unsigned pool_available_cpus(void);
