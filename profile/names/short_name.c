#include "profile/names/short_name.h"

#include "base/containers/interner.h"
#include "base/text.h"
#include "profile/names/syntax.h"

#include <ctype.h>

#define ELLIPSIS "…"
#define WIDEST_FORM 120 /* in columns */
#define MOST_DIFFERENCES 3
#define LONGEST_EXCERPT 32 /* in bytes */

/*
 * The steps by which a name gets shorter. STEP_SCOPES is taken once for each leading scope but the
 * innermost, so the steps after it have higher numbers in a name with many scopes.
 */
enum step {
    STEP_ALWAYS,
    STEP_RETURN_TYPE,
    STEP_SCOPE_ARGUMENTS,
    STEP_ARGUMENTS,
    STEP_PARAMETERS,
    STEP_TYPE_SCOPES,
    STEP_TAG,
    STEP_SCOPES,
    STEP_SOURCE,
    STEP_INNERMOST_SCOPE,
    STEP_ELLIPSES,
    STEP_NEVER,
};

/* The offsets at which a name differs from others that would look like it, in rising order. */
struct differences {
    size_t offsets[MOST_DIFFERENCES];
    size_t count;
};

struct shortener {
    struct name_syntax syntax;
    struct differences differences;
    struct out text;
};

static void shortener_deinit(struct shortener *shortener)
{
    name_syntax_deinit(&shortener->syntax);
    out_deinit(&shortener->text);
}

static size_t number_of(const struct name_syntax *syntax, enum step step)
{
    return step + (step > STEP_SCOPES ? syntax->scope_count : 0);
}

/* The step at which a piece goes because of what it is. */
static enum step step_of_role(const struct name_syntax *syntax, const struct name_piece *piece)
{
    switch (piece->role) {
    case PIECE_DECORATION:
    case PIECE_DIRECTORY:
        return STEP_ALWAYS;
    case PIECE_RETURN_TYPE:
        return syntax->has_dotted_scopes && syntax->scope_count ? STEP_ALWAYS : STEP_RETURN_TYPE;
    case PIECE_ARGUMENTS:
        return piece->scope == NO_ID ? STEP_ARGUMENTS : STEP_SCOPE_ARGUMENTS;
    case PIECE_PARAMETERS:
    case PIECE_QUALIFIERS:
        return syntax->has_dotted_scopes && syntax->scope_count ? STEP_ALWAYS : STEP_PARAMETERS;
    case PIECE_TYPE_SCOPE:
        return STEP_TYPE_SCOPES;
    case PIECE_TAG:
        return STEP_TAG;
    case PIECE_SOURCE:
        return syntax->is_anonymous ? STEP_NEVER : STEP_SOURCE;
    default:
        return STEP_NEVER;
    }
}

static bool differs_within(const struct differences *differences, size_t start, size_t end)
{
    for (size_t i = 0; i < differences->count; i++) {
        if (differences->offsets[i] >= start && differences->offsets[i] < end)
            return true;
    }
    return false;
}

static bool is_in_word(char c)
{
    return isalnum((u8)c) || c == '_' || (u8)c >= 0x80;
}

/* A range of offsets in a name. */
struct excerpt {
    size_t start, end;
};

static size_t end_of_word(const char *name, size_t at, size_t limit)
{
    while (at < limit && is_in_word(name[at]))
        at++;
    return at;
}

/*
 * The word at `offset`, within `bounds`. Where that is a scope, as in "std::vector", the last word
 * of the path says more, and is given if `follows_path` is set.
 */
static struct excerpt word_around(const char *name, size_t offset, struct excerpt bounds,
                                  bool follows_path)
{
    struct excerpt word = {offset, offset};
    while (word.start > bounds.start && is_in_word(name[word.start - 1]))
        word.start--;
    word.end += offset < bounds.end && !is_in_word(name[offset]) && !strchr(",>)]", name[offset]);
    word.end = end_of_word(name, word.end, bounds.end);
    while (follows_path && word.end + 2 < bounds.end && text_starts(name + word.end, "::") &&
           is_in_word(name[word.end + 2]))
        word = (struct excerpt){word.end + 2, end_of_word(name, word.end + 2, bounds.end)};
    if (word.end - word.start > LONGEST_EXCERPT) {
        word.start = MAX(word.start, MIN(offset, word.end - LONGEST_EXCERPT));
        word.end = word.start + LONGEST_EXCERPT;
    }
    while (word.start > bounds.start && (name[word.start] & 0xc0) == 0x80)
        word.start--;
    while (word.end < bounds.end && (name[word.end] & 0xc0) == 0x80)
        word.end++;
    return word;
}

