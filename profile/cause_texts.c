/*
 * The code, message and remedy for each `enum cause`. Scripts rely on the codes, which never
 * change.
 */
#include "profile/analysis/cause_report.h"

#define POINT_TO_BUILD "give the directory of the recorded build with --search DIR, or record again"

static const struct cause_text texts[CAUSE_COUNT] = {
    [CAUSE_NOT_FOUND] = {"not_found", "not found",
                         "give the directory of a copy with --search DIR, or a copy of the whole "
                         "file system with --symfs DIR"},
    [CAUSE_UNREADABLE] = {"unreadable", "permission denied",
                          "run perfconv as a user who can read it"},
    [CAUSE_CORRUPT] = {"corrupt", "not a valid ELF file",
                       "give the directory of an intact copy with --search DIR"},
    [CAUSE_CANNOT_MAP] = {"cannot_map", "the file could not be mapped into memory",
                          "raise the limit with `ulimit -v`; if there is none, copy the file to a "
                          "local disk and give its directory with --search DIR"},
    [CAUSE_OTHER_BUILD] = {"other_build_id", "the file on disk has a different build ID",
                           POINT_TO_BUILD},
    [CAUSE_CHANGED] = {"changed", "rebuilt or replaced since it was recorded", POINT_TO_BUILD},
    [CAUSE_SIZE_MISFIT] = {"changed",
                           "rebuilt or replaced: the code in the file on disk has a different size",
                           POINT_TO_BUILD},
    [CAUSE_SAMPLES_MISFIT] =
        {"changed",
         "rebuilt or replaced: the code in the file on disk does not match the sampled addresses",
         POINT_TO_BUILD},
    [CAUSE_OTHER_MACHINE] =
        {"other_architecture", "the file on disk is for a different architecture",
         "give a copy of the recorded machine's files with --symfs DIR or --search DIR"},
    [CAUSE_OTHER_NAMESPACE] =
        {"other_namespace",
         "the process ran a different file at this path, probably in a container",
         "copy the container's files to a directory, and give it with --symfs DIR or --search DIR"},
    [CAUSE_AMBIGUOUS] = {"ambiguous_build", "several builds match the recording equally well",
                         "give --search only the directory of the build that ran"},
    [CAUSE_OTHER_SYSTEM] =
        {"other_system",
         "recorded on another system, and there is no build ID to check the local file against",
         "give the directory of a copy with --search DIR, or use --symfs / if both systems have "
         "the same files"},
    [CAUSE_STRIPPED] = {"stripped", "stripped",
                        "install its debug symbols, or use --search DIR or --debuginfod; without "
                        "symbols, --split-stripped shows each function by its address"},
    [CAUSE_NO_SYMBOL] = {"no_symbol", "no symbol covers the sampled addresses",
                         "if the code is hand-written or generated, give it symbols with sizes"},
    [CAUSE_OTHER_KERNEL] = {"other_kernel", "no symbols found for the recorded kernel",
                            "give that machine's symbols with --kallsyms FILE or --vmlinux FILE"},
    [CAUSE_RESTRICTED] = {"restricted", "kernel addresses are hidden by kptr_restrict",
                          "run perfconv after `sysctl kernel.kptr_restrict=0 "
                          "kernel.perf_event_paranoid=1`, or as root if kptr_restrict is 1"},
    [CAUSE_PARANOID] = {"paranoid", "kernel addresses are hidden by perf_event_paranoid",
                        "run perfconv as root (in a container, with CAP_SYSLOG), or after `sysctl "
                        "kernel.perf_event_paranoid=1`"},
    [CAUSE_HIDDEN_EARLIER] =
        {"restricted",
         "kernel addresses were hidden when the recording or the kallsyms file was made",
         "copy /proc/kallsyms as root before the recorded machine reboots and give the copy to "
         "--kallsyms, or record again after `sysctl kernel.kptr_restrict=0 "
         "kernel.perf_event_paranoid=1`"},
    [CAUSE_NO_JIT_NAMES] =
        {"no_jit_names", "JIT code with no perf map or jitdump",
         "have the runtime write one (node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions "
         "-XX:+DumpPerfMapAtExit), and keep it beside the recording"},
    [CAUSE_OTHER_PROCESS] = {"other_process",
                             "the perf map or jitdump seems to belong to another process",
                             "copy the right one to a directory other than /tmp and give that "
                             "directory to --search, or record again"},
    [CAUSE_BAD_JIT_NAMES] =
        {"bad_jit_names", "the perf map or jitdump is empty or corrupt",
         "let the runtime finish writing it, or put an intact copy beside the recording"},
    [CAUSE_JIT_REUSED] = {"jit_reused", "the JIT reused these addresses for several functions",
                          "use jitdump (node --perf-prof) and record with `-k mono`"},
    [CAUSE_GUEST] = {"guest", "code in a virtual machine guest",
                     "record inside the guest to get its symbols"},
    [CAUSE_UNMAPPED] = {"unmapped", "addresses outside any recorded mapping",
                        "if records were lost, record with a larger buffer (-m); if these are "
                        "kernel addresses, record as root"},
    [CAUSE_SUSPECT_MAPPING] = {"mapping_in_doubt",
                               "a corrupt part of the recording may have held the exec or mmap "
                               "record for these addresses",
                               "copy the file again, or record again"},
    [CAUSE_BEFORE_EXEC] =
        {"before_exec",
         "frames of the program that called execve, which started before the recording",
         "this is normal when a command starts; record with -a to name them"},
    [CAUSE_AFTER_EXIT] = {"after_exit", "sampled in an exiting process that no longer had a PID",
                          "this is normal while a process exits"},
    [CAUSE_UNTRACED] = {"untraced", "kernel frames that were entered while tracing was off",
                        "record with -a, which keeps tracing across context switches"},
    [CAUSE_NO_FRAME_POINTERS] =
        {"no_frame_pointers", "probably has functions without frame pointers",
         "record with --call-graph dwarf, or build them with -fno-omit-frame-pointer"},
    [CAUSE_NOT_SYMBOLIZED] = {"not_symbolized", "the input has no names for these frames",
                              "use the perf.data that it was made from"},
    [CAUSE_AS_GIVEN] = {"as_given", "the input already had these frames unnamed or truncated",
                        "run `perfconv info` on the perf.data that it was made from"},
    [CAUSE_FRAME_POINTER_OMITTED] =
        {"no_frame_pointers", "has functions without frame pointers",
         "record with --call-graph dwarf, or build them with -fno-omit-frame-pointer"},
    [CAUSE_STACK_COPY] = {"stack_copy_too_small",
                          "the stack is deeper than the part that perf copied",
                          "record with a larger stack dump, up to --call-graph dwarf,65528"},
    [CAUSE_NO_STACK_COPY] = {"no_stack_copy", "the kernel could not copy the stack",
                             "this is normal while a process starts, exits or grows its stack"},
    [CAUSE_ABSENT_STACK_PAGE] = {"absent_stack_page",
                                 "perf's stack dump ends at a page that was not in memory, such as "
                                 "part of a large local buffer",
                                 "build with -fno-omit-frame-pointer, and record with -g"},
    [CAUSE_SIGNAL_STACK] = {"signal_stack",
                            "a signal handler ran on an alternate stack (sigaltstack), and perf "
                            "copies only that stack",
                            "build with -fno-omit-frame-pointer, and record with -g"},
    [CAUSE_UNWOUND_TOO_EARLY] =
        {"unwound_too_early",
         "stacks were unwound with a binary that later samples showed to be the wrong build",
         "save the recording to a file instead of a pipe, so that perfconv can read it twice"},
    [CAUSE_REQUESTED_DEPTH] = {"depth_limit",
                               "stacks are deeper than the limit that perf record was given",
                               "leave the depth out of --call-graph fp,DEPTH, or raise it"},
    [CAUSE_DEPTH_LIMIT] = {"depth_limit", "stacks are deeper than the kernel's limit",
                           "raise `sysctl kernel.perf_event_max_stack`, and record again"},
    [CAUSE_LBR_DEPTH] = {"lbr_depth", "stacks are deeper than the CPU's last branch record (LBR)",
                         "record with --call-graph fp or dwarf"},
    [CAUSE_BRANCH_WINDOW] = {"branch_window",
                             "only the callers that appear in the branch stack are known",
                             "record with -g to get complete stacks"},
    [CAUSE_NO_UNWIND_INFO] =
        {"no_unwind_info", "no unwind tables, and probably no frame pointers",
         "build with -fasynchronous-unwind-tables, or install its debug symbols"},
    [CAUSE_OUTSIDE_UNWIND_INFO] =
        {"no_unwind_info", "no unwind tables for some functions, even in its debug information",
         "build them with -fasynchronous-unwind-tables, or add .cfi directives if they are in "
         "assembly"},
    [CAUSE_STRAY_RETURN] = {"stray_return",
                            "unwinding gave a return address outside any executable mapping, as "
                            "happens when code switches stacks",
                            "if the code has frame pointers, record with -g"},
    [CAUSE_UNWIND_ARCHITECTURE] = {"unwind_architecture",
                                   "perfconv can unwind only x86-64, i386 and arm64",
                                   "record with --call-graph fp"},
    [CAUSE_DEFERRED_MISSING] = {"deferred_lost",
                                "the user-space part of a deferred call chain is missing",
                                "if records were lost, record with a larger buffer (-m)"},
    [CAUSE_BEFORE_TRACE] = {"before_trace",
                            "the callers were entered before the trace began or outside its "
                            "filter, and the trace never returns to them",
                            "trace the whole program, from its start"},
    [CAUSE_AFTER_TRACE_GAP] = {"after_trace_gap",
                               "a gap in the trace hid the callers, and the trace does not return "
                               "to them before the next gap",
                               "fix the cause of the gaps, which `perfconv info` lists"},
    [CAUSE_OTHER_STACK] = {"other_stack", "the thread switched to another stack, as coroutines do",
                           "to see the callers, record samples with --call-graph dwarf"},
    [CAUSE_OVERFLOW] =
        {"overflow", "the CPU produced packets faster than it could store them",
         "record without cyc or noretcomp, with a longer mtc_period, or with --filter"},
    [CAUSE_TRACE_LOST] = {"trace_lost", "trace data was lost",
                          "record with a larger trace buffer, such as -m,64M"},
    [CAUSE_BETWEEN_SNAPSHOTS] =
        {"between_snapshots", "the trace between two snapshots was overwritten",
         "take snapshots more often, or use a larger trace buffer (-m,64M)"},
    [CAUSE_BAD_PACKET] = {"bad_packet", "a packet is corrupt",
                          "copy the file again, or record again"},
    [CAUSE_CODE_MISMATCH] = {"code_mismatch", "the code on disk does not match the trace",
                             "give the directory of the recorded build with --search DIR; for the "
                             "kernel, record with --kcore"},
    [CAUSE_NO_KERNEL_CODE] =
        {"no_kernel_code", "the kernel's code is not available",
         "record with --kcore, trace only user code (intel_pt//u), or use --vmlinux"},
    [CAUSE_NO_JIT_CODE] = {"no_jit_code", "JIT code that is not in any jitdump",
                           "have the runtime write one (node --perf-prof), with "
                           "JITDUMP_USE_ARCH_TIMESTAMP=1"},
    [CAUSE_NO_CODE] = {"no_code", "the code is not in any file",
                       "leave it out of the trace with `perf record --filter`"},
};

const struct cause_text *cause_text(enum cause cause)
{
    return &texts[cause];
}

bool cause_is_normal(enum cause cause)
{
    return cause == CAUSE_BEFORE_EXEC || cause == CAUSE_AFTER_EXIT || cause == CAUSE_NO_STACK_COPY;
}
