/* Sideband records and the sample_id trailer, laid out as <linux/perf_event.h> describes them. */
#include "parser/perfdata/sideband.h"
#include "tests/unit/record_writer.h"

#include <sys/mman.h>

#define ALL_TRAILER_FIELDS                                                         \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum { PID = 1001, TID = 1002, PARENT_PID = 901, PARENT_TID = 902, CPU = 37 };
enum { TRAILER_PID = 2001, TRAILER_TID = 2002, FIRST_ID = 71, SECOND_ID = 72, STREAM_ID = 99 };

#define TIME UINT64_C(0x0102030405060708)
#define START UINT64_C(0x7f1234560000)
#define LENGTH UINT64_C(0x100021000)
#define PAGE_OFFSET UINT64_C(0x200005000)
#define INODE UINT64_C(0x300000007)
#define PATH "/usr/lib/libm.so.6"
#define BUILD_ID "0123456789abcdefghij"

static void put_trailer(struct writer *writer, u64 fields, u64 id)
{
    if (fields & PERF_SAMPLE_TID)
        put_u32_pair(writer, TRAILER_PID, TRAILER_TID);
    if (fields & PERF_SAMPLE_TIME)
        put_u64(writer, TIME);
    if (fields & PERF_SAMPLE_ID)
        put_u64(writer, id);
    if (fields & PERF_SAMPLE_STREAM_ID)
        put_u64(writer, STREAM_ID);
    if (fields & PERF_SAMPLE_CPU)
        put_u32_pair(writer, CPU, 0);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        put_u64(writer, id);
}

static void check_trailer(const struct trailer *trailer, u64 fields)
{
    assert_int_equal(trailer->pid, fields & PERF_SAMPLE_TID ? TRAILER_PID : UNKNOWN_TASK);
    assert_int_equal(trailer->tid, fields & PERF_SAMPLE_TID ? TRAILER_TID : UNKNOWN_TASK);
    assert_int_equal(trailer->time, fields & PERF_SAMPLE_TIME ? TIME : 0);
    assert_int_equal(trailer->cpu, fields & PERF_SAMPLE_CPU ? CPU : UNKNOWN_CPU);
}

static void add_event_with_trailer(struct perf_events *events, u64 fields, u64 id,
                                   bool is_big_endian)
{
    add_event(events, &(struct perf_event_attr){.sample_type = fields, .sample_id_all = 1}, id,
              is_big_endian);
}

/* Each of these returns the body of a record, without a trailer. */

static struct writer mmap_start(bool is_big_endian)
{
    struct writer writer = {.is_big_endian = is_big_endian};
    put_u32_pair(&writer, PID, TID);
    put_u64(&writer, START);
    put_u64(&writer, LENGTH);
    put_u64(&writer, PAGE_OFFSET);
    return writer;
}

static struct writer mmap_body(bool is_big_endian, const char *path)
{
    struct writer writer = mmap_start(is_big_endian);
    put_string(&writer, path);
    return writer;
}

static struct writer mmap2_body(bool is_big_endian, u32 protection, u32 flags)
{
    struct writer writer = mmap_start(is_big_endian);
    put_u32_pair(&writer, 259, 3);
    put_u64(&writer, INODE);
    put_u64(&writer, 12345);
    put_u32_pair(&writer, protection, flags);
    put_string(&writer, PATH);
    return writer;
}

static struct writer mmap2_build_id_body(bool is_big_endian, u8 id_size)
{
    struct writer writer = mmap_start(is_big_endian);
    put(&writer, id_size, 1);
    put(&writer, 0, 3);
    put_bytes(&writer, BUILD_ID, 20);
    put_u32_pair(&writer, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    put_string(&writer, PATH);
    return writer;
}

static struct writer comm_body(bool is_big_endian)
{
    struct writer writer = {.is_big_endian = is_big_endian};
    put_u32_pair(&writer, PID, TID);
    put_string(&writer, "Web Content");
    return writer;
}

/* FORK and EXIT have the same layout. */
static struct writer task_body(bool is_big_endian)
{
    struct writer writer = {.is_big_endian = is_big_endian};
    put_u32_pair(&writer, PID, PARENT_PID);
    put_u32_pair(&writer, TID, PARENT_TID);
    put_u64(&writer, TIME - 1);
    return writer;
}

static struct writer ksymbol_body(bool is_big_endian, u16 flags)
{
    struct writer writer = {.is_big_endian = is_big_endian};
    put_u64(&writer, 0xffffffffc0012340);
    put(&writer, 0x10230, sizeof(u32));
    put(&writer, PERF_RECORD_KSYMBOL_TYPE_BPF, sizeof(u16));
    put(&writer, flags, sizeof(u16));
    put_string(&writer, "bpf_prog_filter");
    return writer;
}

/* Appends a full trailer and decodes the record, which must be valid. The result borrows `body`. */
static struct perf_sideband decode(u32 type, u16 misc, struct writer *body)
{
    struct perf_events events = {0};
    add_event_with_trailer(&events, ALL_TRAILER_FIELDS, FIRST_ID, body->is_big_endian);
    put_trailer(body, ALL_TRAILER_FIELDS, FIRST_ID);