/* Writes "<…>" for a list in brackets, with the words in it that tell the name from others. */
static void write_elided_list(struct shortener *shortener, const struct name_piece *piece)
{
    const char *name = shortener->syntax.name;
    struct out *out = &shortener->text;
    struct excerpt inside = {.start = piece->start + (name[piece->start] == ':' ? 3 : 1),
                             .end = piece->end - 1};
    if (inside.end <= inside.start + 1) {
        out_bytes(out, name + piece->start, piece->end - piece->start);
        return;
    }
    bool is_closed = strchr(">)]}", name[inside.end]);
    inside.end += !is_closed;
    out_bytes(out, name + piece->start, inside.start - piece->start);
    size_t written = inside.start;
    for (size_t i = 0; i < shortener->differences.count; i++) {
        size_t offset = shortener->differences.offsets[i];
        if (offset < written || offset >= piece->end)
            continue;
        /* An offset is listed again if the end of its path did not tell the names apart. */
        bool is_repeated =
            i + 1 < shortener->differences.count && shortener->differences.offsets[i + 1] == offset;
        struct excerpt word =
            word_around(name, offset, (struct excerpt){written, inside.end}, !is_repeated);
        if (word.end == word.start)
            continue;
        out_text(out, word.start > written ? ELLIPSIS : "");
        out_bytes(out, name + word.start, word.end - word.start);
        written = word.end;
    }
    out_text(out, written < inside.end ? ELLIPSIS : "");
    out_bytes(out, name + inside.end, is_closed);
}

/* Whether the scope that starts with piece `first` tells the name from others. */
static bool scope_differs(const struct shortener *shortener, const struct name_piece *first)
{
    const struct name_piece *last = first;
    while (last < vec_last(&shortener->syntax.pieces) && last[1].scope == first->scope)
        last++;
    return differs_within(&shortener->differences, first->start, last->end);
}

static void write_piece(struct shortener *shortener, const struct name_piece *piece, size_t step)
{
    const struct name_syntax *syntax = &shortener->syntax;
    enum step own_step = step_of_role(syntax, piece);
    bool differs = differs_within(&shortener->differences, piece->start, piece->end);
    bool is_list = piece->role == PIECE_ARGUMENTS || piece->role == PIECE_PARAMETERS;
    if (differs && !is_list)
        own_step = STEP_NEVER;
    else if (differs && own_step == STEP_ALWAYS)
        own_step = STEP_PARAMETERS;

    if (step < number_of(syntax, own_step))
        out_bytes(&shortener->text, syntax->name + piece->start, piece->end - piece->start);
    else if (is_list &&
             (differs || (own_step != STEP_ALWAYS && step < number_of(syntax, STEP_ELLIPSES))))
        write_elided_list(shortener, piece);
}

/* Returns the name as it is after `step`. The text lasts until the next call. */
static const char *form_after(struct shortener *shortener, size_t step)
{
    const struct name_syntax *syntax = &shortener->syntax;
    out_reset(&shortener->text);
    u32 scope = NO_ID;
    bool is_left_out = false;
    vec_foreach (piece, &syntax->pieces) {
        if (piece->scope != scope) {
            scope = piece->scope;
            bool follows_gap = is_left_out;
            size_t scope_step = scope + 1 == syntax->scope_count
                                    ? number_of(syntax, STEP_INNERMOST_SCOPE)
                                    : (size_t)STEP_SCOPES + scope;
            is_left_out = scope != NO_ID && step >= scope_step && !scope_differs(shortener, piece);
            if (is_left_out && !follows_gap && step < number_of(syntax, STEP_ELLIPSES))
                out_text(&shortener->text, ELLIPSIS);
        }
        if (!is_left_out)
            write_piece(shortener, piece, step);
    }
    const char *form = out_string(&shortener->text);
    form += strspn(form, " "); /* what is left of "JS:* a.js:1" without its tag */
    return *form ? form : syntax->name;
}

