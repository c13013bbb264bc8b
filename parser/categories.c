#include "parser/categories.h"

#include "base/io/directory.h"
#include "base/io/file.h"
#include "base/io/lines.h"
#include "base/text.h"

#include <ctype.h>

#define FILE_LIMIT (64 * MIB)
#define KEYWORDS_SUFFIX "_keywords"

static const char built_in[] = {
#include "parser/categories.txt.inc"
};

static const struct directive {
    const char *name;
    enum category_test test;
} directives[] = {{"@word", TEST_WORDS}, {"@object", TEST_OBJECT}, {"@script", TEST_SCRIPT}};

void categories_deinit(struct categories *categories)
{
    interner_deinit(&categories->names);
    vec_deinit(&categories->rules);
    arena_deinit(&categories->arena);
}

static char *trimmed(char *text)
{
    char *line = lines_next(&(struct lines){.rest = text, .end = text + strlen(text)});
    return line ? line : text;
}

static char *without_comment(char *line)
{
    line[strcspn(line, "#")] = '\0';
    return trimmed(line);
}

static const struct directive *find_directive(const char *line)
{
    for (size_t i = 0; i < ARRAY_SIZE(directives); i++) {
        if (text_starts(line, directives[i].name))
            return &directives[i];
    }
    return NULL;
}

/* Returns NULL, or what is wrong with the line. */
static const char *add_rule(struct categories *categories, u32 category, char *line)
{
    struct category_rule rule = {.category = category};
    if (text_equal(line, "@kernel")) {
        rule.test = TEST_KERNEL;
    } else if (line[0] == '@') {
        const struct directive *directive = find_directive(line);
        if (!directive)
            return "is neither \"@kernel\" nor \"@word\", \"@object\" or \"@script\" with a "
                   "keyword";
        rule.test = directive->test;
        line = trimmed(line + strlen(directive->name));
    }
    for (char *c = line; rule.test == TEST_WORDS && *c; c++)
        *c = (char)tolower((u8)*c);
    rule.at_start = line[0] == '^';
    rule.at_end = text_ends(line, "$");
    if (strlen(line) <= (size_t)rule.at_start + rule.at_end)
        return "has no keyword, and would match everything";
    rule.text = arena_copy(&categories->arena, line + rule.at_start,
                           strlen(line) - rule.at_start - rule.at_end);
    vec_push(&categories->rules, rule);
    return NULL;
}

static struct error *parse_sections(struct categories *categories, const char *name,
                                    struct out *text)
{
    u32 category = NO_ID;
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        const char *fault = NULL;
        line = without_comment(line);
        if (line[0] == '[' && text_ends(line, "]") && strlen(line) > 2) {
            line[strlen(line) - 1] = '\0';
            category = intern(&categories->names, trimmed(line + 1));
        } else if (*line) {
            fault = category == NO_ID ? "comes before any \"[CATEGORY]\"; add one above it"
                                      : add_rule(categories, category, line);
        }
        if (fault)
            return error_create(ERROR_INPUT, name, "line %zu %s", lines.number, fault);
    }
    return NULL;
}

/* In such a file every character of a keyword stands for itself. */
static void parse_keywords(struct categories *categories, const char *file_name, struct out *text)
{
    u32 category =
        intern_bytes(&categories->names, file_name, strlen(file_name) - strlen(KEYWORDS_SUFFIX));
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        line = without_comment(line);
        if (*line)
            vec_push(&categories->rules,
                     {.category = category, .text = arena_strdup(&categories->arena, line)});
    }
}

static bool is_keywords_file(const char *name)
{
    return name[0] != '.' && strlen(name) > strlen(KEYWORDS_SUFFIX) &&
           text_ends(name, KEYWORDS_SUFFIX);
}

static struct error *read_file(struct categories *categories, const char *path)
{
    struct out text = {0};
    int failure = file_read_given(path, &text, FILE_LIMIT);

    struct error *error = NULL;
    if (failure)
        error = error_from_errno(path, "read it for --categories", failure);
    else if (is_keywords_file(path_base(path)))
        parse_keywords(categories, path_base(path), &text);
    else
        error = parse_sections(categories, path, &text);
    out_deinit(&text);
    return error;
}

static struct error *read_folder(struct categories *categories, const char *folder)
{
    struct directory directory;
    int failure = directory_list(&directory, folder);
    struct error *error =
        failure ? error_from_errno(folder, "list it for --categories", failure) : NULL;
    vec_foreach (path, &directory.paths) {
        if (!error && is_keywords_file(path_base(*path)))
            error = read_file(categories, *path);
    }
    directory_deinit(&directory);
    return error;
}

struct error *categories_read(struct categories *categories, const char *path)
{
    if (!path) {
        struct out text = {0};
        out_text(&text, built_in);
        categories->are_built_in = true;
        struct error *error = parse_sections(categories, "the built-in categories", &text);
        out_deinit(&text);
        return error;
    }
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    struct error *error = is_folder ? read_folder(categories, path) : read_file(categories, path);
    if (!error && !categories->rules.count)
        return error_create(ERROR_INPUT, path,
                            "there are no keywords in it; give a file with \"[CATEGORY]\" headings "
                            "and one keyword per line, or a directory of NAME_keywords files");
    return error;
}

/* The unknown category has just been interned, so its id is `known`. */
static struct error *unknown_category_error(const struct categories *categories, size_t known)
{
    struct out names = {0};
    for (u32 i = 0; i < known; i++)
        out_printf(&names, "%s%s", i ? ", " : "", interned(&categories->names, i));
    struct error *error =
        error_create(ERROR_USAGE, NULL, "--category-order cannot have '%s'; it takes %s",
                     interned(&categories->names, known), out_string(&names));
    out_deinit(&names);
    return error;
}

struct error *categories_reorder(struct categories *categories, const char *list)
{
    typeof(categories->rules) ordered = {0};
    size_t known = categories->names.entries.count;
    bool *moved = NEW_ARRAY(bool, known);
    struct error *error = NULL;
    for (size_t size; *list && !error; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        u32 category = intern_bytes(&categories->names, list, size);
        if (category >= known) {
            error = unknown_category_error(categories, known);
            break;
        }
        vec_foreach (rule, &categories->rules) {
            if (rule->category == category && !moved[category])
                vec_push(&ordered, *rule);
        }
        moved[category] = true;
    }
    vec_foreach (rule, &categories->rules) {
        if (!moved[rule->category])
            vec_push(&ordered, *rule);
    }
    vec_deinit(&categories->rules);
    categories->rules = ordered;
    free(moved);
    return error;
}
