/*
 * Runs numbered tasks in forked copies of this process, and hands back their results and messages
 * in order.
 *
 * They are processes and not threads because a copy begins with all the symbol files that were
 * loaded, in shared pages, whereas the symbol cache lends a file to one thread at a time. A copy
 * also has its own heap, temporary file and watches on mapped files, which are all global.
 *
 * Nothing here fails. If a worker cannot be started or dies, some tasks have no result, and the
 * caller does those itself.
 */
#pragma once

#include "base/base.h"

struct worker_processes;

typedef u8 worker_task(void *context, size_t task);

/* Only the calling thread is copied, so no other may hold a lock that a task takes. */
struct worker_processes *worker_processes_create(size_t worker_count, size_t task_count,
                                                 worker_task *run, void *context);

/* Every task must have been taken. */
void worker_processes_destroy(struct worker_processes *workers);

/*
 * Waits for a task, and prints what it wrote to standard error. Returns false if it has no result,
 * and then no worker is running any more.
 */
bool worker_processes_take(struct worker_processes *workers, size_t task, u8 *result);
