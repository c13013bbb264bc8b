#include "cli/args/baselines.h"

#include "base/text.h"

#include <glob.h>
#include <unistd.h>

void add_baselines(struct options *options, const char *word)
{
    glob_t matches = {0};
    if (access(word, F_OK) == 0 || glob(word, 0, NULL, &matches) != 0) {
        vec_push(&options->bases, word);
    } else {
        for (size_t i = 0; i < matches.gl_pathc; i++)
            vec_push(&options->bases, arena_strdup(&options->strings, matches.gl_pathv[i]));
    }
    globfree(&matches);
}

static size_t common_prefix(const char *a, const char *b)
{
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

static size_t common_suffix(const char *a, const char *b)
{
    size_t a_size = strlen(a), b_size = strlen(b), size = 0;
    while (size < MIN(a_size, b_size) && a[a_size - size - 1] == b[b_size - size - 1])
        size++;
    return size;
}

/* How much `name` has in common with the input that is least like it. */
static size_t common_to_inputs(const struct options *options, const char *name,
                               size_t (*common)(const char *, const char *))
{
    size_t least = SIZE_MAX;
    vec_foreach (input, &options->inputs)
        least = MIN(least, common(name, *input));
    return least;
}

/*
 * If the shell expanded PREFIX*SUFFIX, then `next` shares a longer prefix or suffix with the
 * baseline than it does with some new run. A suffix alone proves nothing if the inputs have a
 * prefix of their own, as in `--base old-1 new-1 new-2`.
 */
struct error *check_input_after_baseline(const struct options *options, const char *baseline,
                                         const char *next)
{
    size_t prefix = common_prefix(baseline, next), suffix = common_suffix(baseline, next);
    size_t inputs_prefix = common_to_inputs(options, next, common_prefix);
    if (text_equal(baseline, next) || prefix < inputs_prefix ||
        (prefix == inputs_prefix && suffix <= common_to_inputs(options, next, common_suffix)))
        return NULL;
    suffix = MIN(suffix, MIN(strlen(baseline), strlen(next)) - prefix);
    return usage_error("--base takes one word, so %s would count as a new run although it is named "
                       "like the baseline %s; for several baselines, quote the pattern, as in "
                       "--base '%.*s*%s'; if it is a new run, name the inputs before --base",
                       next, baseline, (int)prefix, baseline, baseline + strlen(baseline) - suffix);
}
