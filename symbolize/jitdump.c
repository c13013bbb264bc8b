#include "symbolize/jitdump.h"

#include "base/cursor.h"
#include "base/file.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define FLAG_CPU_TIMESTAMPS BIT(0)
#define RECORD_HEADER_SIZE 16
#define LOAD_FIXED_SIZE 56
#define CODE_LIMIT (64 * MIB) /* of one load */

/* How much of a record is read: enough for its name, which comes before its code. */
#define RECORD_START_SIZE (4 * KIB)

enum { RECORD_LOAD = 0, RECORD_MOVE = 1 };

struct jit_version {
    u64 since;
    u32 space;
};

/* The compiler numbers its loads, and a move refers to one by that number. */
struct jit_index {
    u64 index;
    const struct jit_load *load;
};

void jitdump_deinit(struct jitdump *dump)
{
    vec_deinit(&dump->loads);
    vec_deinit(&dump->versions);
    table_deinit(&dump->by_index);
    address_spaces_deinit(&dump->spaces);
    arena_deinit(&dump->arena);
}

static const struct jit_load *add_load(struct jitdump *dump, u64 time, struct jit_load facts)
{
    struct jit_load *load = arena_copy(&dump->arena, &facts, sizeof facts);
    vec_push(&dump->loads, load);
    load->id = dump->loads.count;

    struct jit_version last =
        dump->versions.count ? *vec_last(&dump->versions) : (struct jit_version){0};
    struct mapping mapping = {load->start, add_saturating(load->start, load->size), .owner = load};
    load->reuses = address_space_replaces(&dump->spaces, last.space, mapping);
    vec_push(&dump->versions,
             {MAX(time, last.since), address_space_map(&dump->spaces, last.space, mapping)});
    return load;
}

/* The code is the end of the record. */
static void read_load(struct jitdump *dump, u64 time, struct cursor *body, u32 record_size)
{
    cursor_skip(body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid, vma */
    u64 start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
    struct span text = cursor_padded_text(body, body->left);
    if (body->overrun || !text.size)
        return;
    bool has_code = size <= CODE_LIMIT && size < record_size - LOAD_FIXED_SIZE - text.size;
    struct jit_load load = {start, size, arena_copy(&dump->arena, text.bytes, text.size),
                            .code_offset = has_code ? dump->offset + record_size - size : 0};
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
    add_load(dump, time,
             (struct jit_load){start, size, old->name,
                               .code_offset = size <= old->size ? old->code_offset : 0});
}

static void read_header(struct jitdump *dump, struct cursor header)
{
    u32 magic = cursor_u32(&header);
    dump->swap = header.swap = magic != MAGIC;
    cursor_u32(&header); /* version */
    u32 size = cursor_u32(&header);
    dump->machine = cursor_u32(&header);
    cursor_skip(&header, 2 * sizeof(u32) + sizeof(u64)); /* padding, pid, time */
    dump->has_cpu_timestamps = cursor_u64(&header) & FLAG_CPU_TIMESTAMPS;
    if ((magic != MAGIC && magic != __builtin_bswap32(MAGIC)) || size < HEADER_SIZE)
        dump->fault = "it is not a jitdump file";
    else
        dump->offset = size;
}

/* False if the record is not all there yet. */
static bool read_record(struct jitdump *dump, struct cursor record, u64 available)
{
    u32 kind = cursor_u32(&record), size = cursor_u32(&record);
    u64 time = cursor_u64(&record);
    if (record.overrun || size > available)
        return false;
    if (size < RECORD_HEADER_SIZE) {
        dump->fault = "a record is corrupt";
        return false;
    }
    record.left = MIN(record.left, size - RECORD_HEADER_SIZE);
    if (kind == RECORD_LOAD)
        read_load(dump, time, &record, size);
    else if (kind == RECORD_MOVE)
        read_move(dump, time, &record);
    dump->offset += size;
    return true;
}

void jitdump_read(struct jitdump *dump, int fd, u64 size)
{
    u8 bytes[RECORD_START_SIZE];
    int failure;
    while (!dump->fault && dump->offset < size) {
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
    u32 space = count ? dump->versions.items[count - 1].space : EMPTY_SPACE;
    const struct mapping *mapping = address_space_find(&dump->spaces, space, runtime_addr);
    return mapping ? mapping->owner : NULL;
}
