// Functions that GCC gives no mangled name in DWARF. PLACED says whether they are inlined.
#ifndef PLACED
#define PLACED noinline
#endif
#define MARKED __attribute__((PLACED))

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile unsigned long sink;

namespace
{
template <typename Type> MARKED inline void at(Type count)
{
    sink = sink + count;
}

template <typename Type> struct Box {
    MARKED void open(Type value) const
    {
        sink = sink - value;
    }
};

APART void hidden(const char *text, unsigned short count)
{
    [](const Box<long long> &, const char *const *word) MARKED { sink = !*word; }({}, &text);
    sink = sink + count;
}
} // namespace

namespace shop
{
APART void visible(long count)
{
    typedef unsigned long size;
    [](const size value) MARKED { sink = sink * value; }(count);
    if (count) {
        [](int value) MARKED { sink = sink ^ value; }(count);
    }
    [](int value) MARKED {
        sink = sink | value;
        []() MARKED { sink = ~sink; }();
    }(count);
}
} // namespace shop

int main(int count, char **words)
{
    at<long>(count);
    at<unsigned long>(count);
    Box<short>{}.open((short)count);
    [](long value) MARKED { sink = sink & value; }(count);
    hidden(*words, count);
    shop::visible(count);
}
