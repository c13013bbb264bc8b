/*
 * The files that --base names. It takes one word, so the shell turns `--base old-* new-*` into one
 * baseline followed by inputs, of which the first few are old runs. Comparing those would hide a
 * regression. This module expands a pattern that was quoted, and detects one that was not.
 */
#pragma once

#include "base/error.h"
#include "cli/options.h"

/*
 * Adds the files that match the shell pattern `word` to the baseline, in order of name. A word that
 * names a file, or that matches none, is added as it is.
 */
void add_baselines(struct options *options, const char *word);

/*
 * `next` is an input that directly followed `--base baseline`. Returns a usage error if the two
 * seem to be matches of a pattern that another input does not match.
 */
struct error *check_input_after_baseline(const struct options *options, const char *baseline,
                                         const char *next);
