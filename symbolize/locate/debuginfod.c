#include "symbolize/locate/debuginfod.h"

#include "base/io/file.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

typedef int find_fn(void *client, const u8 *id, int id_size, char **path);

struct debuginfod {
    pthread_mutex_t lock;
    void *client;
    void (*end)(void *client);
    find_fn *find[2]; /* by enum download */
};

struct debuginfod *debuginfod_create(void)
{
    struct debuginfod *self = NEW(struct debuginfod);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void debuginfod_destroy(struct debuginfod *self)
{
    if (self->client)
        self->end(self->client);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* The library is never unloaded, because unloading libcurl is not safe. */
static bool start(struct debuginfod *self)
{
    void *library = self->client ? NULL : dlopen(LIBRARY, RTLD_NOW);
    if (library) {
        void *(*begin)(void) = dlsym(library, "debuginfod_begin");
        self->end = dlsym(library, "debuginfod_end");
        self->find[DOWNLOAD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
        self->find[DOWNLOAD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
        if (begin && self->end && self->find[0] && self->find[1])
            self->client = begin();
    }
    return self->client;
}

struct error *debuginfod_check(struct debuginfod *self)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls)
        return error_create(ERROR_USAGE, NULL,
                            "--debuginfod needs servers; list them in DEBUGINFOD_URLS");
    if (start(self))
        return NULL;
    file_check_descriptors_are_left(LIBRARY);
    return error_create(
        ERROR_SYSTEM, LIBRARY,
        "cannot load this library, which --debuginfod needs; install libdebuginfod1");
}

char *debuginfod_download(struct debuginfod *self, enum download what, const struct build_id *id,
                          const char **failure)
{
    char *path = NULL;
    pthread_mutex_lock(&self->lock);
    int fd =
        start(self) ? self->find[what](self->client, id->bytes, (int)id->size, &path) : -ENOSYS;
    pthread_mutex_unlock(&self->lock);
    if (fd < 0) {
        file_check_descriptors("debuginfod", -fd);
        *failure = fd == -ENOENT ? "not found" : "no server answered";
        return NULL;
    }
    close(fd);
    return path;
}
