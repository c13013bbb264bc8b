/*
 * A gap is something that a profile lacks: a frame's name, a stack's outer callers, or a stretch of
 * a trace. These are the causes. profile/cause_texts.c has the words and the remedy for each.
 */
#pragma once

enum gap {
    GAP_NONE,

    /* A frame has no name. */
    GAP_NOT_FOUND,
    GAP_UNREADABLE,
    GAP_CORRUPT,
    GAP_OTHER_BUILD,
    GAP_OTHER_MACHINE,
    GAP_CHANGED,
    GAP_SIZE_MISFIT,
    GAP_SAMPLES_MISFIT,
    GAP_OTHER_NAMESPACE,
    GAP_AMBIGUOUS,
    GAP_OTHER_SYSTEM,
    GAP_STRIPPED,
    GAP_NO_SYMBOL,
    GAP_OTHER_KERNEL,
    GAP_RESTRICTED,
    GAP_PARANOID,
    GAP_HIDDEN_EARLIER,
    GAP_NO_JIT_NAMES,
    GAP_OTHER_PROCESS,
    GAP_BAD_JIT_NAMES,
    GAP_JIT_REUSED,
    GAP_GUEST,
    GAP_UNMAPPED,
    GAP_MAPPING_IN_DOUBT,
    GAP_BEFORE_EXEC,
    GAP_AFTER_EXIT,
    GAP_UNTRACED,
    GAP_NO_FRAME_POINTERS,
    GAP_NOT_SYMBOLIZED,
    GAP_AS_GIVEN,

    /* A stack is cut. The causes above cut one too, when they hide an object's unwind tables. */
    GAP_FRAME_POINTER_OMITTED,
    GAP_STACK_COPY,
    GAP_NO_STACK_COPY,
    GAP_ABSENT_STACK_PAGE,
    GAP_SIGNAL_STACK,
    GAP_UNWOUND_TOO_EARLY,
    GAP_DEPTH_LIMIT,
    GAP_REQUESTED_DEPTH,
    GAP_LBR_DEPTH,
    GAP_BRANCH_WINDOW,
    GAP_NO_UNWIND_INFO,
    GAP_STRAY_RETURN,
    GAP_UNWIND_ARCHITECTURE,
    GAP_DEFERRED_LOST,
    GAP_BEFORE_TRACE,
    GAP_AFTER_TRACE_GAP,
    GAP_OTHER_STACK,

    /* A stretch of a trace is not decoded. A missing object, as above, has that effect too. */
    GAP_OVERFLOW,
    GAP_TRACE_LOST,
    GAP_BETWEEN_SNAPSHOTS,
    GAP_BAD_PACKET,
    GAP_CODE_MISMATCH,
    GAP_NO_KERNEL_CODE,
    GAP_NO_JIT_CODE,
    GAP_NO_CODE,

    GAP_COUNT,

    /* While loading only: GAP_LBR_DEPTH, unless a deeper stack shows that there was more room. */
    GAP_OLD_LBR_DEPTH
};
