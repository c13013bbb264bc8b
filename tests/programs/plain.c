/* A few functions for written recordings to point into. It is never run. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

void alpha(void), beta(void), omega(void), ends_in_a_call(void), follows(void);
size_t measure(const char *text);

static volatile int sink;
static void *volatile frame;

APART static void keep(void *address)
{
    frame = address;
}

/* Gives a function a frame pointer and a call, so that it can stand anywhere in a call chain. */
#define HAVE_A_FRAME() keep(__builtin_frame_address(0))

APART void alpha(void)
{
    HAVE_A_FRAME();
    sink = 1;
}

APART void beta(void)
{
    HAVE_A_FRAME();
    sink = 2;
}

APART static void hidden(void)
{
    HAVE_A_FRAME();
    sink = 3;
}

APART void omega(void)
{
    HAVE_A_FRAME();
    hidden();
    sink = 4;
}

APART void ends_in_a_call(void)
{
    abort();
}

APART void follows(void)
{
    HAVE_A_FRAME();
    sink = 5;
}

APART size_t measure(const char *text)
{
    HAVE_A_FRAME();
    return strlen(text) + (getenv(text) != NULL);
}

int main(int count, char **arguments)
{
    HAVE_A_FRAME();
    return count + (int)measure(arguments[0]);
}
