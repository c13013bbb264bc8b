/* What the SVG outputs share. */
#pragma once

#include "base/io/out.h"

/* To be followed by more attributes. */
#define SVG_OPENING \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "

#define SVG_FONT "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"

/* Any text, as character data or an attribute's value. */
void svg_write_text(struct out *out, const char *text);

/* As 0xRRGGBB. The hue is in degrees, and the others from 0 to 1. */
u32 color_from_hsl(double hue, double saturation, double lightness);
