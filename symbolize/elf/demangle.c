#include "symbolize/elf/demangle.h"

#include "base/memory.h"
#include "base/text.h"

#define HAVE_DECL_BASENAME 1
#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

/*
 * Mangled names refer back to their own parts, so a short one can expand exponentially. A name that
 * exceeds these limits stays mangled. The D demangler cannot be interrupted, so we bound the size
 * of its result before calling it.
 */
#define MANGLED_LIMIT (16 * KIB)
#define DEMANGLED_LIMIT (256 * KIB)
#define D_EXPANSION_LIMIT (1 << 20)

#define PLT_SUFFIX "@plt"

struct collector {
    struct out text;
    jmp_buf too_long;
};

typedef int demangler_fn(const char *, int, demangle_callbackref, void *);

static void collect(const char *piece, size_t size, void *context)
{
    struct collector *collector = context;
    if (collector->text.size + size > DEMANGLED_LIMIT)
        longjmp(collector->too_long, 1);
    out_bytes(&collector->text, piece, size);
}

static bool run(demangler_fn *demangler, const char *name, int options, struct collector *collector)
{
    out_reset(&collector->text);
    if (setjmp(collector->too_long))
        return false;
    return demangler(name, options, collect, collector);
}

/* Cuts "pkg.f(int, char[]) const" at the parenthesis that matches the last one. */
static void drop_d_parameters(char *name)
{
    char *close = strrchr(name, ')');
    if (!close || strchr(close, '.'))
        return;
    for (int depth = 0; close > name; close--) {
        depth += (*close == ')') - (*close == '(');
        if (depth == 0) {
            if (close[-1] != '!')
                *close = '\0';
            return;
        }
    }
}

/*
 * Whether a D name stays within the limit once its back references are expanded. A back reference
 * is "Q" and a distance in base 26. It repeats text that begins that far back, and that ends at the
 * Q or earlier.
 */
static bool d_expansion_is_bounded(const char *name)
{
    size_t size = strlen(name);
    u64 *before = NEW_ARRAY(u64, size + 1); /* the expanded size of each prefix */
    size_t at = 0;
    for (; at < size && before[at] <= D_EXPANSION_LIMIT; at++) {
        size_t distance = 0, digit = at + 1;
        for (; name[at] == 'Q' && name[digit] >= 'A' && name[digit] <= 'Z' && distance <= at;
             digit++)
            distance = distance * 26 + (name[digit] - 'A');
        distance = distance * 26 + (name[digit] - 'a');
        bool refers = name[at] == 'Q' && name[digit] >= 'a' && name[digit] <= 'z' && distance <= at;
        bool to_type = refers && (name[at - distance] < '0' || name[at - distance] > '9');
        before[at + 1] = before[at] + 1 + (to_type ? before[at] - before[at - distance] : 0);
    }
    free(before);
    return at == size;
}

static bool run_d(const char *name, enum demangle_style style, struct out *text)
{
    char *demangled = d_expansion_is_bounded(name) ? dlang_demangle(name, DMGL_DLANG) : NULL;
    if (!demangled)
        return false;
    if (style == NAMES_SHORT)
        drop_d_parameters(demangled);
    out_text(text, demangled);
    free(demangled);
    return true;
}

#define LAST_CODE_POINT 0x10ffff

