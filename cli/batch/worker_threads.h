/*
 * Runs numbered tasks on threads, and hands back their results and messages in order. A task may
 * log and write files as the main thread does. A signal that ends the program lets the tasks that
 * have begun finish first, and then prints the messages that were not handed back yet.
 *
 * Nothing here fails. If the system refuses every thread, the caller does the tasks itself.
 */
#pragma once

#include "base/base.h"

struct worker_threads;

/* `worker` is the number of the thread, from 0. */
typedef u8 worker_task(void *context, size_t worker, size_t task);

struct worker_threads *worker_threads_create(size_t worker_count, size_t task_count,
                                             worker_task *run, void *context);

/* Every task must have been taken. */
void worker_threads_destroy(struct worker_threads *workers);

/* Waits for a task, and prints what it logged. Returns false if there is no thread to do it. */
bool worker_threads_take(struct worker_threads *workers, size_t task, u8 *result);
