/*
 * The rules that sort functions into categories, from a file, a folder, or built in. They own all
 * their strings. A call that fails names the file and the line, and leaves rules that still need
 * deinit.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/error.h"

enum category_test {
    TEST_NAME,   /* the function's name has the text in it */
    TEST_WORDS,  /* its scopes and own name have the text, which is lowercase, as whole words */
    TEST_OBJECT, /* its object's file name has the text in it */
    TEST_SCRIPT, /* the path that a runtime put into its name has the text in it */
    TEST_KERNEL,
};

struct category_rule {
    u32 category;
    enum category_test test;
    const char *text;
    bool at_start, at_end;
};

/* A zeroed struct has no rules. */
struct categories {
    struct interner names;
    VEC(struct category_rule) rules; /* the first that matches wins */
    bool are_built_in;
    struct arena arena;
};

void categories_deinit(struct categories *categories);

/* A NULL path reads the built-in ones. */
struct error *categories_read(struct categories *categories, const char *path);

/* Moves the categories in a comma-separated list to the front, in its order. */
struct error *categories_reorder(struct categories *categories, const char *list);