    struct raw_record record = {.type = type, .misc = misc, .body = written(body)};
    struct trailer trailer;
    struct perf_sideband sideband = {0};
    assert_true(sideband_split_trailer(&events, &record, &trailer));
    check_trailer(&trailer, ALL_TRAILER_FIELDS);
    assert_true(sideband_decode(&record, &sideband));
    perf_events_deinit(&events);
    return sideband;
}

static struct perf_mmap decode_mmap(u32 type, u16 misc, struct writer *body)
{
    struct perf_sideband sideband = decode(type, misc, body);
    assert_int_equal(sideband.kind, SIDEBAND_MMAP);
    assert_int_equal(sideband.mmap.pid, PID);
    assert_int_equal(sideband.mmap.tid, TID);
    assert_int_equal(sideband.mmap.start, START);
    assert_int_equal(sideband.mmap.size, LENGTH);
    assert_int_equal(sideband.mmap.file_offset, PAGE_OFFSET);
    return sideband.mmap;
}

TEST(mmap_takes_its_mode_and_protection_from_misc)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct writer body = mmap_body(is_big, "[kernel.kallsyms]_text");
        struct perf_mmap map = decode_mmap(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &body);
        assert_string_equal(map.path, "[kernel.kallsyms]_text");
        assert_true(map.in_kernel && map.executable);
        assert_true(!map.inode && !map.build_id.size);

        body = mmap_body(is_big, PATH);
        map = decode_mmap(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
                          &body);
        assert_false(map.in_kernel || map.executable);
    }
}

TEST(mmap2_with_an_inode)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct writer body = mmap2_body(is_big, PROT_READ | PROT_EXEC, MAP_PRIVATE);
        struct perf_mmap map = decode_mmap(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &body);
        assert_string_equal(map.path, PATH);
        assert_int_equal(map.device_major, 259);
        assert_int_equal(map.device_minor, 3);
        assert_int_equal(map.inode, INODE);
        assert_int_equal(map.generation, 12345);
        assert_int_equal(map.build_id.size, 0);
        assert_true(map.executable && !map.huge_pages);

        body = mmap2_body(is_big, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_HUGETLB);
        map = decode_mmap(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &body);
        assert_true(!map.executable && map.huge_pages);
    }
}

TEST(mmap2_with_a_build_id_of_any_size)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        for (unsigned size = 0; size <= UINT8_MAX; size++) {
            struct writer body = mmap2_build_id_body(is_big, size);
            struct perf_mmap map = decode_mmap(
                PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID, &body);
            u8 expected[20] = {0};
            memcpy(expected, BUILD_ID, MIN(size, sizeof expected));
            assert_int_equal(map.build_id.size, MIN(size, sizeof expected));
            assert_memory_equal(map.build_id.bytes, expected, sizeof expected);
            assert_string_equal(map.path, PATH);
            assert_true(map.executable && !map.inode && !map.device_major);
        }
    }
}

TEST(comm_with_and_without_exec)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        for (int by_exec = 0; by_exec < 2; by_exec++) {
            struct writer body = comm_body(is_big);
            struct perf_sideband got =
                decode(PERF_RECORD_COMM, by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, &body);
            assert_int_equal(got.kind, SIDEBAND_COMM);
            assert_int_equal(got.comm.pid, PID);
            assert_int_equal(got.comm.tid, TID);
            assert_string_equal(got.comm.name, "Web Content");
            assert_int_equal(got.comm.by_exec, by_exec);
        }
    }
}

