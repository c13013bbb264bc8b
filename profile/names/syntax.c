#include "profile/names/syntax.h"

#include "base/text.h"
#include "profile/names/source_suffix.h"

#include <ctype.h>

#define HEX_DIGITS "0123456789abcdef"
#define RUST_HASH_DIGITS 16

struct parser {
    struct name_syntax *syntax;
    const char *name;
    size_t at, end;
    u32 scope;     /* the one that is being read */
    u32 own_scope; /* the last so far that has a name of its own */
};

static bool is_in_word(char c)
{
    return isalnum((u8)c) || c == '_' || c == '$' || (u8)c >= 0x80;
}

static bool has_at(const struct parser *parser, size_t at, const char *text)
{
    return at < parser->end && parser->name[at] == *text && strlen(text) <= parser->end - at &&
           text_starts(parser->name + at, text);
}

/* The size of whichever of `texts`, which ends with NULL, comes first and stands at `at`; or 0. */
static size_t size_of_any(const struct parser *parser, size_t at, const char *const *texts)
{
    for (; *texts; texts++) {
        if (has_at(parser, at, *texts))
            return strlen(*texts);
    }
    return 0;
}

static size_t end_of_word(const struct parser *parser, size_t at)
{
    while (at < parser->end && is_in_word(parser->name[at]))
        at++;
    return at;
}

/* Makes a piece of the text up to `end`. */
static void take(struct parser *parser, size_t end, enum piece_role role)
{
    if (end <= parser->at)
        return;
    struct name_piece *last =
        parser->syntax->pieces.count ? vec_last(&parser->syntax->pieces) : NULL;
    if (last && role == PIECE_WORDS && last->role == role && last->scope == parser->scope)
        last->end = end;
    else
        vec_push(&parser->syntax->pieces, {parser->at, end, role, parser->scope});
    parser->at = end;
}

/* The end of a C++ operator's name, such as "operator<<" or "operator new[]"; or `at` for none. */
static size_t end_of_operator(const struct parser *parser, size_t at)
{
    static const char *const symbols[] = {
        " new[]", " delete[]", "\"\" ", "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>",
        "<=",     ">=",        "->",    "<",   ">",   "/=",  "/",   "&&", "&",  NULL};
    if (!has_at(parser, at, "operator") || (at && is_in_word(parser->name[at - 1])))
        return at;
    size_t end = at + strlen("operator");
    if (end < parser->end && is_in_word(parser->name[end]))
        return at;
    end += size_of_any(parser, end, symbols);
    return end + has_at(parser, end, " <");
}

/* The demangler writes "(N)<(2)" and "(N)<<(2)". */
static bool is_after_operand(const char *name, size_t at)
{
    at -= at && name[at - 1] == '<';
    return at >= 2 && name[at - 1] == ')' && name[at - 2] != '(';
}

/*
 * The end of the brackets that open at `at`, or the end of the name if they never close. Within
 * other brackets "<" and ">" may be comparisons, so they count only outside them.
 */
static size_t end_of_brackets(const struct parser *parser, size_t at)
{
    size_t angles = 0, others = 0;
    do {
        size_t after_operator = end_of_operator(parser, at);
        char c = parser->name[at];
        if (c == '(' || c == '[' || c == '{')
            others++;
        else if (c == ')' || c == ']' || c == '}')
            others -= others > 0;
        else if (c == '<' && !others)
            angles += !angles || !is_after_operand(parser->name, at);
        else if (c == '>' && !others && parser->name[at - 1] != '-' && parser->name[at + 1] != '=')
            angles--;
        at = MAX(at + 1, after_operator);
    } while (at < parser->end && (angles || others));
    return at;
}

static bool opens_brackets(char c)
{
    return c == '<' || c == '(' || c == '[' || c == '{';
}

/* The end of the operator, the brackets, the word or else the character at `at`. */
static size_t end_of_token(const struct parser *parser, size_t at)
{
    if (opens_brackets(parser->name[at]))
        return end_of_brackets(parser, at);
    size_t end = end_of_operator(parser, at);
    end = end > at ? end : end_of_word(parser, at);
    return MAX(end, at + 1);
}

static size_t end_of_qualifiers(const struct parser *parser, size_t at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", NULL};
    for (size_t size; (size = size_of_any(parser, at, qualifiers));)
        at += size;
    return at;
}

/* Whether the brackets at `at` belong to what comes before them, and do not start a scope. */
static bool follows_name(const struct parser *parser, size_t at)
{
    return at > 0 && !strchr(" :.", parser->name[at - 1]);
}

/*
 * Looks at what lies outside all brackets. Sets `has_dotted_scopes`, and returns the end of the
 * return type, which only a name with parameters has.
 */
