#include "exporters/common/format.h"

#include "base/text.h"

bool format_from_name(const char *name, enum format *format)
{
    static const char *const names[] = {[FORMAT_TABLE] = "table",
                                        [FORMAT_CSV] = "csv",
                                        [FORMAT_JSON] = "json",
                                        [FORMAT_SVG] = "svg"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (text_equal(name, names[i])) {
            *format = i;
            return true;
        }
    }
    return false;
}
