#include "exporters/common/svg.h"

#include "base/text.h"

#include <math.h>

void svg_write_text(struct out *out, const char *text)
{
    static const struct escapes entities = {
        .ascii = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"}};
    text_escape(out, text, &entities);
}

u32 color_from_hsl(double hue, double saturation, double lightness)
{
    static const int phases[] = {0, 8, 4}; /* of red, green and blue, in twelfths of the circle */
    double reach = saturation * fmin(lightness, 1 - lightness);
    u32 color = 0;
    for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
        double at = fmod(phases[i] + hue / 30, 12);
        double level = lightness - reach * fmax(-1, fmin(fmin(at - 3, 9 - at), 1));
        color = color << 8 | (u32)lround(level * 255);
    }
    return color;
}
