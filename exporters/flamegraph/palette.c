#include "exporters/flamegraph/palette.h"

#include "base/text.h"
#include "exporters/common/svg.h"

#include <math.h>

#define NEUTRAL_COLOR 0xe9e9e7

/* The hash of a function's name picks one colour from a range. */
struct color_range {
    double hue, hue_range; /* in degrees */
    double saturation, lightness;
};

static const struct color_range ember = {5, 25, 0.90, 0.68}, sand = {44, 10, 0.90, 0.72},
                                sky = {204, 22, 0.72, 0.72}, mint = {128, 34, 0.48, 0.66},
                                ash = {30, 0, 0.06, 0.78}, slate = {255, 12, 0.30, 0.82},
                                fire = {0, 50, 0.90, 0.60}, red = {356, 10, 0.85, 0.67},
                                orange = {24, 12, 0.92, 0.58}, yellow = {50, 10, 0.75, 0.58},
                                green = {112, 22, 0.62, 0.60}, forest = {110, 60, 0.68, 0.54},
                                aqua = {174, 14, 0.55, 0.60}, blue = {222, 18, 0.80, 0.72},
                                purple = {284, 22, 0.62, 0.72};

/* Guesses a frame's kind from text in its name, for inputs that do not record the kind. */
struct name_rule {
    const char *text;
    const struct color_range *range;
};

struct palette {
    const char *name;
    const char *background;
    const struct color_range *fallback;
    const struct color_range *by_kind[NODE_KINDS];
    struct name_rule name_rules[5];
};

static const struct palette palettes[] = {
    {"kinds", "#fcfcfb", .fallback = &ember,
     .by_kind = {[NODE_KERNEL] = &sky,
                 [NODE_JIT] = &mint,
                 [NODE_WAKER] = &aqua,
                 [NODE_INLINED] = &sand,
                 [NODE_UNNAMED] = &ash,
                 [NODE_THREAD] = &slate}},
    {"hot", "yellow", .fallback = &fire},
    {"mem", "green", .fallback = &forest},
    {"io", "blue", .fallback = &blue},
    {"wakeup", "blue", .fallback = &aqua},
    {"chain", "blue", .fallback = &blue, .by_kind = {[NODE_WAKER] = &aqua}},
    {"java", "yellow", .fallback = &red,
     .by_kind = {[NODE_KERNEL] = &orange, [NODE_JIT] = &green, [NODE_INLINED] = &aqua},
     .name_rules = {{"/", &green}, {":::", &green}, {"::", &yellow}}},
    {"js", "yellow", .fallback = &red, .by_kind = {[NODE_KERNEL] = &orange, [NODE_JIT] = &green},
     .name_rules = {{"::", &yellow}, {".js", &green}, {":", &aqua}}},
    {"perl", "yellow", .fallback = &red, .by_kind = {[NODE_KERNEL] = &orange},
     .name_rules = {{"::", &yellow}, {"Perl", &green}, {".pl", &green}}},
    {"red", "grey", .fallback = &red},
    {"green", "grey", .fallback = &green},
    {"blue", "grey", .fallback = &blue},
    {"aqua", "grey", .fallback = &aqua},
    {"yellow", "grey", .fallback = &yellow},
    {"purple", "grey", .fallback = &purple},
    {"orange", "grey", .fallback = &orange},
};

const struct palette *palette_from_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(palettes); i++) {
        if (text_equal(palettes[i].name, name))
            return &palettes[i];
    }
    return NULL;
}

const struct palette *palette_default(void)
{
    return &palettes[0];
}

bool palette_shows_kinds(const struct palette *palette)
{
    return palette == palette_default();
}

static u32 color_in_range(const struct color_range *range, const char *name)
{
    u32 hash = hash_bytes(name, strlen(name));
    double across = (hash & 0xff) / 255.0, up = (hash >> 8 & 0xff) / 255.0;
    return color_from_hsl(range->hue + across * range->hue_range, range->saturation,
                          range->lightness + (up - 0.5) * 0.09);
}

u32 palette_color(const struct palette *palette, const char *name, enum node_kind kind)
{
    const struct color_range *range = palette->by_kind[kind];
    for (const struct name_rule *rule = palette->name_rules; !range && rule->text; rule++)
        range = strstr(name, rule->text) ? rule->range : NULL;
    if (text_equal(name, "-") || text_equal(name, "--")) /* conventional separators */
        range = &ash;
    return color_in_range(range ? range : palette->fallback, name);
}

u32 state_color(enum thread_state state, const char *name)
{
    static const struct color_range *const ranges[STATE_COUNT] = {[STATE_RUNNING] = &ember,
                                                                  [STATE_RUNNABLE] = &sand,
                                                                  [STATE_SLEEPING] = &sky,
                                                                  [STATE_UNINTERRUPTIBLE] =
                                                                      &purple};
    return color_in_range(ranges[state], name);
}

u32 category_color(size_t nth, bool is_application, const char *function)
{
    static const double hues[] = {210, 8, 135, 275, 48, 180, 325, 85, 28, 245};
    double shade = ((hash_bytes(function, strlen(function)) & 0xff) / 255.0 - 0.5) * 0.06;
    if (is_application)
        return color_from_hsl(35, 0.25, 0.82 + shade);
    bool second_round = nth / ARRAY_SIZE(hues) % 2;
    return color_from_hsl(hues[nth % ARRAY_SIZE(hues)], second_round ? 0.35 : 0.7,
                          (second_round ? 0.58 : 0.68) + shade);
}

static u32 diverging_color(double level, double low_hue, double high_hue, double saturation)
{
    if (level == 0)
        return NEUTRAL_COLOR;
    return color_from_hsl(level > 0 ? high_hue : low_hue, saturation,
                          0.90 - 0.30 * sqrt(fmin(fabs(level), 1)));
}

static u32 blend(u32 from, u32 to, double share)
{
    u32 color = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double start = from >> shift & 0xff, end = to >> shift & 0xff;
        color |= (u32)lround(start + share * (end - start)) << shift;
    }
    return color;
}

u32 change_color(double change, double certainty)
{
    u32 strongest = diverging_color(change > 0 ? 1 : -1, 216, 4, 0.85);
    return blend(NEUTRAL_COLOR, strongest, certainty * sqrt(fmin(fabs(change), 1)));
}

u32 ratio_color(double level)
{
    double saturation = level > 0 ? 0.95 : 0.42; /* so that both look equally strong */
    return diverging_color(level, 178, 26, saturation * cbrt(fmin(fabs(level), 1)));
}

bool background_parse(const char *text, struct background *background)
{
    static const struct {
        const char *name;
        u32 bottom;
    } shades[] = {{"yellow", 0xf7f1c6},
                  {"blue", 0xdfe6fb},
                  {"green", 0xdff5df},
                  {"grey", 0xe9e9e9},
                  {"gray", 0xe9e9e9}};

    for (size_t i = 0; i < ARRAY_SIZE(shades); i++) {
        if (text_equal(text, shades[i].name)) {
            *background = (struct background){true, 0xfafafa, shades[i].bottom};
            return true;
        }
    }
    if (text[0] != '#' || strlen(text) != strlen("#rrggbb") ||
        text[1 + strspn(text + 1, "0123456789abcdefABCDEF")])
        return false;
    u32 color = strtoul(text + 1, NULL, 16);
    *background = (struct background){true, color, color};
    return true;
}

struct background palette_background(const struct palette *palette)
{
    struct background background = {0};
    background_parse(palette->background, &background);
    return background;
}
