/*
 * Writes a thread's waits, paired calls and tracepoints as markers, each with its stack and fields.
 * The viewer shows only the fields that a schema lists, so those are collected along the way.
 * Nothing here fails.
 */
#pragma once

#include "exporters/common/tracks.h"
#include "exporters/firefox/tables.h"

/* A zeroed struct has no schemas. */
struct marker_schemas {
    TABLE(struct marker_schema) list;
};

void marker_schemas_deinit(struct marker_schemas *schemas);

/* Writes the member `markers`. Times count from `origin`. */
void firefox_write_markers(struct document *document, struct firefox_tables *tables,
                           struct marker_schemas *schemas, const struct track *track, u64 origin);

/* Writes the member `markerSchema`, for the markers that have been written. */
void firefox_write_schemas(struct json *json, const struct profile *profile,
                           const struct marker_schemas *schemas);
