/*
 * Tells an ELF file that stands for far more bytes than it has, by compressed sections or by holes.
 * libelf and libdw inflate sections unasked, so this must be known before either looks into one.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

bool elf_file_is_bomb(const struct elf_file *file);