static size_t survey(struct parser *parser)
{
    size_t after_space = parser->at, return_end = parser->at;
    bool has_colons = false, in_operator = false;
    for (size_t at = parser->at, end; at < parser->end; at = end) {
        end = end_of_token(parser, at);
        in_operator |= end_of_operator(parser, at) > at;
        if (has_at(parser, at, "::")) {
            has_colons = true;
        } else if (parser->name[at] == ' ' && !in_operator && !has_at(parser, end, "[clone")) {
            after_space = end;
        } else if (parser->name[at] == '(' && follows_name(parser, at)) {
            return_end = after_space;
            end = end_of_qualifiers(parser, end);
        }
    }
    parser->syntax->has_dotted_scopes = !has_colons;
    return return_end;
}

static size_t separator_size(const struct parser *parser)
{
    size_t at = parser->at;
    if (has_at(parser, at, "::"))
        return strlen("::");
    return parser->syntax->has_dotted_scopes && at > 0 && at + 1 < parser->end &&
           (parser->name[at] == '.' || parser->name[at] == '/' ||
            (parser->name[at] == ';' && parser->syntax->is_jvm_descriptor));
}

/* Whether the scope at `at` means nothing without the one before: a closure, or a clone. */
static bool is_dependent(const struct parser *parser, size_t at)
{
    static const char *const words[] = {"func",    "gowrap",     "deferwrap", "cold", "isra",
                                        "part",    "constprop",  "lto_priv",  "llvm", "abi",
                                        "_omp_fn", "localalias", NULL};
    static const char *const starts[] = {"{", "<lambda", "$_", "operator()", "_FUN", NULL};
    if (size_of_any(parser, at, starts))
        return true;
    if (!parser->syntax->has_dotted_scopes)
        return false;
    if (parser->name[at] == '<') /* Python's <genexpr>, Java's <init> */
        return true;
    size_t end = at + size_of_any(parser, at, words);
    while (end < parser->end && isdigit((u8)parser->name[end]))
        end++;
    return end > at && end == end_of_word(parser, at);
}

/* The end of the hash, address or the like at the parser's position, which it is if there is none.
 */
static size_t end_of_decoration(const struct parser *parser)
{
    size_t at = parser->at;
    const char *text = parser->name + at;
    if (has_at(parser, at, "[abi:") || (*text == '[' && follows_name(parser, at) &&
                                        strspn(text + 1, HEX_DIGITS) >= RUST_HASH_DIGITS - 2))
        return end_of_brackets(parser, at);
    if (has_at(parser, at, "::h") && end_of_word(parser, at + 2) == at + 3 + RUST_HASH_DIGITS &&
        strspn(text + 3, HEX_DIGITS) == RUST_HASH_DIGITS)
        return at + 3 + RUST_HASH_DIGITS;
    if (has_at(parser, at, "/0x"))
        return end_of_word(parser, at + 1);
    if (at && *text == '@' && (text[1] == '@' || isupper((u8)text[1]))) {
        for (at += 1 + (text[1] == '@'); at < parser->end && parser->name[at] != '@';)
            at++;
    }
    return at;
}

/*
 * Reads brackets that are part of a scope's own name: Rust's "<a::T<U> as b::Trait>", Go's
 * "(*T[U])" or C++'s "{lambda(int)#1}".
 */
static void take_bracketed_scope(struct parser *parser)
{
    size_t outer_end = parser->end;
    parser->end = end_of_brackets(parser, parser->at);
    take(parser, parser->at + 1, PIECE_WORDS);
    while (parser->at < parser->end) {
        size_t at = parser->at, word_end = end_of_word(parser, at);
        size_t decoration_end = end_of_decoration(parser);
        char c = parser->name[at];
        if (decoration_end > at)
            take(parser, decoration_end, PIECE_DECORATION);
        else if (has_at(parser, word_end, "::"))
            take(parser, word_end + strlen("::"), PIECE_TYPE_SCOPE);
        else if (opens_brackets(c) && is_in_word(parser->name[at - 1]))
            take(parser, end_of_brackets(parser, at),
                 c == '(' ? PIECE_PARAMETERS : PIECE_ARGUMENTS);
        else
            take(parser, MAX(word_end, at + 1), PIECE_WORDS);
    }
    parser->end = outer_end;
}

static void take_brackets(struct parser *parser)
{
    size_t at = parser->at, end = end_of_brackets(parser, at);
    char c = parser->name[at];
    bool is_attached = follows_name(parser, at);
    if (c == '(' && is_attached) {
        take(parser, end, PIECE_PARAMETERS);
        take(parser, end_of_qualifiers(parser, end), PIECE_QUALIFIERS);
        if (parser->syntax->is_jvm_descriptor)
            take(parser, parser->end, PIECE_RETURN_TYPE);
    } else if (c == '<' && at && (is_attached || parser->name[at - 1] == ' ')) {
        take(parser, end, PIECE_ARGUMENTS);
    } else if (c == '[') { /* Go's type arguments, but not a mark such as "_[k]" */
        bool is_generic = is_attached && is_in_word(parser->name[at - 1]) &&
                          parser->name[at - 1] != '_' && parser->scope > 0 &&
                          parser->syntax->has_dotted_scopes && !v8_tag_size(parser->name);
        take(parser, end, is_generic ? PIECE_ARGUMENTS : PIECE_WORDS);
    } else {
        take_bracketed_scope(parser);
    }
}

