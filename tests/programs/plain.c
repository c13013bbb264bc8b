/* A few functions for written recordings to point into. It is never run. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

void alpha(void), beta(void), omega(void), ends_in_a_call(void), follows(void);
size_t measure(const char *text);

static volatile int sink;

APART void alpha(void)
{
    sink = 1;
}

APART void beta(void)
{
    sink = 2;
}

APART static void hidden(void)
{
    sink = 3;
}

APART void omega(void)
{
    hidden();
    sink = 4;
}

APART void ends_in_a_call(void)
{
    abort();
}

APART void follows(void)
{
    sink = 5;
}

APART size_t measure(const char *text)
{
    return strlen(text) + (getenv(text) != NULL);
}

int main(int count, char **arguments)
{
    return count + (int)measure(arguments[0]);
}
