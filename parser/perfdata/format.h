/*
 * The numbers of the perf.data format. They are spelled out here, not taken from the host's kernel
 * headers, because a recording may be newer than those or come from another architecture.
 */
#pragma once

#include "base/base.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"
#define PERF_MAGIC_ANCIENT "PERFFILE"
#define PERF_MAGIC_SIZE 8

#define PIPE_HEADER_SIZE 16
#define FEATURELESS_HEADER_SIZE 72
#define FILE_HEADER_SIZE 104
#define FEATURE_BITS 256
#define SECTION_SIZE 16 /* a u64 offset and a u64 size */
#define SMALLEST_ATTR_SIZE 64
#define RECORD_HEADER_SIZE 8
#define LARGEST_RECORD_SIZE UINT16_MAX
#define AUXTRACE_BODY_SIZE 40

enum record_type {
    RECORD_MISSING = 0, /* not in the format: the stream's notice that it skipped records */
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_UNTHROTTLE = 6,
    RECORD_FORK = 7,
    RECORD_READ = 8,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_AUX = 11,
    RECORD_ITRACE_START = 12,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CGROUP = 19,
    RECORD_TEXT_POKE = 20,
    RECORD_CALLCHAIN_DEFERRED = 22,
    LAST_KNOWN_KERNEL_RECORD = 22,

    /* From here on the perf tool wrote the record, and it has no trailer. */
    FIRST_TOOL_RECORD = 64,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_THREAD_MAP = 73,
    RECORD_CPU_MAP = 74,
    RECORD_STAT_CONFIG = 75,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_FINISHED_INIT = 82,
    RECORD_COMPRESSED2 = 83,
    LAST_KNOWN_TOOL_RECORD = 86,

    /* Above this, the bytes are taken to be no record at all. */
    LAST_PLAUSIBLE_RECORD = 0xffff,
};

/* A record's `misc` field. What the high bits mean depends on its type. */
#define MISC_MODE_MASK 7
#define MISC_MAP_SCAN_TIMEOUT BIT(12)
#define MISC_MMAP_DATA BIT(13)
#define MISC_FORK_SYNTHESIZED BIT(13)
#define MISC_COMM_EXEC BIT(13)
#define MISC_SWITCH_OUT BIT(13)
#define MISC_SWITCH_OUT_PREEMPT BIT(14)
#define MISC_MMAP_BUILD_ID BIT(14)
#define MISC_BUILD_ID_SIZE BIT(15)
#define MISC_LOST_TO_FILTER BIT(15)

enum cpu_mode {
    MODE_UNKNOWN = 0,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    MODE_HYPERVISOR = 3,
    MODE_GUEST_KERNEL = 4,
    MODE_GUEST_USER = 5,
};

static inline bool mode_is_guest(enum cpu_mode mode)
{
    return mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER;
}

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_NRCPUS = 7,
    FEATURE_CPUDESC = 8,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_GROUP_DESC = 17,
    FEATURE_STAT = 19,
    FEATURE_DIR_FORMAT = 24,
    FEATURE_CPU_PMU_CAPS = 28,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_PMU_CAPS = 31,
    LAST_KNOWN_FEATURE = 35,

    /* Two other recorders write this format, and number their own features from here. */
    FIRST_SIMPLEPERF_FEATURE = 128,
    FIRST_HIPERF_FEATURE = 192,
};

enum event_type {
    EVENT_HARDWARE = 0,
    EVENT_SOFTWARE = 1,
    EVENT_TRACEPOINT = 2,
    EVENT_CACHE = 3,
    EVENT_RAW = 4,
    EVENT_BREAKPOINT = 5,
};

#define HARDWARE_CYCLES 0

enum software_event {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_CONTEXT_SWITCHES = 3,
    SOFTWARE_CPU_MIGRATIONS = 4,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10,
    SOFTWARE_CGROUP_SWITCHES = 11,
};

#define ATTR_INHERIT BIT(1)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HYPERVISOR BIT(6)
#define ATTR_FREQUENCY BIT(10)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)
#define ATTR_DEFER_CHAIN BIT(38)

