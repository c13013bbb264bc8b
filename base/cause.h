/*
 * The reasons why a profile lacks a frame's name, a stack's outer callers, or a part of a trace.
 * profile/cause_texts.c has the message and the remedy for each.
 */
#pragma once

enum cause {
    CAUSE_NONE,

    /* A frame has no name. */
    CAUSE_NOT_FOUND,
    CAUSE_UNREADABLE,
    CAUSE_CORRUPT,
    CAUSE_CANNOT_MAP,
    CAUSE_OTHER_BUILD,
    CAUSE_OTHER_MACHINE,
    CAUSE_CHANGED,
    CAUSE_SIZE_MISFIT,
    CAUSE_SAMPLES_MISFIT,
    CAUSE_OTHER_NAMESPACE,
    CAUSE_AMBIGUOUS,
    CAUSE_OTHER_SYSTEM,
    CAUSE_STRIPPED,
    CAUSE_NO_SYMBOL,
    CAUSE_OTHER_KERNEL,
    CAUSE_RESTRICTED,
    CAUSE_PARANOID,
    CAUSE_HIDDEN_EARLIER,
    CAUSE_NO_JIT_NAMES,
    CAUSE_OTHER_PROCESS,
    CAUSE_BAD_JIT_NAMES,
    CAUSE_JIT_REUSED,
    CAUSE_GUEST,
    CAUSE_UNMAPPED,
    CAUSE_SUSPECT_MAPPING,
    CAUSE_BEFORE_EXEC,
    CAUSE_AFTER_EXIT,
    CAUSE_UNTRACED,
    CAUSE_NO_FRAME_POINTERS,
    CAUSE_NOT_SYMBOLIZED,
    CAUSE_AS_GIVEN,

    /* A stack is truncated. So is one whose unwind tables are missing for a cause above. */
    CAUSE_FRAME_POINTER_OMITTED,
    CAUSE_STACK_COPY,
    CAUSE_NO_STACK_COPY,
    CAUSE_ABSENT_STACK_PAGE,
    CAUSE_SIGNAL_STACK,
    CAUSE_UNWOUND_TOO_EARLY,
    CAUSE_DEPTH_LIMIT,
    CAUSE_REQUESTED_DEPTH,
    CAUSE_LBR_DEPTH,
    CAUSE_BRANCH_WINDOW,
    CAUSE_NO_UNWIND_INFO,
    CAUSE_OUTSIDE_UNWIND_INFO, /* the same, although the debug information was found */
    CAUSE_STRAY_RETURN,
    CAUSE_UNWIND_ARCHITECTURE,
    CAUSE_DEFERRED_MISSING,
    CAUSE_BEFORE_TRACE,
    CAUSE_AFTER_TRACE_GAP,
    CAUSE_OTHER_STACK,

    /* A part of a trace is not decoded. A missing object, as above, has that effect too. */
    CAUSE_OVERFLOW,
    CAUSE_TRACE_LOST,
    CAUSE_BETWEEN_SNAPSHOTS,
    CAUSE_BAD_PACKET,
    CAUSE_CODE_MISMATCH,
    CAUSE_NO_KERNEL_CODE,
    CAUSE_NO_JIT_CODE,
    CAUSE_NO_CODE,

    CAUSE_COUNT,

    /* While loading only: CAUSE_LBR_DEPTH, unless a deeper stack shows that there was more room. */
    CAUSE_OLD_LBR_DEPTH
};
