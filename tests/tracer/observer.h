/* Puts what the stepper sees into the step log, telling each instruction and mapping once. */
#pragma once

#include "base/containers/table.h"
#include "tests/tracer/instruction.h"
#include "tests/tracer/log.h"
#include "tests/tracer/proc.h"

struct observed_process {
    int pid;
    int memory; /* a descriptor */
    mapping_vec mappings;
};

struct observed_thread {
    int tid, pid;
    char name[NAME_SIZE];
};

struct observer {
    struct out log;
    int tid; /* whose records are being written */
    TABLE(struct log_code) codes;
    TABLE(struct observed_process) processes;
    TABLE(struct observed_thread) threads;
};

void observer_init(struct observer *observer, const char *log_path);
void observer_deinit(struct observer *observer);

/* The descriptor of a thread's memory. */
int observer_memory(struct observer *observer, int tid);

/* Returns the instruction's number in the log, or NO_ID if there is none at that address. */
u32 observe_code(struct observer *observer, int tid, u64 address, unsigned bits,
                 struct instruction *instruction);

void observe_step(struct observer *observer, int tid, u32 code, u64 stack_pointer);

/* LOG_SIGNAL or LOG_EXIT. */
void observe_stop(struct observer *observer, int tid, enum log_type type, u32 value,
                  struct log_position position);

/* `maker` is 0 for the first thread. */
void observe_task(struct observer *observer, int maker, int tid);
void observe_exec(struct observer *observer, int tid);

/* Looks for a new name and new code, as any system call may have brought. */
void observe_changes(struct observer *observer, int tid);