static void write_fitted(struct shortener *shortener, struct out *out, size_t columns)
{
    size_t step = STEP_ALWAYS, last = number_of(&shortener->syntax, STEP_ELLIPSES);
    const char *form = form_after(shortener, step);
    if (text_width(form) > columns) {
        while (step < last) {
            size_t middle = (step + last) / 2;
            if (text_width(form_after(shortener, middle)) <= columns)
                last = middle;
            else
                step = middle + 1;
        }
        form = form_after(shortener, step);
    }
    if (text_width(form) <= columns) {
        out_text(out, form);
    } else if (columns) {
        out_bytes(out, form, text_prefix_size(form, columns - 1));
        out_text(out, ELLIPSIS);
    }
}

void short_name(struct out *out, const char *name, size_t columns)
{
    struct shortener shortener = {0};
    name_syntax_parse(&shortener.syntax, name);
    write_fitted(&shortener, out, columns);
    shortener_deinit(&shortener);
}

struct name_forms short_name_forms(const char *name, struct arena *arena)
{
    struct shortener shortener = {0};
    name_syntax_parse(&shortener.syntax, name);
    size_t source = number_of(&shortener.syntax, STEP_SOURCE);
    const size_t steps[MOST_FORMS] = {STEP_ALWAYS, STEP_SCOPE_ARGUMENTS,
                                      STEP_TAG,    source - 1,
                                      source,      number_of(&shortener.syntax, STEP_ELLIPSES)};
    struct name_forms forms = {0};
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < MOST_FORMS; i++) {
        const char *form = form_after(&shortener, steps[i]);
        size_t width = text_width(form);
        bool is_whole = text_equal(form, name), is_last = i + 1 == MOST_FORMS;
        /* Each form makes the file larger, and few boxes have room for a very wide one. */
        if (width >= previous || (width > WIDEST_FORM && !is_whole && !is_last))
            continue;
        forms.list[forms.count++] = is_whole ? name : arena_strdup(arena, form);
        previous = width;
    }
    shortener_deinit(&shortener);
    return forms;
}

struct name_forms unelided_name_forms(const char *name, struct arena *arena)
{
    struct shortener shortener = {0};
    name_syntax_parse(&shortener.syntax, name);
    struct name_forms forms = {.list = {name}, .count = 1};
    for (size_t step = STEP_ALWAYS; step <= STEP_RETURN_TYPE; step++) {
        const char *form = form_after(&shortener, step);
        if (!text_equal(form, forms.list[forms.count - 1]))
            forms.list[forms.count++] = arena_strdup(arena, form);
    }
    shortener_deinit(&shortener);
    return forms;
}

/* One of the distinct names of a list. */
struct entry {
    const char *name, *form;
    size_t body; /* the offset that follows its return type */
    struct differences differences;
};

struct name_list {
    struct interner names;
    VEC(struct entry) entries; /* by id in `names` */
    size_t columns;
    struct arena *arena;
    struct shortener shortener;
    struct out form;
};

static void shorten_entry(struct name_list *list, struct entry *entry, size_t columns)
{
    name_syntax_parse(&list->shortener.syntax, entry->name);
    const struct name_piece *first = list->shortener.syntax.pieces.items;
    entry->body = *entry->name && first->role == PIECE_RETURN_TYPE ? first->end : 0;
    list->shortener.differences = entry->differences;
    out_reset(&list->form);
    write_fitted(&list->shortener, &list->form, columns);
    entry->form = arena_strdup(list->arena, out_string(&list->form));
}

static int compare_entries(const void *a, const void *b, void *entries)
{
    const struct entry *x = (struct entry *)entries + *(const u32 *)a;
    const struct entry *y = (struct entry *)entries + *(const u32 *)b;
    int order = strcmp(x->form, y->form);
    return order ? order : strcmp(x->name, y->name);
}

