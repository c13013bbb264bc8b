#include "symbolize/jit/jitdump.h"

#include "base/cursor.h"
#include "base/io/file.h"

#include <elf.h>
#include <unistd.h>

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define FLAG_CPU_TIMESTAMPS BIT(0)
#define RECORD_HEADER_SIZE 16
#define LOAD_FIXED_SIZE 56
#define UNWINDING_FIXED_SIZE 40
#define EXTENT_LIMIT (64 * MIB)
#define V8_PADDING 0xdeadbeef

/* How much of a record is read: enough for its name, which comes before its code. */
#define RECORD_START_SIZE (4 * KIB)

enum { RECORD_LOAD = 0, RECORD_MOVE = 1, RECORD_DEBUG_INFO = 2, RECORD_UNWINDING_INFO = 4 };

struct jit_version {
    u64 since;
    u32 space_id;
};

/* The compiler numbers its loads, and a move refers to one by that number. */
struct jit_index {
    u64 index;
    const struct jit_load *load;
};

struct jit_debug_info {
    u64 start;
    struct jit_extent body;
};

void jitdump_deinit(struct jitdump *dump)
{
    vec_deinit(&dump->loads);
    vec_deinit(&dump->versions);
    table_deinit(&dump->by_index);
    table_deinit(&dump->debug);
    address_spaces_deinit(&dump->spaces);
    arena_deinit(&dump->arena);
}

static const struct jit_load *add_load(struct jitdump *dump, u64 time, struct jit_load fields)
{
    struct jit_load *load = arena_copy(&dump->arena, &fields, sizeof fields);
    vec_push(&dump->loads, load);
    load->id = dump->loads.count;
    dump->first_time = load->id == 1 ? time : MIN(dump->first_time, time);
    dump->last_time = MAX(dump->last_time, time);

    struct jit_version last =
        dump->versions.count ? *vec_last(&dump->versions) : (struct jit_version){0};
    struct mapping mapping = {
        .start = load->start, .end = add_saturating(load->start, load->size), .owner = load};
    load->reuses_addresses = address_space_replaces(&dump->spaces, last.space_id, mapping);
    u32 space_id = address_space_map(&dump->spaces, last.space_id, mapping);
    vec_push(&dump->versions, {.since = MAX(time, last.since), .space_id = space_id});
    return load;
}

