/*
 * Writes JSON, and sees to the commas and the layout. `key` is NULL for the root and within an
 * array. The outer two levels have a line for each member, and deeper ones stay on their line.
 */
#pragma once

#include "base/io/out.h"

/* Set `out` and zero the rest. */
struct json {
    struct out *out;
    unsigned depth;
    bool has_members; /* at this depth */
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL is written as null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, u64 number);
void json_flag(struct json *json, const char *key, bool flag);

/* Begins a member, whose value the caller writes to the buffer returned. */
struct out *json_member(struct json *json, const char *key);
