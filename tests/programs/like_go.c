/* Stands in for a Go program in written recordings. It is never run. */
#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile int sink;

#line 10 "main.go"
APART void leaf(void)
{
    sink = 1;
}

#line 20
APART void work(void)
{
    sink = 2;
    leaf();
    sink = 3;
}

#line 30
int main(void)
{
    work();
    return sink;
}
