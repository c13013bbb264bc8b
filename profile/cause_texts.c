/*
 * The code, message and remedy for each `enum cause`. Scripts rely on the codes, which never
 * change.
 */
#include "profile/analysis/cause_report.h"

#define POINT_TO_BUILD "point to the recorded build with --search DIR, or record again"

static const struct cause_text texts[CAUSE_COUNT] = {
    [CAUSE_NOT_FOUND] = {"not_found", "not found",
                         "point to a copy with --search DIR or --symfs DIR"},
    [CAUSE_UNREADABLE] = {"unreadable", "permission denied",
                          "run perfconv as a user who can read it"},
    [CAUSE_CORRUPT] = {"corrupt", "not a sound ELF file", "point to a good copy with --search DIR"},
    [CAUSE_OTHER_BUILD] = {"other_build_id", "the file found has another build id", POINT_TO_BUILD},
    [CAUSE_CHANGED] = {"changed", "rebuilt or replaced since it was recorded", POINT_TO_BUILD},
    [CAUSE_SIZE_MISFIT] = {"changed",
                           "rebuilt or replaced: the code in the file found has another size",
                           POINT_TO_BUILD},
    [CAUSE_SAMPLES_MISFIT] =
        {"changed", "rebuilt or replaced: the code in the file found does not fit the samples",
         POINT_TO_BUILD},
    [CAUSE_OTHER_MACHINE] =
        {"other_architecture", "the file found is for another architecture",
         "point to the recorded machine's files with --symfs DIR or --search DIR"},
    [CAUSE_OTHER_NAMESPACE] =
        {"other_namespace",
         "the process ran another file than the one found for this path, as in a container",
         "copy the container's files out, and point to them with --symfs DIR or --search DIR"},
    [CAUSE_AMBIGUOUS] = {"ambiguous_build", "several builds fit the recording equally well",
                         "point --search at the directory of the one that ran"},
    [CAUSE_OTHER_SYSTEM] =
        {"other_system", "recorded on another system, with no build id to check this one's file by",
         "point to a copy with --search DIR, or vouch for this system's with --symfs /"},
    [CAUSE_STRIPPED] = {"stripped", "stripped",
                        "install its debug symbols, or use --search DIR or --debuginfod; "
                        "--split-stripped tells its functions apart without them"},
    [CAUSE_NO_SYMBOL] = {"no_symbol", "no symbol covers the addresses",
                         "if the code is hand-written or generated, give it symbols with sizes"},
    [CAUSE_OTHER_KERNEL] = {"other_kernel", "no symbols found for the recorded kernel",
                            "use --kallsyms FILE or --vmlinux FILE from that machine"},
    [CAUSE_RESTRICTED] = {"restricted", "kernel addresses are hidden by kptr_restrict",
                          "convert after `sysctl kernel.kptr_restrict=0 "
                          "kernel.perf_event_paranoid=1`, or as root if kptr_restrict is 1"},
    [CAUSE_PARANOID] = {"paranoid", "kernel addresses are hidden by perf_event_paranoid",
                        "convert as root (in a container, with CAP_SYSLOG), or after `sysctl "
                        "kernel.perf_event_paranoid=1`"},
    [CAUSE_HIDDEN_EARLIER] =
        {"restricted",
         "the kernel hid its addresses when the recording or the list of symbols was made",
         "give --kallsyms a copy of /proc/kallsyms that root made in the same boot, or record "
         "again after `sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`"},
    [CAUSE_NO_JIT_NAMES] = {"no_jit_names", "generated code with no perf map or jitdump",
                            "have the runtime write one (node --perf-basic-prof, java "
                            "-XX:+DumpPerfMapAtExit), and keep it beside the recording"},
    [CAUSE_OTHER_PROCESS] = {"other_process",
                             "the perf map or jitdump found seems to be another process's",
                             "copy the recorded process's own to a directory other than /tmp and "
                             "give that to --search, or record again"},
    [CAUSE_BAD_JIT_NAMES] =
        {"bad_jit_names", "the perf map or jitdump found is empty or corrupt",
         "let the runtime finish writing it, or put a good copy beside the recording"},
    [CAUSE_JIT_REUSED] = {"jit_reused", "generated code at addresses that several functions used",
                          "use jitdump (node --perf-prof) and record with `-k mono`"},
    [CAUSE_GUEST] = {"guest", "code of a virtual machine", "record inside the guest for its names"},
    [CAUSE_UNMAPPED] =
        {"unmapped", "addresses outside any recorded mapping",
         "if records were lost, record with a larger -m; if they are the kernel's, as root"},
    [CAUSE_SUSPECT_MAPPING] = {"mapping_in_doubt",
                               "a corrupt part of the recording may have held an exec or a mapping",
                               "copy it again, or record it again"},
    [CAUSE_BEFORE_EXEC] = {"before_exec",
                           "the program that called execve, which ran before the recording began",
                           "this is normal as a command starts; record with -a to name it"},
    [CAUSE_AFTER_EXIT] = {"after_exit", "a process that had exited and no longer had a pid",
                          "this is normal while a process exits"},
    [CAUSE_UNTRACED] = {"untraced", "kernel frames that were entered while tracing was off",
                        "record with -a, which traces through a switch of threads"},
    [CAUSE_NO_FRAME_POINTERS] =
        {"no_frame_pointers", "probably built with no frame pointers",
         "build with -fno-omit-frame-pointer, or record with --call-graph dwarf"},
    [CAUSE_NOT_SYMBOLIZED] = {"not_symbolized", "the input has no names for these frames",
                              "convert the recording that it was made from"},
    [CAUSE_AS_GIVEN] = {"as_given", "the input has them so",
                        "ask what made it; for a recording, run `perfconv info`"},
    [CAUSE_FRAME_POINTER_OMITTED] =
        {"no_frame_pointers", "built with no frame pointers",
         "record with --call-graph dwarf, or build with -fno-omit-frame-pointer"},
    [CAUSE_STACK_COPY] = {"stack_copy_too_small", "the stack copy is too small",
                          "record with a larger one, up to --call-graph dwarf,65528"},
    [CAUSE_NO_STACK_COPY] = {"no_stack_copy", "the kernel could not copy the stack",
                             "this is normal while a process starts, exits or grows its stack"},
    [CAUSE_ABSENT_STACK_PAGE] =
        {"absent_stack_page",
         "the stack copy ends at a page that was not in memory, such as part "
         "of a large local buffer",
         "build with -fno-omit-frame-pointer, and record with -g"},
    [CAUSE_SIGNAL_STACK] =
        {"signal_stack",
         "a signal handler ran on its own stack (sigaltstack), and perf copies only that one",
         "build with -fno-omit-frame-pointer, and record with -g"},
    [CAUSE_UNWOUND_TOO_EARLY] =
        {"unwound_too_early", "its stacks were unwound before the samples showed which build ran",
         "save the recording to a file, which can be read twice"},
    [CAUSE_REQUESTED_DEPTH] = {"depth_limit",
                               "stacks are deeper than the limit that perf record was given",
                               "leave the depth out of --call-graph fp,DEPTH, or raise it"},
    [CAUSE_DEPTH_LIMIT] = {"depth_limit", "stacks are deeper than the kernel's limit",
                           "raise `sysctl kernel.perf_event_max_stack`"},
    [CAUSE_LBR_DEPTH] = {"lbr_depth", "stacks are deeper than the hardware's branch record",
                         "record with --call-graph fp or dwarf"},
    [CAUSE_BRANCH_WINDOW] = {"branch_window",
                             "the callers are only those that the branch stack shows",
                             "record with -g for whole stacks"},
    [CAUSE_NO_UNWIND_INFO] =
        {"no_unwind_info", "no unwind tables, and probably no frame pointers",
         "build with -fasynchronous-unwind-tables, or install its debug symbols"},
    [CAUSE_STRAY_RETURN] = {"stray_return",
                            "its unwind tables lead to no code, as when it switches stacks",
                            "if it has frame pointers, record with -g"},
    [CAUSE_UNWIND_ARCHITECTURE] = {"unwind_architecture",
                                   "only x86-64, i386 and arm64 can be unwound",
                                   "record with --call-graph fp"},
    [CAUSE_DEFERRED_MISSING] = {"deferred_lost", "deferred user frames never came",
                                "if records were lost, record with a larger -m"},
    [CAUSE_BEFORE_TRACE] = {"before_trace",
                            "callers that were entered before the trace began, or "
                            "outside its filter, and never returned to",
                            "trace the whole program, from its start"},
    [CAUSE_AFTER_TRACE_GAP] = {"after_trace_gap",
                               "callers that a gap in the trace hid, and that "
                               "were not returned to before the next",
                               "mend the cause of the gaps"},
    [CAUSE_OTHER_STACK] = {"other_stack", "the thread went over to another stack, as coroutines do",
                           "sample with --call-graph dwarf for their callers"},
    [CAUSE_OVERFLOW] =
        {"overflow", "the CPU made packets faster than it could store them",
         "record without cyc or noretcomp, with a longer mtc_period, or with --filter"},
    [CAUSE_TRACE_LOST] = {"trace_lost", "trace data was lost",
                          "record with a larger trace buffer, such as -m,64M"},
    [CAUSE_BETWEEN_SNAPSHOTS] = {"between_snapshots", "the snapshots do not meet",
                                 "take them more often, or with a larger buffer (-m,64M)"},
    [CAUSE_BAD_PACKET] = {"bad_packet", "a packet is corrupt", "copy or record it again"},
    [CAUSE_CODE_MISMATCH] = {"code_mismatch", "the code does not fit the trace",
                             "point to the recorded build with --search DIR; for the kernel, "
                             "record with --kcore"},
    [CAUSE_NO_KERNEL_CODE] =
        {"no_kernel_code", "the kernel's code is not at hand",
         "record with --kcore or only user code (intel_pt//u), or use --vmlinux"},
    [CAUSE_NO_JIT_CODE] = {"no_jit_code", "generated code whose bytes no jitdump has",
                           "have the runtime write one (node --perf-prof), with "
                           "JITDUMP_USE_ARCH_TIMESTAMP=1"},
    [CAUSE_NO_CODE] = {"no_code", "its code is in no file", "leave it out with --filter"},
};

const struct cause_text *cause_text(enum cause cause)
{
    return &texts[cause];
}