static void write_utf8(struct out *out, u32 code)
{
    static const u8 lead_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    out_char(out, (char)(lead_bits[more] | code >> 6 * more));
    while (more--)
        out_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* Writes the character for an escape such as "$LT$" or "$uf6$". Returns its size, or 0 for none. */
static size_t decode_rust_escape(struct out *out, const char *at)
{
    static const struct rust_escape {
        const char *spelling;
        char meaning;
    } named[] = {{"$SP$", '@'}, {"$BP$", '*'}, {"$RF$", '&'}, {"$LT$", '<'},
                 {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'}, {"$C$", ','}};
    for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
        if (text_starts(at, named[i].spelling)) {
            out_char(out, named[i].meaning);
            return strlen(named[i].spelling);
        }
    }
    size_t digits = text_starts(at, "$u") ? strspn(at + 2, "0123456789abcdef") : 0;
    unsigned long code = digits && at[2 + digits] == '$' ? strtoul(at + 2, NULL, 16) : 0;
    if (code < ' ' || code > LAST_CODE_POINT)
        return 0;
    write_utf8(out, code);
    return digits + strlen("$u$");
}

/*
 * In Rust's legacy mangling, libiberty decodes only the escapes of ASCII characters. From the first
 * other one on, it copies that part of the path as it is. This decodes what it has left.
 */
static void finish_rust_legacy_name(struct out *text)
{
    if (!strstr(out_string(text), "$u"))
        return;
    char *partial = mem_strdup(out_string(text));
    out_reset(text);
    for (const char *at = partial; *at;) {
        size_t size = decode_rust_escape(text, at);
        if (size) {
            at += size;
        } else if (text_starts(at, "..")) {
            out_text(text, "::");
            at += strlen("..");
        } else {
            out_char(text, *at++);
        }
    }
    free(partial);
}

static bool run_any(const char *name, enum demangle_style style, struct collector *collector)
{
    bool full = style == NAMES_FULL;
    if (name[1] == 'D')
        return run_d(name, style, &collector->text);
    /* Rust's legacy mangling is also valid C++ mangling, so Rust is tried first. */
    if (run(rust_demangle_callback, name, full ? DMGL_VERBOSE : 0, collector)) {
        if (name[1] == 'Z')
            finish_rust_legacy_name(&collector->text);
        return true;
    }
    return run(cplus_demangle_v3_callback, name,
               DMGL_NO_RECURSE_LIMIT | (full ? DMGL_PARAMS | DMGL_ANSI : 0), collector);
}

const char *demangle(const char *name, enum demangle_style style, struct arena *arena)
{
    bool mangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || name[1] == 'D');
    if (style == NAMES_MANGLED || !mangled || strlen(name) > MANGLED_LIMIT)
        return name;

    char *bare = mem_strdup(name);
    bare[strcspn(bare, "@")] = '\0'; /* drops a symbol version or "@plt" */
    struct collector collector = {0};
    if (run_any(bare, style, &collector)) {
        out_text(&collector.text, text_ends(name, PLT_SUFFIX) ? PLT_SUFFIX : "");
        name = arena_strdup(arena, out_string(&collector.text));
    }
    out_deinit(&collector.text);
    free(bare);
    return name;
}

bool demangle_as_scope(struct out *out, const char *name)
{
    struct collector collector = {0};
    bool is_known =
        strlen(name) <= MANGLED_LIMIT &&
        run(cplus_demangle_v3_callback, name,
            DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, &collector);
    if (is_known)
        out_text(out, out_string(&collector.text));
    out_deinit(&collector.text);
    return is_known;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

void respell_as_demangled(struct out *out, const char *name)
{
    static const struct spelling {
        const char *dwarf, *demangled;
    } spellings[] = {
        {"long long unsigned int", "unsigned long long"}, {"long long int", "long long"},
        {"long unsigned int", "unsigned long"},           {"long int", "long"},
        {"short unsigned int", "unsigned short"},         {"short int", "short"},
        {"__int128 unsigned", "unsigned __int128"},
    };
    for (const char *at = name; *at;) {
        const struct spelling *found = NULL;
        bool starts_word = at == name || !is_in_word(at[-1]);
        for (size_t i = 0; starts_word && !found && i < ARRAY_SIZE(spellings); i++) {
            if (text_starts(at, spellings[i].dwarf) && !is_in_word(at[strlen(spellings[i].dwarf)]))
                found = &spellings[i];
        }
        if (found)
            out_text(out, found->demangled);
        else
            out_char(out, *at);
        at += found ? strlen(found->dwarf) : 1;
    }
}
