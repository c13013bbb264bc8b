#include "cli/args/request.h"

void request_deinit(struct request *request)
{
    vec_deinit(&request->inputs);
    vec_deinit(&request->bases);
    vec_deinit(&request->events);
    vec_deinit(&request->load.events);
    vec_deinit(&request->conditions);
    vec_deinit(&request->source_map);
    pattern_deinit(&request->keys.functions);
    vec_deinit(&request->load.symbols.search);
    filter_deinit(&request->load.filter);
    transforms_deinit(&request->transforms);
    vec_foreach (part, &request->batch.parts)
        request_deinit(part);
    vec_deinit(&request->batch.parts);
    vec_deinit(&request->batch.lists);
    out_deinit(&request->batch.settings);
}

enum exit_status worse_status(enum exit_status a, enum exit_status b)
{
    static const int gravity[] = {[STATUS_DONE] = 0,
                                  [STATUS_CORRUPT] = 1,
                                  [STATUS_CONDITION] = 2,
                                  [STATUS_FAILED] = 3,
                                  [STATUS_USAGE] = 4};
    return gravity[b] > gravity[a] ? b : a;
}
