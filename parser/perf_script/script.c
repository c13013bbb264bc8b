#include "parser/perf_script/script.h"

void perf_script_deinit(struct perf_script *script)
{
    interner_deinit(&script->names);
    table_deinit(&script->frames);
    interner_deinit(&script->stacks);
    table_deinit(&script->events);
    table_deinit(&script->origins);
    table_deinit(&script->rows);
    vec_deinit(&script->samples);
}
