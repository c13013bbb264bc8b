/*
 * Compares two outputs of one command by their words, for when nothing else is known of the earlier
 * one. Apart from their numbers, two outputs of one recording differ only in their names.
 */
#pragma once

#include "base/out.h"

/* Turns an output in a memory buffer into a string of its data, unpacked and without scripts. */
void output_words_extract(struct out *output);

struct word_changes {
    size_t lost, gained; /* distinct words */
};

struct word_changes output_words_compare(const char *earlier, const char *now);
