#include "profile/names/simple_name.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/names/name_parts.h"
#include "profile/names/source_suffix.h"
#include "profile/names/syntax.h"

#include <ctype.h>

#define FILE_URL "file://"

/* node names an ES module by its URL. */
static const char *path_of_url(const char *url, struct arena *arena)
{
    if (!text_starts(url, FILE_URL))
        return url;
    char *path = arena_strdup(arena, url), *end = path;
    for (const char *at = url + strlen(FILE_URL); *at; at++) {
        bool is_escape = *at == '%' && isxdigit((u8)at[1]) && isxdigit((u8)at[2]);
        *end++ = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    *end = '\0';
    return path;
}

static void write_words(struct out *out, const struct name_syntax *syntax)
{
    vec_foreach (piece, &syntax->pieces) {
        if (piece->role == PIECE_WORDS || piece->role == PIECE_TYPE_SCOPE ||
            piece->role == PIECE_TAG)
            out_bytes(out, syntax->name + piece->start, piece->end - piece->start);
        else if (piece->role == PIECE_ARGUMENTS && out->size && out->bytes[out->size - 1] == ' ')
            out->size--; /* as in "operator<< <T>" */
    }
    for (size_t i = 0; syntax->is_jvm_descriptor && i < out->size; i++) {
        if (out->bytes[i] == '/' || out->bytes[i] == ';')
            out->bytes[i] = '.';
    }
}

/* Rust's newer mangling writes "<a::Vec>::push" where its older one writes "a::Vec::push". */
static void unbracket_rust_type(struct out *words)
{
    const char *text = out_string(words);
    size_t close = strcspn(text, "> &*[(");
    if (*text != '<' || !text_starts(text + close, ">::"))
        return;
    memmove(words->bytes + close, text + close + 1, words->size - close - 1);
    memmove(words->bytes, text + 1, words->size - 2);
    words->size -= 2;
}

struct simple_name simplify_name(const char *name, struct arena *arena)
{
    struct name_syntax syntax = {0};
    struct out words = {0};
    name_syntax_parse(&syntax, name);
    write_words(&words, &syntax);
    unbracket_rust_type(&words);
    struct name_parts whole = split_function_name(name, arena);
    struct simple_name simple = {
        .name = split_function_name(words.size ? out_string(&words) : name, arena).stable,
        .file = path_of_url(whole.path, arena),
        .line = *whole.path && whole.line <= UINT32_MAX ? whole.line : 0,
    };
    /* A script has many functions without names, and merging them all would say nothing. */
    struct source_suffix source;
    if (text_equal(simple.name, "JS:") && find_source_suffix(name, &source))
        simple.name = arena_printf(arena, "JS:(anonymous) %s%s", path_base(whole.path),
                                   name + source.path_end);
    out_deinit(&words);
    name_syntax_deinit(&syntax);
    return simple;
}
