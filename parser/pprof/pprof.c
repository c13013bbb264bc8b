#include "parser/pprof/pprof.h"

#include "base/io/out.h"

#define SAMPLE_FIELD 2
#define DROP_FRAMES_FIELD 7
#define SAMPLE_TYPE_LIMIT 16384 /* each is compared with every other */
#define LAST_PLAUSIBLE_FIELD 63

enum wire_type { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

/* One of the profile's own fields, still packed. */
struct field {
    u64 number;
    struct span whole, content;
};

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    return mem_alloc(size, 1);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

/* With protobuf-c's own, a lack of memory would look like a corrupt profile. */
#define ALLOCATOR (&(ProtobufCAllocator){allocate, release, NULL})

static u64 read_varint(struct cursor *cursor)
{
    u64 value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        u8 byte = cursor_u8(cursor);
        value |= (u64)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            break;
    }
    return value;
}

/* False if this is no field of a profile. If it is one and is cut short, the cursor has overrun. */
static bool read_field(struct cursor *cursor, struct field *field)
{
    const u8 *start = cursor->at;
    u64 tag = read_varint(cursor), value = read_varint(cursor);
    field->number = tag >> 3;
    field->content = cursor_bytes(cursor, (tag & 7) == WIRE_BYTES ? value : 0);
    field->whole = (struct span){start, cursor->at - start};
    return field->number && field->number <= LAST_PLAUSIBLE_FIELD &&
           ((tag & 7) == WIRE_BYTES || (tag & 7) == WIRE_NUMBER);
}

bool pprof_recognises(struct span start)
{
    /* Text can pass for fields by chance, but has none of the small numbers that fill a profile. */
    bool has_small_number = false;
    for (size_t i = 0; i < start.size; i++)
        has_small_number |= start.bytes[i] < '\t';

    struct cursor cursor = cursor_over(start, false);
    size_t whole_fields = 0;
    for (struct field field; cursor.left; whole_fields += !cursor.overrun) {
        if (!read_field(&cursor, &field) && !cursor.overrun)
            return false;
    }
    return has_small_number && whole_fields >= 2;
}

static void add_id(pprof_ids *ids, u64 id, size_t index)
{
    table_entry(ids, &id)->index = index;
}

static void index_head(struct pprof_file *file)
{
    const Pprof__Profile *head = file->head;
    for (size_t i = 0; i < head->n_strings; i++)
        vec_push(&file->strings,
                 arena_copy(&file->arena, head->strings[i].data, head->strings[i].len));
    for (size_t i = 0; i < head->n_mappings; i++)
        add_id(&file->mappings, head->mappings[i]->id, i);
    for (size_t i = 0; i < head->n_locations; i++)
        add_id(&file->locations, head->locations[i]->id, i);
    for (size_t i = 0; i < head->n_functions; i++)
        add_id(&file->functions, head->functions[i]->id, i);
}

const char *pprof_file_open(struct pprof_file *file, struct span bytes)
{
    *file = (struct pprof_file){.bytes = bytes, .unread = cursor_over(bytes, false)};
    struct cursor cursor = file->unread;
    struct out head = {0};
    bool sound = true;
    for (struct field field; sound && cursor.left;) {
        sound = read_field(&cursor, &field) && !cursor.overrun;
        if (field.number != SAMPLE_FIELD)
            out_bytes(&head, field.whole.bytes, field.whole.size);
        if (field.number == DROP_FRAMES_FIELD)
            file->drop_frames_field = field.whole;
    }
    if (sound)
        file->head = pprof__profile__unpack(ALLOCATOR, head.size, (const u8 *)out_string(&head));
    out_deinit(&head);

    if (cursor.overrun)
        return "it is truncated";
    if (!file->head)
        return "it is corrupt";
    if (file->head->n_sample_types > SAMPLE_TYPE_LIMIT)
        return "it has more than 16,384 sample types";
    index_head(file);
    return file->head->n_sample_types && file->strings.count ? NULL
                                                             : "it has no sample types or no names";
}

void pprof_file_close(struct pprof_file *file)
{
    if (file->head)
        pprof__profile__free_unpacked(file->head, NULL);
    vec_deinit(&file->strings);
    table_deinit(&file->mappings);
    table_deinit(&file->locations);
    table_deinit(&file->functions);
    arena_deinit(&file->arena);
}

const char *pprof_file_string(const struct pprof_file *file, i64 index)
{
    return (u64)index < file->strings.count ? file->strings.items[index] : "";
}

u32 pprof_index_of(const pprof_ids *ids, u64 id)
{
    u32 found = table_find(ids, &id);
    return found == NO_ID ? NO_ID : ids->items[found].index;
}

bool pprof_file_next_sample(struct pprof_file *file, Pprof__Sample **sample, u64 *offset)
{
    for (struct field field; file->unread.left && read_field(&file->unread, &field);) {
        if (field.number == SAMPLE_FIELD) {
            *offset = field.whole.bytes - file->bytes.bytes;
            *sample = pprof__sample__unpack(ALLOCATOR, field.content.size, field.content.bytes);
            return true;
        }
    }
    return false;
}
