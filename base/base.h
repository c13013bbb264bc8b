/* The vocabulary of every module: integer names, borrowed bytes and a few macros. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

/* Bytes that someone else owns. */
struct span {
    const u8 *bytes;
    size_t size;
};

/* In place of an index into any vector or table. */
#define NO_ID UINT32_MAX

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define CACHE_LINE_SIZE 64
#define NS_PER_SECOND UINT64_C(1000000000)

#define BIT(n) (UINT64_C(1) << (n))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* These three evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

static inline u64 round_down(u64 value, u64 power_of_two)
{
    return value & ~(power_of_two - 1);
}

static inline u64 round_up(u64 value, u64 power_of_two)
{
    return round_down(value + power_of_two - 1, power_of_two);
}

static inline u64 add_saturating(u64 a, u64 b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline u64 multiply_saturating(u64 a, u64 b)
{
    u64 product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline u64 power_of_ten(u32 exponent)
{
    u64 power = 1;
    while (exponent--)
        power *= 10;
    return power;
}
