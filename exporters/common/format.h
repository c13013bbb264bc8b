/* The formats that --format chooses among, with their names and their files' extensions. */
#pragma once

#include "base/base.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_SVG, FORMAT_MARKDOWN };

/*
 * Accepts a name such as "markdown", or an extension such as "md". Otherwise returns false and
 * leaves `format` alone. "txt" is not accepted, since a text file could be in any format.
 */
bool format_from_name(const char *name, enum format *format);

/* The extension of its files, without the dot. */
const char *format_extension(enum format format);

/* Such a format has headings in words, rounded numbers with units, and shortened names. */
static inline bool format_is_for_people(enum format format)
{
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}
