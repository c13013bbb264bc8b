/*
 * The libFuzzer targets, which are all in one program. It runs in a folder that seeds.py has laid
 * out, whose name says which target is meant, and it writes nowhere else.
 */
#pragma once

#include "base/base.h"

/* Each of these takes any bytes. */
void fuzz_perfdata(struct span input);
void fuzz_pt_packets(struct span input);
void fuzz_pt_flow(struct span input);
void fuzz_unwind(struct span input);
void fuzz_elf(struct span input);
void fuzz_jitdump(struct span input);
void fuzz_perf_map(struct span input);
void fuzz_kallsyms(struct span input);
void fuzz_folded(struct span input);
void fuzz_pprof(struct span input);
void fuzz_hpctoolkit(struct span input);
void fuzz_perf_script(struct span input);
void fuzz_tracepoints(struct span input);
void fuzz_categories(struct span input);

/* Runs perfconv with the words of `line`, and checks all that it would have shown. */
void run_perfconv(const char *line);

/* Nothing but UTF-8 that a terminal would show as it is. */
void check_is_plain_text(struct span text);

/* A failure is a finding. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);
