/*
 * Says what a sample's data address is in, for the labels `data_object` and `data_symbol`.
 *
 * The symbolizer keeps only code, so this keeps every mapping of each process over time. A binary's
 * variables are in the mappings that follow its code: those of its file, and then an anonymous one
 * for .bss. They are named from the file that the symbolizer chose for that code.
 *
 * It is updated with each sideband record, and any thread may read it in between.
 */
#pragma once

#include "parser/perfdata/record.h"
#include "symbolize/symbolizer.h"

#define DATA_OBJECT_KEY "data_object"
#define DATA_SYMBOL_KEY "data_symbol"

struct data_maps *data_maps_create(const struct symbolizer *symbolizer);
void data_maps_destroy(struct data_maps *maps);

/* Call this just after the record has been applied to the symbolizer. */
void data_maps_update(struct data_maps *maps, const struct perf_sideband *sideband);

/*
 * A number for the sample's data address, which is the same for addresses that the two functions
 * below cannot tell apart. If `by_page`, it serves only the first of them.
 */
i64 data_maps_locate(const struct data_maps *maps, const struct perf_sample *sample, bool by_page);

/* A path, or such as "[heap]". The caller frees it. */
char *data_maps_object_name(struct data_maps *maps, i64 location);

/* The name of a variable; or else that of the object, as in "[libc.so.6]". The caller frees it. */
char *data_maps_symbol_name(struct data_maps *maps, i64 location);
