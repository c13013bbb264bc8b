#include "load/perf/stacks/dwarf_preload.h"

#include "base/memory_limit.h"
#include "symbolize/locate/locate.h"

void dwarf_preload_init(struct dwarf_preload *self, struct symbolizer *symbolizer,
                        struct pool *pool)
{
    *self = (struct dwarf_preload){.symbolizer = symbolizer, .pool = pool};
    dwarf_guess_init(&self->guess);
}

void dwarf_preload_deinit(struct dwarf_preload *self)
{
    pool_wait(self->pool, &self->jobs);
    if (self->libc)
        self->libc->dwarf_guess = NULL;
    dwarf_guess_deinit(&self->guess);
    free(self->libc_path);
}

static bool is_of_use(const struct dwarf_preload *self)
{
    return pool_threads(self->pool) > 1 && symbols_want_dwarf(self->symbolizer->env.options);
}

static void open_guess(void *argument)
{
    struct dwarf_preload *self = argument;
    struct elf_file *file = locate_installed_debug_file(self->libc_path);
    if (file && file->has_compressed_dwarf)
        dwarf_guess_open(&self->guess, file, self->symbolizer->env.options);
    else
        elf_file_close(file);
}

void dwarf_preload_guess(struct dwarf_preload *self, const char *libc_path)
{
    /* A cache mostly has the DWARF already, and a wrong guess takes room from the right files. */
    const struct symbol_options *options = self->symbolizer->env.options;
    if (self->libc_path || !is_of_use(self) || options->symfs || options->cache ||
        virtual_memory_is_scarce())
        return;
    self->libc_path = mem_strdup(libc_path);
    pool_submit(self->pool, &self->jobs, open_guess, self);
}

static void preload_object(void *object)
{
    dwarf_units_preload(object);
}

void dwarf_preload_update(struct dwarf_preload *self)
{
    for (size_t i = 0; is_of_use(self) && i < self->symbolizer->objects.count; i++) {
        struct object *object = self->symbolizer->objects.items[i];
        if (!object->awaits_preload || !atomic_exchange(&object->awaits_preload, false))
            continue;
        if (self->libc_path && !self->libc && text_equal(object->path, self->libc_path)) {
            self->libc = object;
            object->dwarf_guess = &self->guess;
        }
        if (self->started < pool_threads(self->pool)) {
            self->started++;
            pool_submit(self->pool, &self->jobs, preload_object, object);
        }
    }
}
