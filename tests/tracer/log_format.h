/*
 * The step log: what a program did, as the stepper or the Valgrind tool saw it. The encoder and
 * tests/support/pt_log.py read it.
 *
 * A record is a header and `words` 8-byte words, in the host's byte order. It belongs to the thread
 * that the last LOG_THREAD named. Only instructions that completed are steps, and one with a REP
 * prefix is a single step.
 */
#pragma once

#include <stdint.h>

enum log_type {
    LOG_STEP,   /* value: which LOG_CODE, from 0; body: the stack pointer before it, or nothing */
    LOG_CODE,   /* body: struct log_code */
    LOG_THREAD, /* value: the thread's id */
    LOG_TASK,   /* body: struct log_task, which this thread made; the first has no maker */
    LOG_NAME,   /* value: whether exec gave it; body: a string */
    LOG_VDSO,   /* body: the image that the next LOG_MAP maps */
    LOG_MAP,    /* body: struct log_map and a path; only executable memory is logged */
    LOG_SIGNAL, /* value: a signal whose handler runs next; body: struct log_position */
    LOG_EXIT,   /* body: struct log_position */
};

struct log_header {
    uint16_t type, words;
    uint32_t value;
};

struct log_code {
    uint64_t address;
    uint8_t bytes[16];
    uint8_t length, bits;
    uint8_t kind; /* an enum instruction_kind, from the stepper only */
    uint8_t unused[5];
};

/* The instruction that would have run next. */
struct log_position {
    uint64_t address, stack_pointer;
};

struct log_task {
    uint32_t pid, tid;
};

struct log_map {
    uint64_t start, end, file_offset, inode;
    uint32_t major, minor;
};