static void take_scopes(struct parser *parser)
{
    bool in_conversion = false; /* the scopes in "operator std::string" are those of a type */
    parser->scope = 0;
    while (parser->at < parser->end) {
        size_t at = parser->at, separator = separator_size(parser);
        size_t decoration_end = end_of_decoration(parser);
        if (decoration_end > at) {
            take(parser, decoration_end, PIECE_DECORATION);
        } else if (has_at(parser, at, "::<") && !has_at(parser, at, "::<impl ") &&
                   !has_at(parser, at, "::<lambda")) {
            take(parser, end_of_brackets(parser, at + strlen("::")), PIECE_ARGUMENTS);
        } else if (separator) {
            take(parser, at + separator, PIECE_WORDS);
            parser->scope += !in_conversion;
            if (!is_dependent(parser, parser->at))
                parser->own_scope = parser->scope;
        } else if (opens_brackets(parser->name[at])) {
            in_conversion &= parser->name[at] != '(';
            take_brackets(parser);
        } else {
            in_conversion |= has_at(parser, at, "operator ");
            take(parser, end_of_token(parser, at), PIECE_WORDS);
        }
    }
    parser->scope = NO_ID;
    parser->syntax->scope_count = parser->own_scope;
    vec_foreach (piece, &parser->syntax->pieces)
        piece->scope = piece->scope < parser->own_scope ? piece->scope : NO_ID;
}

static void take_function(struct parser *parser)
{
    static const char *const prefixes[] = {"non-virtual thunk to ",      "virtual thunk to ",
                                           "covariant return thunk to ", "TLS init function for ",
                                           "TLS wrapper function for ",  NULL};
    if (has_at(parser, parser->at, "__GI_") && parser->end - parser->at > strlen("__GI_"))
        take(parser, parser->at + strlen("__GI_"), PIECE_DECORATION);
    const char *semicolon = strchr(parser->name, ';');
    parser->syntax->is_jvm_descriptor = *parser->name == 'L' && semicolon && semicolon[1] != ':';
    if (parser->syntax->is_jvm_descriptor)
        take(parser, strlen("L"), PIECE_DECORATION);
    parser->scope = 0;
    take(parser, parser->at + size_of_any(parser, parser->at, prefixes), PIECE_WORDS);
    parser->scope = NO_ID;
    take(parser, survey(parser), PIECE_RETURN_TYPE);
    take_scopes(parser);
}

/* A file with one of these names is known by its directory. */
static bool is_package_file(const char *file)
{
    return text_starts(file, "__init__.") || text_starts(file, "__main__.") ||
           text_starts(file, "index.");
}

static void take_source(struct parser *parser, const struct source_suffix *source)
{
    take(parser, source->path, PIECE_SOURCE);
    for (const char *slash;
         (slash = memchr(parser->name + parser->at, '/', source->path_end - parser->at));) {
        if (is_package_file(slash + 1))
            break;
        take(parser, slash + 1 - parser->name, PIECE_DIRECTORY);
    }
    take(parser, source->end + strlen(parser->name + source->end), PIECE_SOURCE);
}

void name_syntax_parse(struct name_syntax *syntax, const char *name)
{
    syntax->pieces.count = 0;
    *syntax = (struct name_syntax){.name = name, .pieces = syntax->pieces};
    struct parser parser = {.syntax = syntax, .name = name, .end = strlen(name), .scope = NO_ID};
    struct source_suffix source;
    size_t tag_size = text_starts(name, PYTHON_TAG) ? strlen(PYTHON_TAG) : v8_tag_size(name);
    if (text_starts(name, "RegExp:")) { /* V8 names the code by its pattern, which is any text */
        take(&parser, parser.end, PIECE_WORDS);
    } else if (find_source_suffix(name, &source)) {
        take(&parser, tag_size, PIECE_TAG);
        for (parser.end = source.path;
             parser.end > parser.at && strchr(" :(@-", name[parser.end - 1]);)
            parser.end--;
        syntax->is_anonymous = parser.end <= parser.at || has_at(&parser, parser.at, "<module>");
        take_function(&parser);
        take_source(&parser, &source);
    } else {
        if (is_in_word(name[tag_size]) || name[tag_size] == '<') /* a simple name has no source */
            take(&parser, tag_size, PIECE_TAG);
        take_function(&parser);
    }
}

void name_syntax_deinit(struct name_syntax *syntax)
{
    vec_deinit(&syntax->pieces);
}
