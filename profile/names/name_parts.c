#include "profile/names/name_parts.h"

#include "base/containers/hash.h"
#include "base/text.h"
#include "profile/names/source_suffix.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define SHORTEST_ADDRESS 6 /* in digits; a shorter number is more likely a constant */
#define HASH_DIGITS 16
#define BPF_PREFIX "bpf_prog_"

/* Each step below but the last edits a copy of the name in place, and only ever shortens it. */

static void cut(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The start of the digits that come just before `end`, or `end` if there are none. */
static char *digits_before(const char *name, char *end)
{
    while (end > name && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

/* Where one of `words`, which ends with NULL, stands just before `end`; or NULL. */
static char *word_before(const char *name, char *end, const char *const *words)
{
    for (; *words; words++) {
        size_t size = strlen(*words);
        if ((size_t)(end - name) > size && memcmp(end - size, *words, size) == 0)
            return end - size;
    }
    return NULL;
}

/* V8 writes a tag and a mark for the tier: "LazyCompile:~f" and "JS:*f" both become "JS:f". */
static void drop_v8_tier(char *name)
{
    size_t size = v8_tag_size(name);
    if (size)
        cut(mempcpy(name, "JS:", strlen("JS:")), name + size);
}

static void drop_trailing_tier(char *name)
{
    static const char *const tiers[] = {
        /* .NET */
        "[PreJIT]", "[ReadyToRun]", "[MinOptJitted]", "[QuickJitted]", "[Optimized]",
        "[OptimizedTier1]", "[OptimizedTier1OSR]", "[InstrumentedTier]",
        "[InstrumentedTierOptimized]", "[Tier0]", "[Tier1]", "[Tier-0]", "[Tier-1]",
        /* The JVM, in async-profiler's folded text */
        "_[0]", "_[1]",
        /* WebAssembly in V8 */
        "-liftoff", "-turbofan", NULL};
    char *tier = word_before(name, name + strlen(name), tiers);
    if (tier)
        tier[tier[-1] == ' ' ? -1 : 0] = '\0';
}

/* "parse+0x1c" */
static void drop_offset(char *name)
{
    char *plus = strrchr(name, '+');
    if (plus && plus > name && text_starts(plus, "+0x") && !plus[3 + strspn(plus + 3, HEX_DIGITS)])
        *plus = '\0';
}

/* "@GLIBC_2.2.5" and "@@Base", but not "@plt". */
static void drop_symbol_version(char *name)
{
    char *at = strchr(name, '@');
    if (!at || at == name)
        return;
    char *version = at + 1 + (at[1] == '@'), *end = version;
    while (is_word_character(*end) || *end == '.')
        end++;
    if ((version > at + 1 || isupper((unsigned char)*version)) && (!*end || *end == '@'))
        cut(at, end);
}

/* "parse.constprop.0.isra.0", "parse.llvm.8273", Go's "parse.abi0", "parse(int) [clone .cold]". */
static void drop_clone_suffixes(char *name)
{
    static const char *const numbered[] = {".constprop.", ".isra.", ".part.",        ".cold.",
                                           ".lto_priv.",  ".llvm.", ".specialized.", ".__uniq.",
                                           ".abi",        NULL};
    static const char *const plain[] = {".cold", ".localalias", NULL};
    char *end = strstr(name, " [clone .");
    for (end = end ? end : name + strlen(name);;) {
        char *digits = digits_before(name, end),
             *suffix = word_before(name, digits, digits < end ? numbered : plain);
        if (!suffix)
            break;
        end = suffix;
    }
    *end = '\0';
}

/*
 * Code without symbols is named for its object: "[perf-1234.map]", "[jitted-1234-5.so]" or
 * "[libz.so.1.2.13]".
 */
static void drop_numbers_of_object(char *name)
{
    if (name[0] != '[' || !text_ends(name, "]"))
        return;
    char *numbers = strstr(name, ".so.");
    if (numbers)
        numbers += strlen(".so");
    else if (text_starts(name, "[perf-") || text_starts(name, "[jit-") ||
             text_starts(name, "[jitted-"))
        numbers = strchr(name, '-');
    if (numbers)
        cut(numbers, numbers + strspn(numbers, *numbers == '.' ? DIGITS "." : DIGITS "-"));
}

static void take_source(char *name, struct name_parts *parts, struct arena *arena)
{
    struct source_suffix source;
    if (!find_source_suffix(name, &source))
        return;
    parts->path = arena_copy(arena, name + source.path, source.path_end - source.path);
    parts->line = source.line;
    parts->column = source.column;
    cut(name + source.path, name + source.end);
}

/* Takes the number, if any, and the address from "A$$Lambda$14/0x7f00.run" or "A$$Lambda$14/57". */
static void take_lambda_number(char *name, struct name_parts *parts)
{
    char *start = strstr(name, "$$Lambda"), *end;
    if (!start)
        return;
    end = start += strlen("$$Lambda");
    while (*end && strchr("$/.+", *end) && isdigit((unsigned char)end[1])) {
        u64 number = strtoull(end + 1, &end, text_starts(end + 1, "0x") ? 16 : 10);
        parts->line = parts->line ? parts->line : number;
    }
    cut(start, end);
}

/* The JVM numbers the classes that it generates for proxies and for reflection. */
static void take_class_number(char *name, struct name_parts *parts)
{
    static const char *const classes[] = {"jdk.proxy", "$Proxy", "GeneratedMethodAccessor",
                                          "GeneratedConstructorAccessor"};
    for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
        char *number = strstr(name, classes[i]), *end;
        if (number && isdigit((unsigned char)*(number += strlen(classes[i])))) {
            parts->line = strtoull(number, &end, 10);
            cut(number, end);
        }
    }
}

/*
 * The number of digits in the address or hash that starts at `at`, or 0. The hashes are those of
 * Rust's symbols, "parse::h0123456789abcdef" and "core[0123456789abcdef]", and the tags of BPF
 * programs.
 */
static size_t size_of_address(const char *name, const char *at)
{
    size_t before = at - name;
    bool is_address =
        before >= 2 && text_starts(at - 2, "0x") && (before == 2 || !isalnum((u8)at[-3]));
    bool is_hash = (before >= 2 && text_starts(at - 2, ":h")) || (before && at[-1] == '[') ||
                   (before == strlen(BPF_PREFIX) && text_starts(name, BPF_PREFIX));
    size_t digits = is_address || is_hash ? strspn(at, HEX_DIGITS) : 0;
    bool fits = is_address ? digits >= SHORTEST_ADDRESS : digits == HASH_DIGITS;
    return fits && !isalnum((u8)at[digits]) ? digits : 0;
}

/* Replaces the digits of each address or hash by "#". */
static void take_addresses(const char *name, struct name_parts *parts, struct arena *arena)
{
    char *kept = arena_alloc(arena, strlen(name) + 1);
    parts->stable = kept;
    for (const char *at = name; *at;) {
        size_t size = size_of_address(name, at);
        if (size)
            parts->address = parts->address * 31 + hash_key(at, size) + 1;
        *kept++ = (char)(size ? '#' : *at);
        at += size ? size : 1;
    }
}

struct name_parts split_function_name(const char *name, struct arena *arena)
{
    char *copy = arena_strdup(arena, name);
    struct name_parts parts = {.stable = copy, .path = ""};
    if (text_starts(name, "RegExp:")) /* V8 names the code by its pattern, which may be any text */
        return parts;
    drop_v8_tier(copy);
    drop_offset(copy);
    drop_trailing_tier(copy);
    take_source(copy, &parts, arena);
    if (!*parts.path) {
        drop_symbol_version(copy);
        drop_clone_suffixes(copy);
        drop_numbers_of_object(copy);
        take_lambda_number(copy, &parts);
        take_class_number(copy, &parts);
    }
    take_addresses(copy, &parts, arena);
    return parts;
}
