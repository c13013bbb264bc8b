/*
 * Compares two outputs of one command by their words, for when nothing else is known of the earlier
 * one. Apart from their numbers, two outputs of one recording differ only in their names.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/io/out.h"

/* Turns an output in a memory buffer into the part of it that has the names, unpacked. */
void output_words_extract(struct out *output);

struct word_changes {
    size_t lost;   /* distinct words that only the earlier output has */
    size_t gained; /* and those that only the new one has */
};

/* A word is not lost if it is in one of the `known` texts, which may be NULL. */
struct word_changes output_words_compare(const char *earlier, const char *now,
                                         const struct interner *known);
