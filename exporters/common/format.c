#include "exporters/common/format.h"

#include "base/text.h"

static const struct {
    const char *name, *extension;
} formats[] = {
    [FORMAT_TABLE] = {"table", "txt"},      [FORMAT_CSV] = {"csv", "csv"},
    [FORMAT_JSON] = {"json", "json"},       [FORMAT_SVG] = {"svg", "svg"},
    [FORMAT_MARKDOWN] = {"markdown", "md"},
};

bool format_from_name(const char *name, enum format *format)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (text_equal(name, formats[i].name) ||
            (i != FORMAT_TABLE && text_equal(name, formats[i].extension))) {
            *format = i;
            return true;
        }
    }
    return false;
}

const char *format_extension(enum format format)
{
    return formats[format].extension;
}
