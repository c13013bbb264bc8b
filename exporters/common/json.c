#include "exporters/common/json.h"

#include "base/text.h"

#define LEVELS_ON_LINES 2

static const struct escapes json_escapes = {
    .ascii = {['"'] = "\\\"",
              ['\\'] = "\\\\",
              ['\n'] = "\\n",
              ['\r'] = "\\r",
              ['\t'] = "\\t",
              ['\x1b'] = "\\u001b"},
};

void json_init(struct json *json, struct out *out)
{
    *json = (struct json){.out = out};
}

static void write_string(struct out *out, const char *text)
{
    out_char(out, '"');
    text_escape(out, text, &json_escapes);
    out_char(out, '"');
}

static void new_line(struct json *json)
{
    out_char(json->out, '\n');
    out_repeat(json->out, ' ', 2 * (size_t)json->depth);
}

struct out *json_member(struct json *json, const char *key)
{
    if (json->has_members)
        out_text(json->out, json->depth <= LEVELS_ON_LINES ? "," : ", ");
    if (json->depth && json->depth <= LEVELS_ON_LINES)
        new_line(json);
    if (key) {
        write_string(json->out, key);
        out_text(json->out, ": ");
    }
    json->has_members = true;
    return json->out;
}

static void begin(struct json *json, const char *key, char bracket)
{
    out_char(json_member(json, key), bracket);
    json->depth++;
    json->has_members = false;
}

static void end(struct json *json, char bracket)
{
    if (json->depth-- <= LEVELS_ON_LINES && json->has_members)
        new_line(json);
    out_char(json->out, bracket);
    json->has_members = true;
    if (!json->depth)
        out_char(json->out, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
    begin(json, key, '{');
}

void json_end_object(struct json *json)
{
    end(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin(json, key, '[');
}

void json_end_array(struct json *json)
{
    end(json, ']');
}

void json_text(struct json *json, const char *key, const char *text)
{
    struct out *out = json_member(json, key);
    if (text)
        write_string(out, text);
    else
        out_text(out, "null");
}

void json_number(struct json *json, const char *key, u64 number)
{
    out_decimal(json_member(json, key), number);
}

void json_flag(struct json *json, const char *key, bool flag)
{
    out_text(json_member(json, key), flag ? "true" : "false");
}
