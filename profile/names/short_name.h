/*
 * Shortens functions' names for people to read, by their structure.
 *
 * Some parts are left out whatever the room: symbol versions, "__GI_", hashes, the directories of
 * a script, and Java's return types and parameters. Then, until the name fits, template arguments
 * go, then leading scopes, and last of all the end of the function's own name:
 *
 *     json::detail::lexer<json::value, char const*>::get
 *     json::detail::lexer<…>::get
 *     …lexer<…>::get
 *     get
 *
 * Widths are those of text_width(), so a name should have been through text_escape() with no
 * escapes of a format. Any text is a name, and nothing here fails.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/io/out.h"

#define ANY_WIDTH SIZE_MAX

/* Appends the name to `out`, in at most `columns`. */
void short_name(struct out *out, const char *name, size_t columns);

#define MOST_FORMS 6

/* A few forms of one name, each narrower than the one before. */
struct name_forms {
    const char *list[MOST_FORMS]; /* in the arena, except that the whole name is not copied */
    size_t count;                 /* at least 1 */
};

/*
 * For a script that must fit names to widths that are not known yet. It shows the first form that
 * fits, or else as much of the last as does.
 */
struct name_forms short_name_forms(const char *name, struct arena *arena);

/*
 * The whole name, followed by each shorter form in which no "…" marks what is missing: the name
 * without what is always left out, and that without its return type.
 */
struct name_forms unelided_name_forms(const char *name, struct arena *arena);

/*
 * Sets shortened[i] to a short form of names[i], in `arena`. Equal names get equal forms, and
 * different names different ones: each keeps a word that tells it from the others, as in
 * "lexer<…FILE…>::get", or failing that ends with a number, as in "get #2". The forms do not depend
 * on the order of the names. One exceeds `columns` only if its number alone does.
 */
void short_names(const char *const *names, size_t count, size_t columns, struct arena *arena,
                 const char **shortened);
