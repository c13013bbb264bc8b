#include "parser/perfdata/framing/corruption.h"

#include "base/text.h"

void damage_log_deinit(struct damage_log *log)
{
    vec_deinit(&log->list);
    arena_deinit(&log->arena);
    log->unlisted = 0;
}

void damage_log_add(struct damage_log *log, struct damage damage)
{
    struct damage *last = log->list.count ? vec_last(&log->list) : NULL;
    if (last && !damage.stopped && last->offset + last->skipped == damage.offset &&
        text_equal(last->cause, damage.cause) && text_equal(last->file, damage.file)) {
        last->skipped += damage.skipped;
        return;
    }
    if (log->list.count >= DAMAGE_LIST_LIMIT && !damage.stopped) {
        log->unlisted++;
        return;
    }
    damage.file = arena_strdup(&log->arena, damage.file);
    damage.cause = arena_strdup(&log->arena, damage.cause);
    vec_push(&log->list, damage);
}
