/*
 * Cuts a function's name into pieces by its syntax, whatever its language.
 *
 *     void   std::   vector   <int>      ::     push_back   (int&&)
 *     RETURN WORDS   WORDS    ARGUMENTS  WORDS  WORDS       PARAMETERS
 *            scope 0 scope 1 ─────────────────  the function's own name
 *
 * The pieces cover the name, in order. Any text is a name, so nothing here fails: text that has no
 * syntax that we know is the function's own name. The time taken is linear in the name's size.
 */
#pragma once

#include "base/containers/vec.h"

enum piece_role {
    PIECE_WORDS,       /* identifiers, operators and the separators between scopes */
    PIECE_DECORATION,  /* "__GI_", "@@GLIBC_2.34", "[abi:cxx11]", a hash or an address */
    PIECE_RETURN_TYPE, /* with any space after it */
    PIECE_ARGUMENTS,   /* of a template or a generic, with their brackets */
    PIECE_PARAMETERS,  /* with their parentheses */
    PIECE_QUALIFIERS,  /* " const", after parameters */
    PIECE_TYPE_SCOPE,  /* "a::" and "b::" in Rust's "<a::T as b::Trait>" */
    PIECE_TAG,         /* a runtime's "JS:*" or "py::" */
    PIECE_DIRECTORY,   /* one of a source file's, with its slash */
    PIECE_SOURCE,      /* the file's own name, its line, and the punctuation around them */
};

struct name_piece {
    size_t start, end;
    enum piece_role role;
    u32 scope; /* the leading scope that it is part of, counted from 0; or NO_ID */
};

/* A zeroed one is empty. It borrows the name. */
struct name_syntax {
    const char *name;
    VEC(struct name_piece) pieces;
    u32 scope_count;
    bool has_dotted_scopes; /* as in Java, Go and Python */
    bool is_jvm_descriptor; /* "Ljava/lang/String;hashCode()I", as JVMTI agents write names */
    bool is_anonymous;      /* only its source tells which function it is */
};

/* Replaces what `syntax` held, and reuses its memory. */
void name_syntax_parse(struct name_syntax *syntax, const char *name);
void name_syntax_deinit(struct name_syntax *syntax);
