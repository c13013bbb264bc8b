/*
 * The inputs of a batch, and what their outputs are called.
 *
 *     night/node7/perf.data  ──▶  node7-perf-3f9c01d27ab4
 *
 * The words are for people. The digits, a hash of the absolute path, are what keeps names apart. So
 * a name depends on no other input, and batches that run side by side can share a directory.
 */
#pragma once

#include "base/containers/interner.h"
#include "cli/options.h"

struct batch_input {
    const char *path; /* as the user gave it */
    const char *absolute;
    const char *stem; /* the directory and the name of its outputs, without an extension */
};

struct input_list {
    VEC(struct batch_input) inputs; /* without repeats */
    size_t repeats;

    struct interner stems; /* their ids index `inputs` */
    TABLE(struct inode_key) inodes;
    struct arena arena;
};

/* Fills a zeroed input list. It needs deinit even after a failure. */
struct error *input_list_read(struct input_list *input_list, const struct options *options);
void input_list_deinit(struct input_list *input_list);

/* Whether the file at a path is one of the inputs, by whatever name. */
bool input_list_has_file(const struct input_list *input_list, const char *path);

/* Where a part writes its output for an input. The caller frees it. */
char *output_path(const struct batch_input *input, const struct options *part);
