// One exception, which passes a frame with a destructor and one without on its way to the handler.

#define APART extern "C" __attribute__((noinline))

static volatile unsigned sink;

APART void cleans_up()
{
    sink = sink + 1;
}

APART void recovers()
{
    sink = sink + 2;
}

struct Guard {
    ~Guard()
    {
        cleans_up();
    }
};

APART void thrower()
{
    if (sink == 0)
        throw 1;
}

APART void unguarded()
{
    thrower();
    sink = sink + 3;
}

APART void guarded()
{
    const Guard guard;
    unguarded();
}

APART void catcher()
{
    try {
        guarded();
    } catch (int) {
        recovers();
    }
    sink = sink + 4;
}

int main()
{
    catcher();
    return 0;
}
