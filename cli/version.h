/* The release. The man page and the packages take both from here, so that builds are repeatable. */
#pragma once

#define VERSION "0.1.0"
#define RELEASE_DATE "2026-12-25"