TEST(fork_from_the_kernel_and_synthesized)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        for (int synthesized = 0; synthesized < 2; synthesized++) {
            struct writer body = task_body(is_big);
            struct perf_sideband got =
                decode(PERF_RECORD_FORK, synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0, &body);
            assert_int_equal(got.kind, SIDEBAND_FORK);
            assert_int_equal(got.fork.pid, PID);
            assert_int_equal(got.fork.tid, TID);
            assert_int_equal(got.fork.parent_pid, PARENT_PID);
            assert_int_equal(got.fork.parent_tid, PARENT_TID);
            assert_int_equal(got.fork.synthesized, synthesized);
        }
    }
}

TEST(exit_names_the_task_and_not_its_parent)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct writer body = task_body(is_big);
        struct perf_sideband got = decode(PERF_RECORD_EXIT, 0, &body);
        assert_int_equal(got.kind, SIDEBAND_EXIT);
        assert_int_equal(got.exit.pid, PID);
        assert_int_equal(got.exit.tid, TID);
    }
}

TEST(ksymbol_registered_and_unregistered)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        for (int removed = 0; removed < 2; removed++) {
            struct writer body =
                ksymbol_body(is_big, removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
            struct perf_sideband got = decode(PERF_RECORD_KSYMBOL, 0, &body);
            assert_int_equal(got.kind, SIDEBAND_KSYMBOL);
            assert_int_equal(got.ksymbol.start, 0xffffffffc0012340);
            assert_int_equal(got.ksymbol.size, 0x10230);
            assert_string_equal(got.ksymbol.name, "bpf_prog_filter");
            assert_int_equal(got.ksymbol.removed, removed);
        }
    }
}

/* Splits the trailer off a record, checks that `body_size` bytes remain, and returns it. */
static struct trailer split(const struct perf_events *events, u32 type, const struct writer *writer,
                            size_t body_size)
{
    struct raw_record record = {.type = type, .body = written(writer)};
    struct trailer trailer;
    assert_true(sideband_split_trailer(events, &record, &trailer));
    assert_ptr_equal(record.body.at, writer->bytes);
    assert_int_equal(record.body.left, body_size);
    return trailer;
}

TEST(every_combination_of_trailer_fields)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        for (u64 fields = 0; fields <= ALL_TRAILER_FIELDS; fields++) {
            if (fields & ~(u64)ALL_TRAILER_FIELDS)
                continue;
            /* The other fields of a sample have no part in the trailer. */
            u64 others =
                PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CGROUP;
            struct perf_events events = {0};
            add_event_with_trailer(&events, fields | others, FIRST_ID, is_big);
            struct writer writer = comm_body(is_big);
            size_t body_size = writer.size;
            put_trailer(&writer, fields, FIRST_ID);
            struct trailer trailer = split(&events, PERF_RECORD_COMM, &writer, body_size);
            check_trailer(&trailer, fields);
            perf_events_deinit(&events);
        }
    }
}

TEST(there_is_no_trailer_without_sample_id_all)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct perf_events events = {0};
        add_event(&events, &(struct perf_event_attr){.sample_type = ALL_TRAILER_FIELDS}, FIRST_ID,
                  is_big);
        struct writer writer = comm_body(is_big);
        struct trailer trailer = split(&events, PERF_RECORD_COMM, &writer, writer.size);
        check_trailer(&trailer, 0);
        perf_events_deinit(&events);
    }
}

/* With IDENTIFIER, two events may have any two layouts. With ID, they must have the same. */
TEST(random_records_find_their_event_by_the_id_in_the_trailer)
{
    u64 seed = 9;
    for (int i = 0; i < 4000; i++) {
        bool is_big = i & 1, has_identifier = i & 2;
        u64 fields[2];
        for (size_t j = 0; j < 2; j++)
            fields[j] = (next_random(&seed) & ALL_TRAILER_FIELDS) | PERF_SAMPLE_IDENTIFIER;
        if (!has_identifier)
            fields[0] = fields[1] = (fields[0] ^ PERF_SAMPLE_IDENTIFIER) | PERF_SAMPLE_ID;
        struct perf_events events = {0};
        add_event_with_trailer(&events, fields[0], FIRST_ID, is_big);
        add_event_with_trailer(&events, fields[1], SECOND_ID, is_big);

        const char *path = &PATH[next_random(&seed) % sizeof PATH];
        u32 event = next_random(&seed) % 2;
        struct writer writer = mmap_body(is_big, path);
        size_t body_size = writer.size;
        put_trailer(&writer, fields[event], event ? SECOND_ID : FIRST_ID);
        struct trailer trailer = split(&events, PERF_RECORD_MMAP, &writer, body_size);
        assert_int_equal(trailer.event, event);
        check_trailer(&trailer, fields[event]);
        perf_events_deinit(&events);
    }
}

