/*
 * A Valgrind tool that writes a step log to the descriptor --steps-fd, hundreds of times as fast as
 * the stepper. It takes one 64-bit thread that handles no signals, and logs no stack pointers.
 * There is no C library here, and Valgrind gives the program no vdso.
 */
#include "pub_tool_basics.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_options.h"
#include "pub_tool_tooliface.h"

#include "tests/tracer/log_format.h"

#define NAME_SIZE 16

/* Valgrind passes its callbacks no context. */
static struct {
    Int fd;
    UInt code_count;
    Addr last_address;
    SizeT size;
    struct log_header words[8192];
} steps = {.fd = -1};

static void flush(void)
{
    Int size = (Int)(steps.size * sizeof *steps.words);
    if (VG_(write)(steps.fd, steps.words, size) != size)
        VG_(exit)(0); /* the reader has all that it wants */
    steps.size = 0;
}

/* Returns the body, which is zeroed. */
static inline void *add_record(enum log_type type, UInt value, SizeT size)
{
    SizeT words = (size + 7) / 8;
    if (steps.size + 1 + words > sizeof steps.words / sizeof *steps.words)
        flush();
    struct log_header *header = &steps.words[steps.size];
    *header = (struct log_header){type, words, value};
    steps.size += 1 + words;
    return words ? VG_(memset)(header + 1, 0, 8 * words) : NULL;
}

static void on_step(Addr address, UWord code)
{
    if (address != steps.last_address) /* or else it is another round of a REP */
        add_record(LOG_STEP, code, 0);
    steps.last_address = address;
}

static IRStmt *call_for_step(Addr address, UInt length)
{
    struct log_code *code = add_record(LOG_CODE, 0, sizeof *code);
    *code = (struct log_code){.address = address, .length = length, .bits = 64};
    tl_assert(length <= sizeof code->bytes);
    VG_(memcpy)(code->bytes, (const void *)address, length); // NOLINT(performance-no-int-to-ptr)

    IRExpr **arguments = mkIRExprVec_2(mkIRExpr_HWord(address), mkIRExpr_HWord(steps.code_count++));
    return IRStmt_Dirty(
        unsafeIRDirty_0_N(0, "on_step", VG_(fnptr_to_fnentry)((void *)on_step), arguments));
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    (void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    IRSB *instrumented = deepCopyIRSBExceptStmts(block);
    for (Int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        addStmtToIRSB(instrumented, statement);
        if (statement->tag == Ist_IMark)
            addStmtToIRSB(instrumented,
                          call_for_step(statement->Ist.IMark.addr, statement->Ist.IMark.len));
    }
    return instrumented;
}

static void on_protect(Addr start, SizeT size, Bool readable, Bool writable, Bool executable)
{
    (void)readable, (void)writable;
    const NSegment *segment = VG_(am_find_nsegment)(start);
    const HChar *path = executable && segment ? VG_(am_get_filename)(segment) : NULL;
    if (!path)
        return;
    struct log_map *map = add_record(LOG_MAP, 0, sizeof *map + VG_(strlen)(path) + 1);
    *map = (struct log_map){.start = start,
                            .end = start + size,
                            .file_offset = segment->offset + start - segment->start,
                            .inode = segment->ino,
                            .major = segment->dev >> 8 & 0xfff,
                            .minor = (segment->dev & 0xff) | (segment->dev >> 12 & 0xfff00)};
    VG_(strcpy)((HChar *)(map + 1), path);
}

static void on_map(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                   ULong debug_info)
{
    (void)debug_info;
    on_protect(start, size, readable, writable, executable);
}

static void on_thread(ThreadId maker, ThreadId child)
{
    (void)child;
    tl_assert2(!maker, "the program has more than one thread");
}

static void on_signal(ThreadId thread, Int number, Bool on_alternate_stack)
{
    (void)thread, (void)on_alternate_stack;
    tl_assert2(False, "the program handles signal %d", number);
}

static Bool take_option(const HChar *option)
{
    static const HChar prefix[] = "--steps-fd=";
    if (VG_(strncmp)(option, prefix, sizeof prefix - 1) != 0)
        return False;
    steps.fd = (Int)VG_(strtoll10)(option + sizeof prefix - 1, NULL);
    return True;
}

static void print_no_usage(void)
{
}

static void start(void)
{
    tl_assert2(steps.fd >= 0, "--steps-fd is missing");
    /* Either would mark instructions that do not run. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;

    struct log_task *task = add_record(LOG_TASK, 0, sizeof *task);
    task->pid = task->tid = VG_(getpid)();
    VG_(strncpy)
    (add_record(LOG_NAME, True, NAME_SIZE), VG_(basename)(VG_(args_the_exename)), NAME_SIZE - 1);
}

static void finish(Int status)
{
    (void)status;
    flush();
}

static void describe_tool(void)
{
    VG_(details_name)("steps");
    VG_(details_description)("a log of every instruction");
    VG_(details_copyright_author)("Part of perfconv's tests.");
    VG_(details_bug_reports_to)("perfconv");
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, print_no_usage, print_no_usage);
    VG_(track_new_mem_startup)(on_map);
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_change_mem_mprotect)(on_protect);
    VG_(track_pre_thread_ll_create)(on_thread);
    VG_(track_pre_deliver_signal)(on_signal);
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
