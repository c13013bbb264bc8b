#include "base/io/file_watch.h"

#include "base/io/file_stamp.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#define UNKNOWN_FILE "an input, binary or debug file"
#define LOCK_ATTEMPTS 100

struct file_watch {
    LIST_ENTRY(file_watch) link;
    char *path;
    struct stat status;
};

struct lasting_watch {
    bool is_active;
    struct stat status;
};

struct watch_list {
    atomic_bool has_lost_pages;

    pthread_mutex_t lock; /* guards the rest */
    LIST_HEAD(, file_watch) watches;
    struct interner lasting_paths;
    VEC(struct lasting_watch) lasting; /* by path */
    struct interner changed;
};

static struct watch_list shared = {.lock = PTHREAD_MUTEX_INITIALIZER};
static _Thread_local struct watch_list *chosen = &shared;

struct watch_list *watch_list_create(void)
{
    struct watch_list *list = NEW(struct watch_list);
    pthread_mutex_init(&list->lock, NULL);
    return list;
}

void watch_list_destroy(struct watch_list *list)
{
    interner_deinit(&list->lasting_paths);
    vec_deinit(&list->lasting);
    interner_deinit(&list->changed);
    pthread_mutex_destroy(&list->lock);
    free(list);
}

void watch_list_choose(struct watch_list *list)
{
    chosen = list ? list : &shared;
}

/*
 * A copy can restore mtime, but not ctime. However, ctime also moves with a new owner, mode or
 * link, such as the link that perf makes in its build-id cache.
 */
bool file_was_written(const struct stat *before, const struct stat *after)
{
    struct file_stamp old = file_stamp_of(before), new = file_stamp_of(after);
    bool has_new_attributes = before->st_nlink != after->st_nlink ||
                              before->st_mode != after->st_mode ||
                              before->st_uid != after->st_uid || before->st_gid != after->st_gid;
    return old.size != new.size || old.modified != new.modified ||
           (old.changed != new.changed && !has_new_attributes);
}

static bool has_changed(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
           file_was_written(before, &now);
}

struct file_watch *file_watch_begin(const char *path, const struct stat *status)
{
    struct file_watch *watch = NEW(struct file_watch);
    watch->path = mem_strdup(path);
    watch->status = *status;
    pthread_mutex_lock(&chosen->lock);
    LIST_INSERT_HEAD(&chosen->watches, watch, link);
    pthread_mutex_unlock(&chosen->lock);
    return watch;
}

void file_watch_end(struct file_watch *watch)
{
    if (!watch)
        return;
    if (has_changed(watch->path, &watch->status))
        file_watch_note_change(watch->path);
    pthread_mutex_lock(&chosen->lock);
    LIST_REMOVE(watch, link);
    pthread_mutex_unlock(&chosen->lock);
    free(watch->path);
    free(watch);
}

void file_watch_until_changed(const char *path, const struct stat *status)
{
    pthread_mutex_lock(&chosen->lock);
    u32 id = intern(&chosen->lasting_paths, path);
    if (id == chosen->lasting.count)
        vec_push(&chosen->lasting, {.is_active = false});
    struct lasting_watch *watch = &chosen->lasting.items[id];
    if (!watch->is_active || watch->status.st_ino != status->st_ino)
        *watch = (struct lasting_watch){true, *status};
    pthread_mutex_unlock(&chosen->lock);
}

void file_watch_note_change(const char *path)
{
    pthread_mutex_lock(&chosen->lock);
    intern(&chosen->changed, path);
    pthread_mutex_unlock(&chosen->lock);
}

/* Returns its path and ends the watch, or returns NULL. */
static const char *check_lasting(u32 id)
{
    struct lasting_watch *watch = &chosen->lasting.items[id];
    const char *path = interned(&chosen->lasting_paths, id);
    if (!watch->is_active || !has_changed(path, &watch->status))
        return NULL;
    watch->is_active = false;
    return path;
}

void file_watch_take_changes(struct interner *paths)
{
    pthread_mutex_lock(&chosen->lock);
    for (u32 i = 0; i < chosen->lasting.count; i++) {
        const char *path = check_lasting(i);
        if (path)
            intern(&chosen->changed, path);
    }
    /* The file was renamed before it was cut, or its disk or server has failed. */
    if (atomic_exchange(&chosen->has_lost_pages, false) && !chosen->changed.entries.count)
        intern(&chosen->changed, UNKNOWN_FILE);
    *paths = chosen->changed;
    chosen->changed = (struct interner){0};
    pthread_mutex_unlock(&chosen->lock);
}

bool file_watch_replace_lost_page(void *address)
{
    size_t size = (size_t)getpagesize();
    chosen->has_lost_pages = true;
    return mmap((u8 *)address - (uintptr_t)address % size, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

const char *file_watch_explain_crash(void)
{
    const char *path = chosen->has_lost_pages ? UNKNOWN_FILE : NULL;
    /* The thread that crashed may hold the lock itself, so this does not wait for long. */
    for (int attempts = 1; pthread_mutex_trylock(&chosen->lock) != 0; attempts++) {
        if (attempts == LOCK_ATTEMPTS)
            return path;
        poll(NULL, 0, 1);
    }
    if (chosen->changed.entries.count)
        return interned(&chosen->changed, 0);
    for (const struct file_watch *watch = LIST_FIRST(&chosen->watches); watch;
         watch = LIST_NEXT(watch, link)) {
        if (has_changed(watch->path, &watch->status))
            return watch->path;
    }
    for (u32 i = 0; i < chosen->lasting.count; i++) {
        const char *lasting = check_lasting(i);
        if (lasting)
            return lasting;
    }
    return path;
}