static void add_difference(struct differences *differences, size_t offset)
{
    size_t at = differences->count++;
    for (; at && differences->offsets[at - 1] > offset; at--)
        differences->offsets[at] = differences->offsets[at - 1];
    differences->offsets[at] = offset;
}

typedef void look_alikes_fn(struct name_list *list, const u32 *ids, size_t count);

/* Shortens each name again, keeping the first place at which they do not all agree. */
static void show_first_difference(struct name_list *list, const u32 *ids, size_t count)
{
    const struct entry *first = &list->entries.items[ids[0]];
    const char *body = first->name + first->body;
    size_t shared = SIZE_MAX;
    for (size_t i = 1; i < count; i++) {
        const struct entry *other = &list->entries.items[ids[i]];
        size_t size = 0;
        while (body[size] && body[size] == other->name[other->body + size])
            size++;
        if (body[size] != other->name[other->body + size])
            shared = MIN(shared, size);
    }
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = &list->entries.items[ids[i]];
        add_difference(&entry->differences, shared == SIZE_MAX ? 0 : entry->body + shared);
        shorten_entry(list, entry, list->columns);
    }
}

/* Calls `visit` for each set of names that have one form. Returns false if there is none. */
static bool visit_look_alikes(struct name_list *list, look_alikes_fn *visit)
{
    const struct entry *entries = list->entries.items;
    size_t count = list->entries.count;
    u32 *ids = sorted_ids(count, compare_entries, entries);
    bool found = false;
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && text_equal(entries[ids[end]].form, entries[ids[start]].form);)
            end++;
        if (end - start > 1) {
            visit(list, ids + start, end - start);
            found = true;
        }
    }
    free(ids);
    return found;
}

/* Numbers the names that still share a form, and skips any number that another form ends with. */
static void number_look_alikes(struct name_list *list)
{
    struct entry *entries = list->entries.items;
    struct interner forms = {0};
    u32 *uses = NEW_ARRAY(u32, list->entries.count);
    vec_foreach (entry, &list->entries)
        uses[intern(&forms, entry->form)]++;
    u32 *ids = sorted_ids(list->entries.count, compare_entries, entries);
    u32 previous = NO_ID, number = 0;
    for (size_t i = 0; i < list->entries.count; i++) {
        struct entry *entry = &entries[ids[i]];
        u32 shared = intern(&forms, entry->form);
        if (uses[shared] == 1)
            continue;
        /* Where only the number has room, one count serves all, so that few numbers are skipped. */
        number = shared == previous || list->columns < strlen("a… #10") ? number : 0;
        previous = shared;
        entry->differences.count = 0;
        for (size_t known = forms.entries.count; forms.entries.count == known;) {
            const char *suffix = arena_printf(list->arena, " #%" PRIu32, ++number);
            shorten_entry(list, entry, list->columns - MIN(list->columns, strlen(suffix)));
            entry->form = arena_printf(list->arena, "%s%s", entry->form, suffix + !*entry->form);
            intern(&forms, entry->form);
        }
    }
    free(ids);
    free(uses);
    interner_deinit(&forms);
}

void short_names(const char *const *names, size_t count, size_t columns, struct arena *arena,
                 const char **shortened)
{
    struct name_list list = {.columns = columns, .arena = arena};
    u32 *ids = NEW_ARRAY(u32, count);
    for (size_t i = 0; i < count; i++) {
        ids[i] = intern(&list.names, names[i]);
        if (ids[i] == list.entries.count) {
            vec_push(&list.entries, {.name = names[i]});
            shorten_entry(&list, vec_last(&list.entries), columns);
        }
    }
    size_t round = 0;
    while (round < MOST_DIFFERENCES && visit_look_alikes(&list, show_first_difference))
        round++;
    if (round == MOST_DIFFERENCES)
        number_look_alikes(&list);
    for (size_t i = 0; i < count; i++)
        shortened[i] = list.entries.items[ids[i]].form;

    free(ids);
    interner_deinit(&list.names);
    vec_deinit(&list.entries);
    shortener_deinit(&list.shortener);
    out_deinit(&list.form);
}
