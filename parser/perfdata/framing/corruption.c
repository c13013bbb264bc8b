#include "parser/perfdata/framing/corruption.h"

#include "base/text.h"

void corruption_log_deinit(struct corruption_log *log)
{
    vec_deinit(&log->list);
    arena_deinit(&log->arena);
    log->unlisted = 0;
}

void corruption_log_add(struct corruption_log *log, struct corruption corruption)
{
    struct corruption *last = log->list.count ? vec_last(&log->list) : NULL;
    if (last && !corruption.stopped && last->offset + last->skipped == corruption.offset &&
        text_equal(last->cause, corruption.cause) && text_equal(last->file, corruption.file)) {
        last->skipped += corruption.skipped;
        return;
    }
    if (log->list.count >= CORRUPTION_LIST_LIMIT && !corruption.stopped) {
        log->unlisted++;
        return;
    }
    corruption.file = arena_strdup(&log->arena, corruption.file);
    corruption.cause = arena_strdup(&log->arena, corruption.cause);
    vec_push(&log->list, corruption);
}
