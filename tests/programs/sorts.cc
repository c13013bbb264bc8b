// A little work in which most instructions, and most calls, are in inlined templates.
#include <algorithm>
#include <array>
#include <map>

int main(int count, char **)
{
    std::array<unsigned, 40> numbers{};
    unsigned state = count;
    std::generate(numbers.begin(), numbers.end(), [&] { return state = state * 69069 % 1009; });
    std::map<unsigned, int> seen;
    for (const unsigned number : numbers)
        seen[number % 16]++;
    std::sort(numbers.begin(), numbers.end(),
              [&](unsigned a, unsigned b) { return seen[a % 8] + a < seen[b % 8] + b; });
    return seen.empty() ? 1 : 0;
}
