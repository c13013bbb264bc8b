/*
 * A streaming JSON writer that adds the commas and indentation. `key` is NULL for the root and
 * inside an array. In the outer two levels each member gets its own line; deeper values stay on one
 * line.
 */
#pragma once

#include "base/io/out.h"

struct json {
    struct out *out;
    unsigned depth;
    bool has_members; /* the open object or array is not empty */
};

/* The writer borrows `out` and owns nothing, so it needs no deinit. */
void json_init(struct json *json, struct out *out);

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
