#include "parser/perfdata/damage.h"

void damage_log_deinit(struct damage_log *log)
{
    vec_deinit(&log->list);
    arena_deinit(&log->arena);
    log->unlisted = 0;
}

void damage_log_add(struct damage_log *log, struct damage damage)
{
    if (log->list.count >= DAMAGE_LIST_LIMIT && !damage.stopped) {
        log->unlisted++;
        return;
    }
    damage.file = arena_strdup(&log->arena, damage.file);
    damage.cause = arena_strdup(&log->arena, damage.cause);
    vec_push(&log->list, damage);
}
