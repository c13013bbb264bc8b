#include "load/perf/stacks/dwarf_preload.h"

#include "symbolize/dwarf/units.h"

static void preload_object(void *object)
{
    dwarf_units_preload(object);
}

void dwarf_preload_update(struct dwarf_preload *self, struct symbolizer *symbolizer,
                          struct pool *pool)
{
    if (pool_threads(pool) == 1 || !symbols_want_dwarf(symbolizer->env.options))
        return;
    for (size_t i = 0; i < symbolizer->objects.count && self->started < pool_threads(pool); i++) {
        struct object *object = symbolizer->objects.items[i];
        if (object->awaits_preload && atomic_exchange(&object->awaits_preload, false)) {
            pool_submit(pool, &self->jobs, preload_object, object);
            self->started++;
        }
    }
}

void dwarf_preload_finish(struct dwarf_preload *self, struct pool *pool)
{
    pool_wait(pool, &self->jobs);
}
