/*
 * Converts each of many inputs by itself, to several formats.
 *
 * A batch's request has a part for each format: the request that the single command would have had.
 * So the outputs are that command's, made by the same code. What is saved is the reading, which the
 * parts share, and the symbols, which the inputs share.
 */
#pragma once

#include "cli/args/request.h"

/* Fails only if it cannot begin. Otherwise `status` is the worst of the inputs'. */
struct error *run_batch(struct request *request, enum exit_status *status);
