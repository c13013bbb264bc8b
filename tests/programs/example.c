/* The ./app of the manual's examples, with the functions that they name. */
#define APART __attribute__((noinline))
#define TURNS 20000000

static volatile unsigned long sink = 1;

APART static void parse(void)
{
    for (int i = 0; i < TURNS; i++)
        sink = sink * 3 + 1;
}

APART static void handle_request(void)
{
    parse();
    sink++;
}

int main(void)
{
    handle_request();
    return 0;
}