TEST(junk_after_the_trailer_of_a_ksymbol_is_ignored)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct perf_events events = {0};
        add_event_with_trailer(&events, ALL_TRAILER_FIELDS, FIRST_ID, is_big);
        struct writer writer = ksymbol_body(is_big, 0);
        size_t body_size = writer.size;
        put_trailer(&writer, ALL_TRAILER_FIELDS, FIRST_ID);
        put_string(&writer, "what was in the ring buffer before");
        struct trailer trailer = split(&events, PERF_RECORD_KSYMBOL, &writer, body_size);
        check_trailer(&trailer, ALL_TRAILER_FIELDS);
        perf_events_deinit(&events);
    }
}

TEST(a_record_that_is_shorter_than_its_trailer_is_rejected)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct perf_events events = {0};
        struct writer writer = {.is_big_endian = is_big};
        put_trailer(&writer, ALL_TRAILER_FIELDS, FIRST_ID);
        for (u64 id = FIRST_ID; id <= SECOND_ID; id++) { /* with one event, and then with two */
            add_event_with_trailer(&events, ALL_TRAILER_FIELDS, id, is_big);
            for (size_t size = 0; size <= writer.size; size++) {
                u8 *copy;
                struct raw_record record = {.type = PERF_RECORD_COMM,
                                            .body = truncated(&writer, size, &copy)};
                struct trailer trailer;
                assert_int_equal(sideband_split_trailer(&events, &record, &trailer),
                                 size == writer.size);
                free(copy);
            }
        }
        perf_events_deinit(&events);
    }
}

/* `needed` is the offset at which the last field that the parser uses ends. */
static void check_every_truncation(u32 type, u16 misc, struct writer body, size_t needed)
{
    for (size_t size = 0; size <= body.size; size++) {
        u8 *copy;
        struct raw_record record = {
            .type = type, .misc = misc, .body = truncated(&body, size, &copy)};
        struct perf_sideband sideband;
        assert_int_equal(sideband_decode(&record, &sideband), size >= needed);
        free(copy);
    }
}

TEST(truncation_at_every_length)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        check_every_truncation(PERF_RECORD_MMAP, 0, mmap_body(is_big, PATH), 32 + sizeof PATH);
        check_every_truncation(PERF_RECORD_MMAP2, 0, mmap2_body(is_big, PROT_EXEC, 0),
                               64 + sizeof PATH);
        check_every_truncation(PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID,
                               mmap2_build_id_body(is_big, 20), 64 + sizeof PATH);
        check_every_truncation(PERF_RECORD_COMM, 0, comm_body(is_big), 8 + sizeof "Web Content");
        check_every_truncation(PERF_RECORD_FORK, 0, task_body(is_big), 16);
        check_every_truncation(PERF_RECORD_EXIT, 0, task_body(is_big), 12);
        check_every_truncation(PERF_RECORD_KSYMBOL, 0, ksymbol_body(is_big, 0),
                               16 + sizeof "bpf_prog_filter");
    }
}

GROUP(records, cmocka_unit_test(mmap_takes_its_mode_and_protection_from_misc),
      cmocka_unit_test(mmap2_with_an_inode), cmocka_unit_test(mmap2_with_a_build_id_of_any_size),
      cmocka_unit_test(comm_with_and_without_exec),
      cmocka_unit_test(fork_from_the_kernel_and_synthesized),
      cmocka_unit_test(exit_names_the_task_and_not_its_parent),
      cmocka_unit_test(ksymbol_registered_and_unregistered),
      cmocka_unit_test(every_combination_of_trailer_fields),
      cmocka_unit_test(there_is_no_trailer_without_sample_id_all),
      cmocka_unit_test(random_records_find_their_event_by_the_id_in_the_trailer),
      cmocka_unit_test(junk_after_the_trailer_of_a_ksymbol_is_ignored),
      cmocka_unit_test(a_record_that_is_shorter_than_its_trailer_is_rejected),
      cmocka_unit_test(truncation_at_every_length))
