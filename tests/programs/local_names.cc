// Functions that GCC gives no mangled name in DWARF. PLACED says whether they are inlined.
#define MARKED __attribute__((PLACED))
#define APART __attribute__((noipa))

static volatile unsigned long sink;

namespace
{
template <typename Type> MARKED inline void at(Type count)
{
    sink = sink + count;
}

template <typename Type> struct Box {
    Type value;
    MARKED void open() const
    {
        sink = sink - value;
    }
};

APART void hidden(const char *text, unsigned short count)
{
    [](const Box<long long> &box, const char *const *) MARKED { sink = box.value; }({count}, &text);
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
    Box<short>{(short)count}.open();
    [](long value) MARKED { sink = sink & value; }(count);
    hidden(*words, count);
    shop::visible(count);
}
