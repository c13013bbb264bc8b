/* perfconv(1), made from the tables of commands and options. */
#pragma once

#include "base/io/out.h"

void write_man_page(struct out *out);
