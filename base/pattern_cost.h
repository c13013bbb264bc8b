/*
 * Guards the C library's regcomp() against expressions from a stranger. It writes out each
 * repetition, and takes exponential time where the empty text can be matched in many ways. So a few
 * dozen characters can cost gigabytes or hours.
 */
#pragma once

#include "base/base.h"

/* Whether an expression for pattern_add() stays within limits that no ordinary one comes near. */
bool pattern_is_cheap(const char *expression);
