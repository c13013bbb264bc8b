/* Converts the path of a kernel module's file to the name that kallsyms lists it under. */
#pragma once

/*
 * Returns "[snd_hda]" for ".../snd-hda.ko.xz", and a copy of any path that is not a module's file.
 * The caller frees the result.
 */
char *module_short_name(const char *path);
