/* What the unit tests share. Each file has one group of them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

void add_group(int (*run)(void));

/* Registers the group before main() starts. */
#define GROUP(name, ...)                                          \
    static int run_group(void)                                    \
    {                                                             \
        const struct CMUnitTest tests[] = {__VA_ARGS__};          \
        return cmocka_run_group_tests_name(#name, tests, 0, 0);   \
    }                                                             \
    __attribute__((constructor)) static void register_group(void) \
    {                                                             \
        add_group(run_group);                                     \
    }

/* The same numbers in every run. */
static inline uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}
