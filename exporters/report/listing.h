/* Packs every instruction of the listed functions, for page/listing.js. */
#pragma once

#include "exporters/report/packer.h"
#include "profile/code_listing.h"

/*
 * The listing must be of the packer's profile. Returns that packer's `listed_of`, which the caller
 * frees. If `listing` is NULL, packs nothing and returns NULL.
 */
u32 *pack_listing(const struct packer *packer, const struct code_listing *listing);
