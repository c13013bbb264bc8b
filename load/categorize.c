#include "load/categorize.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/names/name_parts.h"
#include "profile/names/syntax.h"
#include "symbolize/elf/demangle.h"

#include <ctype.h>

#define PLT_SUFFIX "@plt"

/* What the rules can test of one function. A text that it lacks is NULL. */
struct candidate {
    const char *name;
    const char *words, *lowercase_words; /* only its scopes and its own name */
    const char *object, *script;
    bool is_kernel;
};

struct categorizer {
    struct name_syntax syntax;
    struct out words, lowercase_words;
    struct arena arena;
};

static bool has_text(const struct category_rule *rule, const char *text)
{
    if (rule->at_start)
        return rule->at_end ? text_equal(text, rule->text) : text_starts(text, rule->text);
    return rule->at_end ? text_ends(text, rule->text) : strstr(text, rule->text) != NULL;
}

/* Words are divided as in "read|_|file", "read|File", "XML|Parser" and "crc|32". */
static bool is_word_boundary(const char *text, size_t at)
{
    u8 before = at ? (u8)text[at - 1] : 0, after = (u8)text[at];
    if (!isalnum(before) || !isalnum(after))
        return before < 0x80 && after < 0x80;
    if (isupper(after))
        return !isupper(before) || islower((u8)text[at + 1]);
    return isdigit(after) && !isdigit(before);
}

static bool has_words(const struct category_rule *rule, const struct candidate *candidate)
{
    const char *text = candidate->lowercase_words;
    for (const char *found = text; (found = strstr(found, rule->text)); found++) {
        size_t start = found - text, end = start + strlen(rule->text);
        if (rule->at_start && start)
            return false;
        if ((!rule->at_end || !text[end]) && is_word_boundary(candidate->words, start) &&
            is_word_boundary(candidate->words, end))
            return true;
    }
    return false;
}

static bool matches(const struct category_rule *rule, const struct candidate *candidate)
{
    switch (rule->test) {
    case TEST_NAME:
        return candidate->name && has_text(rule, candidate->name);
    case TEST_WORDS:
        return candidate->words && has_words(rule, candidate);
    case TEST_OBJECT:
        return candidate->object && has_text(rule, candidate->object);
    case TEST_SCRIPT:
        return candidate->script && has_text(rule, candidate->script);
    default:
        return candidate->is_kernel;
    }
}

/* Types in a template's arguments or among the parameters say little of what a function does. */
static void find_words(struct categorizer *self, struct candidate *candidate)
{
    struct name_parts parts = split_function_name(candidate->name, &self->arena);
    struct out *words = out_reset(&self->words), *lowercase = out_reset(&self->lowercase_words);
    name_syntax_parse(&self->syntax, parts.stable);
    vec_foreach (piece, &self->syntax.pieces) {
        if (piece->role == PIECE_WORDS || piece->role == PIECE_TYPE_SCOPE ||
            piece->role == PIECE_TAG)
            out_bytes(words, parts.stable + piece->start, piece->end - piece->start);
    }
    if (text_ends(out_string(words), PLT_SUFFIX))
        words->size -= strlen(PLT_SUFFIX);
    for (size_t i = 0; i < words->size; i++)
        out_char(lowercase, (char)tolower((u8)words->bytes[i]));
    candidate->words = out_string(words);
    candidate->lowercase_words = out_string(lowercase);
    candidate->script = *parts.path ? parts.path : NULL;
}

/* "[libz.so]", or "[libz.so+0x4a10]" from --split-stripped. */
static bool is_named_for_object(const struct profile *profile, const struct function *function)
{
    const char *name = profile_text(profile, function->name);
    return function->name == profile->objects.items[function->object].placeholder ||
           (name[0] == '[' && strstr(name, "+0x"));
}

static struct candidate describe(struct categorizer *self, const struct profile *profile,
                                 const struct function *function)
{
    const char *path = profile_object_path(profile, function->object);
    struct candidate candidate = {.object = path ? path_base(path) : NULL,
                                  .is_kernel = function->kind == CODE_KERNEL};
    /* An unnamed frame is shown as its object's name, which rules about names must not match. */
    if (!path || !is_named_for_object(profile, function)) {
        candidate.name = demangle(profile_text(profile, function->name), NAMES_SHORT, &self->arena);
        find_words(self, &candidate);
    }
    return candidate;
}

static const char *category_of(const struct categories *categories,
                               const struct candidate *candidate)
{
    vec_foreach (rule, &categories->rules) {
        if (matches(rule, candidate))
            return interned(&categories->names, rule->category);
    }
    return NULL;
}

void categorize(struct profile *profile, const struct categories *categories)
{
    struct categorizer self = {0};
    profile->categories.count = 0;
    profile->unmatched_category = profile_intern(profile, UNMATCHED_CATEGORY);
    profile->guesses_categories = categories->are_built_in;
    vec_foreach (function, &profile->functions) {
        struct candidate candidate = describe(&self, profile, function);
        const char *category = category_of(categories, &candidate);
        vec_push(&profile->categories, category ? profile_intern(profile, category) : NO_ID);
    }
    name_syntax_deinit(&self.syntax);
    out_deinit(&self.words);
    out_deinit(&self.lowercase_words);
    arena_deinit(&self.arena);
}