/* The machine code is the last part of the record. */
static void read_load(struct jitdump *dump, u64 time, struct cursor *body, u32 record_size)
{
    cursor_skip(body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid, vma */
    u64 start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
    struct span text = cursor_padded_text(body, body->left);
    struct jit_load load = {.start = start, .size = size, .eh_frame = dump->next_eh_frame};
    dump->next_eh_frame = (struct jit_extent){0};
    u32 debug = table_find(&dump->debug, &start);
    if (debug != NO_ID) {
        load.debug_info = dump->debug.items[debug].body;
        dump->debug.items[debug].body = (struct jit_extent){0};
    }
    if (body->overrun || !text.size)
        return;
    load.name = arena_copy(&dump->arena, text.bytes, text.size);
    if (size < record_size - LOAD_FIXED_SIZE - text.size)
        load.code =
            (struct jit_extent){.file_offset = dump->offset + record_size - size, .size = size};
    table_entry(&dump->by_index, &index)->load = add_load(dump, time, load);
}

static void read_move(struct jitdump *dump, u64 time, struct cursor *body)
{
    cursor_skip(body, 2 * sizeof(u32) + 2 * sizeof(u64)); /* pid, tid, vma, old address */
    u64 start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
    u32 moved = table_find(&dump->by_index, &index);
    if (body->overrun || moved == NO_ID)
        return;
    const struct jit_load *old = dump->by_index.items[moved].load;
    struct jit_load load = {
        .start = start,
        .size = size,
        .name = old->name,
        .debug_info = old->debug_info,
        .lines = old->lines,
    };
    if (size <= old->code.size)
        load.code = (struct jit_extent){.file_offset = old->code.file_offset, .size = size};
    if (size == old->size)
        load.eh_frame = old->eh_frame;
    add_load(dump, time, load);
}

static void read_debug_info(struct jitdump *dump, struct cursor *body, u32 record_size)
{
    u64 start = cursor_u64(body), count = cursor_u64(body), first_address = cursor_u64(body);
    if (body->overrun || !count)
        return;
    dump->has_unbiased_lines |= first_address != start + sizeof(Elf64_Ehdr);
    table_entry(&dump->debug, &start)->body = (struct jit_extent){
        .file_offset = dump->offset + RECORD_HEADER_SIZE,
        .size = record_size - RECORD_HEADER_SIZE,
    };
}

/*
 * The data is an .eh_frame and then an .eh_frame_hdr, although the specification gives the opposite
 * order.
 */
static void read_unwinding_info(struct jitdump *dump, struct cursor *body, u32 record_size)
{
    u64 size = cursor_u64(body), header_size = cursor_u64(body);
    cursor_u64(body); /* mapped_size */
    bool is_valid =
        !body->overrun && size <= record_size - UNWINDING_FIXED_SIZE && header_size <= size;
    dump->next_eh_frame = (struct jit_extent){
        .file_offset = dump->offset + UNWINDING_FIXED_SIZE,
        .size = is_valid ? size - header_size : 0,
    };
}

static void read_header(struct jitdump *dump, struct cursor header)
{
    u32 magic = cursor_u32(&header);
    dump->swap = header.swap = magic != MAGIC;
    cursor_u32(&header); /* version */
    u32 size = cursor_u32(&header);
    dump->machine = cursor_u32(&header);
    dump->is_from_v8 = cursor_u32(&header) == V8_PADDING;
    cursor_skip(&header, sizeof(u32) + sizeof(u64)); /* pid, time */
    dump->has_cpu_timestamps = cursor_u64(&header) & FLAG_CPU_TIMESTAMPS;
    if ((magic != MAGIC && magic != __builtin_bswap32(MAGIC)) || size < HEADER_SIZE)
        dump->corruption = "it is not a jitdump file";
    else
        dump->offset = size;
}

/* Returns false if the record is corrupt, or has not been completely written yet. */
static bool read_record(struct jitdump *dump, struct cursor record, u64 available)
{
    u32 kind = cursor_u32(&record), size = cursor_u32(&record);
    u64 time = cursor_u64(&record);
    if (record.overrun || size > available)
        return false;
    if (size < RECORD_HEADER_SIZE) {
        dump->corruption = "a record is corrupt";
        return false;
    }
    record.left = MIN(record.left, size - RECORD_HEADER_SIZE);
    if (kind == RECORD_LOAD)
        read_load(dump, time, &record, size);
    else if (kind == RECORD_MOVE)
        read_move(dump, time, &record);
    else if (kind == RECORD_DEBUG_INFO)
        read_debug_info(dump, &record, size);
    else if (kind == RECORD_UNWINDING_INFO)
        read_unwinding_info(dump, &record, size);
    dump->offset += size;
    return true;
}

void jitdump_read(struct jitdump *dump, int fd, u64 size)
{
    u8 bytes[RECORD_START_SIZE];
    int failure;
    while (!dump->corruption && dump->offset < size) {
        struct span start = {bytes, file_read_at(fd, bytes, sizeof bytes, dump->offset, &failure)};
        if (!dump->offset && start.size >= HEADER_SIZE)
            read_header(dump, cursor_over(start, false));
        else if (!dump->offset ||
                 !read_record(dump, cursor_over(start, dump->swap), size - dump->offset))
            break;
    }
}

const struct jit_load *jitdump_find(const struct jitdump *dump, u64 runtime_addr, u64 time)
{
    size_t count = vec_count_up_to(&dump->versions, time);
    u32 space_id = count ? dump->versions.items[count - 1].space_id : EMPTY_ADDRESS_SPACE;
    const struct mapping *mapping = address_space_find(&dump->spaces, space_id, runtime_addr);
    return mapping ? mapping->owner : NULL;
}

const struct jit_load *jitdump_find_only(const struct jitdump *dump, u64 runtime_addr)
{
    const struct jit_load *last = jitdump_find(dump, runtime_addr, UINT64_MAX);
    if (!last || !last->reuses_addresses)
        return last;
    u32 previous_space_id = dump->versions.items[last->id - 2].space_id;
    return address_space_find(&dump->spaces, previous_space_id, runtime_addr) ? NULL : last;
}

struct span jitdump_bytes(struct jitdump *dump, struct jit_extent *extent, const char *path)
{
    struct stat status;
    bool is_wanted = !extent->bytes && extent->size && extent->size <= EXTENT_LIMIT;
    int fd = is_wanted ? file_open_regular(path, &status) : -1;
    if (fd >= 0) {
        int failure;
        u8 *bytes = arena_alloc(&dump->arena, extent->size);
        if (file_read_at(fd, bytes, extent->size, extent->file_offset, &failure) == extent->size)
            extent->bytes = bytes;
        else
            extent->size = 0;
        close(fd);
    }
    return (struct span){extent->bytes, extent->bytes ? extent->size : 0};
}

/*
 * V8 and LLVM add the size of an ELF header to the address of every line, because `perf inject`
 * used to put the code after one. V8 marks its files. In LLVM's, every function has its first line
 * at exactly that distance.
 */
static u64 line_bias(const struct jitdump *dump)
{
    if (dump->is_from_v8 && (dump->machine == EM_386 || dump->machine == EM_ARM))
        return sizeof(Elf32_Ehdr);
    return dump->is_from_v8 || !dump->has_unbiased_lines ? sizeof(Elf64_Ehdr) : 0;
}

const struct jit_line *jitdump_line(struct jitdump *dump, u32 id, u64 runtime_addr,
                                    const char *path)
{
    struct jit_load *load = dump->loads.items[id - 1];
    if (!load->debug_info.bytes) {
        struct span body = jitdump_bytes(dump, &load->debug_info, path);
        struct jit_line_source source = {
            .function_name = load->name,
            .code_size = load->size,
            .bias = line_bias(dump),
            .is_from_v8 = dump->is_from_v8,
        };
        if (body.size)
            load->lines = jit_lines_read(cursor_over(body, dump->swap), &source, &dump->arena);
    }
    return jit_lines_find(load->lines, runtime_addr - load->start);
}
