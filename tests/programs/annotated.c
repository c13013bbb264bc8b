/* A program to annotate. The tests find its lines by their comments. */
#include <stdlib.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static volatile unsigned long sink = 1;

#ifdef MOVED
#line 1000
#endif

INLINED unsigned long mix(unsigned long value)
{
    return value * 31 + (value >> 3); /* mixes */
}

APART void leaf(void)
{
    for (int i = 0; i < 50; i++)
        sink = sink * 3 + 1; /* multiplies */
}

APART void other_leaf(void)
{
    sink += 7;
}

void (*volatile pointer)(void) = other_leaf;

APART void recurse(int depth)
{
    if (depth)
        recurse(depth - 1); /* recurses */
    sink++;
}

APART void work(long turns)
{
    for (long i = 0; i < turns; i++) {
        sink = mix(sink); /* inlines */
        leaf();           /* calls leaf */
    }
    sink += 1;
    sink += 2;
    sink += 3;
    sink += 4;
    sink += 5; /* is cold */
    sink += 6;
    sink += 7;
    sink += 8;
    sink += 9;
    pointer();                      /* calls pointer */
    sink += getenv("SINK") != NULL; /* calls getenv */
}

int main(int count, char **arguments)
{
    work(count > 1 ? strtol(arguments[1], NULL, 10) : 3);
    recurse(3);
    return 0;
}
