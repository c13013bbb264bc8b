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

/*
 * Sets shortened[i] to a short form of names[i], in `arena`. Equal names get equal forms, and
 * different names different ones: each keeps a word that tells it from the others, as in
 * "lexer<…FILE…>::get", or failing that ends with a number, as in "get #2". The forms do not depend
 * on the order of the names. One exceeds `columns` only if its number alone does.
 */
void short_names(const char *const *names, size_t count, size_t columns, struct arena *arena,
                 const char **shortened);
