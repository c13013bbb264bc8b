// C++ names that tools are apt to cut at the first parenthesis.
#define APART __attribute__((noinline))

static volatile unsigned sink;

namespace
{
struct Functor {
    APART void operator()(int count) const
    {
        sink = sink + count;
    }
};

inline __attribute__((always_inline)) void folded_in(int count)
{
    sink = sink * count;
}
} // namespace

namespace shop
{
template <typename Signature> struct Holder;
template <typename Result, typename Argument> struct Holder<Result(Argument)> {
    APART static void call(Argument count)
    {
        sink = sink - count;
    }
};

APART void with_lambda(int count)
{
    auto apart = [](int value) APART { sink = sink ^ value; };
    apart(count);
    sink = sink + 1;
}
} // namespace shop

extern "C" APART void holds_inlined(int count)
{
    folded_in(count);
}

template <typename Type> static inline void both_ways(Type count)
{
    sink = sink | count;
}

extern "C" APART void holds_lambdas(int count)
{
    [](int value) { sink = value; }(count);
    [](int value) { sink = ~value; }(count);
    both_ways<const volatile long>(count);
    void (*volatile apart)(long) = both_ways<const volatile long>;
    apart(count);
}

int main(int count, char **)
{
    Functor()(count);
    shop::Holder<void(int)>::call(count);
    shop::with_lambda(count);
    holds_inlined(count);
}
