/* Helpers for the exporters that write SVG: the prologue, escaping and colours. */
#pragma once

#include "base/io/out.h"

/* The start of an SVG file. The caller adds more attributes and closes the tag. */
#define SVG_OPENING \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "

#define SVG_FONT "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"

/* Escapes any text for use as character data or as an attribute's value. */
void svg_write_text(struct out *out, const char *text);

/* Returns 0xRRGGBB. The hue is in degrees; saturation and lightness range from 0 to 1. */
u32 color_from_hsl(double hue, double saturation, double lightness);
