#include "load/import/pprof_drop.h"

#include "base/pattern.h"
#include "base/text.h"
#include "symbolize/elf/demangle.h"

/* For all the names of one profile together. PCRE2 takes about a second over this many. */
#define MATCH_STEP_LIMIT 100000000

/* The expression must match the whole of a name. An empty one matches nothing. */
static bool compile(struct pattern *pattern, const char *expression)
{
    if (!*expression)
        return true;
    char *anchored = mem_printf("^(%s)$", expression);
    bool is_sound = pattern_add(pattern, anchored);
    free(anchored);
    return is_sound;
}

static void cut_parameters(char *name)
{
    static const char anonymous[] = "(anonymous namespace)", call[] = "operator()";
    for (char *at = name; *at; at++) {
        if (text_starts(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (text_starts(at, call)) {
            at += strlen(call) - 1;
        } else if (*at == '(') {
            *at = '\0';
            return;
        }
    }
}

/*
 * The name that pprof matches, whatever --names says: demangled, without parameters, and without
 * the dot that ppc64 puts before it.
 */
static const char *matched_name(const struct pprof_file *file, const Pprof__Function *function,
                                struct arena *arena)
{
    const char *name = pprof_file_string(file, function->name);
    const char *linkage = pprof_file_string(file, function->system_name);
    if (!*name || text_equal(name, linkage))
        name = demangle(linkage, NAMES_SHORT, arena);
    char *bare = arena_strdup(arena, name + (*name == '.'));
    cut_parameters(bare);
    return *name ? bare : NULL;
}

bool pprof_drop_init(struct pprof_drop *drop, const struct pprof_file *file)
{
    const Pprof__Profile *head = file->head;
    const char *expression = pprof_file_string(file, head->drop_frames);
    *drop = (struct pprof_drop){0};
    if (!*expression)
        return true;

    struct pattern dropped = {0}, kept = {0};
    struct arena names = {0};
    u64 steps_left = MATCH_STEP_LIMIT;
    bool is_usable =
        compile(&dropped, expression) && compile(&kept, pprof_file_string(file, head->keep_frames));
    bool *is_dropped = NEW_ARRAY(bool, head->n_functions);
    for (size_t i = 0; is_usable && i < head->n_functions; i++) {
        const char *name = matched_name(file, head->functions[i], &names);
        enum match_result drops = pattern_try_match(&dropped, name, &steps_left);
        enum match_result keeps =
            drops == MATCH_YES ? pattern_try_match(&kept, name, &steps_left) : MATCH_NO;
        is_dropped[i] = drops == MATCH_YES && keeps == MATCH_NO;
        is_usable = drops != MATCH_GAVE_UP && keeps != MATCH_GAVE_UP;
    }
    if (is_usable)
        drop->is_dropped = is_dropped;
    else
        free(is_dropped);
    arena_deinit(&names);
    pattern_deinit(&dropped);
    pattern_deinit(&kept);
    return is_usable;
}

void pprof_drop_deinit(struct pprof_drop *drop)
{
    free(drop->is_dropped);
}

size_t pprof_drop_count_lines(const struct pprof_drop *drop, const struct pprof_file *file,
                              const Pprof__Location *location)
{
    for (size_t count = location->n_lines; drop->is_dropped && count > 0; count--) {
        u32 function = pprof_index_of(&file->functions, location->lines[count - 1]->function_id);
        if (function != NO_ID && drop->is_dropped[function])
            return count;
    }
    return 0;
}
