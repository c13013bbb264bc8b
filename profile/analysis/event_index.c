#include "profile/analysis/event_index.h"

/* Each of the items has its event at this offset. */
static struct ids_by_event list_by_event(const void *items, size_t count, size_t item_size,
                                         size_t offset, size_t event_count)
{
    struct ids_by_event list = {.first = NEW_ARRAY(u32, event_count + 1),
                                .ids = mem_alloc(count, sizeof(u32))};
    const u32 *words = items;
    size_t stride = item_size / sizeof *words, word = offset / sizeof *words;

    /* A counting sort: first[E] is the end of E's items, then steps back over them. */
    for (size_t id = 0; id < count; id++)
        list.first[words[id * stride + word]]++;
    for (size_t event = 1; event <= event_count; event++)
        list.first[event] += list.first[event - 1];
    for (size_t id = count; id > 0; id--)
        list.ids[--list.first[words[(id - 1) * stride + word]]] = id - 1;
    return list;
}

void event_index_init(struct event_index *index, const struct profile *profile)
{
    index->rows = list_by_event(profile->rows.items, profile->rows.count, sizeof(struct row),
                                offsetof(struct row, key.event), profile->events.count);
    index->log = list_by_event(profile->branches.log.items, profile->branches.log.count,
                               sizeof(struct logged_stack), offsetof(struct logged_stack, event),
                               profile->events.count);
}

void event_index_deinit(struct event_index *index)
{
    free(index->rows.first);
    free(index->rows.ids);
    free(index->log.first);
    free(index->log.ids);
}