#define SAMPLE_IP BIT(0)
#define SAMPLE_TID BIT(1)
#define SAMPLE_TIME BIT(2)
#define SAMPLE_ADDR BIT(3)
#define SAMPLE_READ BIT(4)
#define SAMPLE_CALLCHAIN BIT(5)
#define SAMPLE_ID BIT(6)
#define SAMPLE_CPU BIT(7)
#define SAMPLE_PERIOD BIT(8)
#define SAMPLE_STREAM_ID BIT(9)
#define SAMPLE_RAW BIT(10)
#define SAMPLE_BRANCH_STACK BIT(11)
#define SAMPLE_REGS_USER BIT(12)
#define SAMPLE_STACK_USER BIT(13)
#define SAMPLE_WEIGHT BIT(14)
#define SAMPLE_DATA_SOURCE BIT(15)
#define SAMPLE_IDENTIFIER BIT(16)
#define SAMPLE_TRANSACTION BIT(17)
#define SAMPLE_REGS_INTERRUPT BIT(18)
#define SAMPLE_PHYSICAL_ADDR BIT(19)
#define SAMPLE_AUX BIT(20)
#define SAMPLE_CGROUP BIT(21)
#define SAMPLE_DATA_PAGE_SIZE BIT(22)
#define SAMPLE_CODE_PAGE_SIZE BIT(23)
#define SAMPLE_WEIGHT_STRUCT BIT(24)
#define LAST_KNOWN_SAMPLE_BIT 24

/* The fields after the user stack: first those of one word each, then those of variable size. */
#define SAMPLE_WORD_TAIL                                                              \
    (SAMPLE_WEIGHT | SAMPLE_DATA_SOURCE | SAMPLE_TRANSACTION | SAMPLE_PHYSICAL_ADDR | \
     SAMPLE_CGROUP | SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE | SAMPLE_WEIGHT_STRUCT)
#define SAMPLE_VARYING_TAIL (SAMPLE_REGS_INTERRUPT | SAMPLE_AUX)

#define READ_TIME_ENABLED BIT(0)
#define READ_TIME_RUNNING BIT(1)
#define READ_ID BIT(2)
#define READ_GROUP BIT(3)
#define READ_LOST BIT(4)

#define BRANCH_USER BIT(0)
#define BRANCH_KERNEL BIT(1)
#define BRANCH_ANY BIT(3)
#define BRANCH_ANY_CALL BIT(4)
#define BRANCH_ANY_RETURN BIT(5)
#define BRANCH_INDIRECT_CALL BIT(6)
#define BRANCH_CONDITIONAL BIT(10)
#define BRANCH_CALL_STACK BIT(11)
#define BRANCH_INDIRECT_JUMP BIT(12)
#define BRANCH_DIRECT_CALL BIT(13)
#define BRANCH_KIND_FILTERS                                                    \
    (BRANCH_ANY | BRANCH_ANY_CALL | BRANCH_ANY_RETURN | BRANCH_INDIRECT_CALL | \
     BRANCH_CONDITIONAL | BRANCH_CALL_STACK | BRANCH_INDIRECT_JUMP | BRANCH_DIRECT_CALL)
#define BRANCH_NO_FLAGS BIT(14)
#define BRANCH_NO_CYCLES BIT(15)
#define BRANCH_HW_INDEX BIT(17)
#define BRANCH_COUNTERS BIT(19)
#define BRANCH_WORDS 3 /* from, to, flags */

#define REGS_ABI_32 BIT(0)
#define REGS_ABI_SIMD BIT(2)

/* Entries of a call chain that switch the mode instead of naming a frame. */
#define CONTEXT_HYPERVISOR ((u64)-32)
#define CONTEXT_KERNEL ((u64)-128)
#define CONTEXT_USER ((u64)-512)
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define CONTEXT_GUEST ((u64)-2048)
#define CONTEXT_GUEST_KERNEL ((u64)-2176)
#define CONTEXT_GUEST_USER ((u64)-2560)
#define LOWEST_CONTEXT ((u64)-4095)

/* perf gives its off-CPU totals times from this one up, so that they sort after all real times. */
#define OFF_CPU_TIME UINT64_C(0xffffffff00000000)
