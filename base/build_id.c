#include "base/build_id.h"

#include <string.h>

struct build_id build_id_from(struct span bytes)
{
    struct build_id id = {0};
    for (size_t i = 0; i < MIN(bytes.size, BUILD_ID_MAX); i++) {
        id.bytes[i] = bytes.bytes[i];
        if (bytes.bytes[i])
            id.size = MIN(bytes.size, BUILD_ID_MAX);
    }
    return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
    static const char digits[] = "0123456789abcdef";
    struct build_id_text text = {0};
    for (size_t i = 0; i < id->size; i++) {
        text.hex[2 * i] = digits[id->bytes[i] >> 4];
        text.hex[2 * i + 1] = digits[id->bytes[i] & 15];
    }
    return text;
}
