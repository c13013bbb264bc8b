/* Finds lines in the source files that a profile has. It borrows the profile, and never fails. */
#pragma once

#include "profile/profile.h"

struct source_lines {
    const struct profile *profile;
    TABLE(struct indexed_file) files;
    struct arena arena;
};

void source_lines_init(struct source_lines *lines, const struct profile *profile);
void source_lines_deinit(struct source_lines *lines);

/* What the profile has of a file, or NULL if no attempt was made to read it. */
const struct source_text *source_lines_file(const struct source_lines *lines, text_id file);

/*
 * The text of a line, with its tabs expanded and no blanks at its end. `lines` owns it. Returns
 * NULL if the file was not read, or has no such line.
 */
const char *source_lines_get(struct source_lines *lines, text_id file, u32 line);
