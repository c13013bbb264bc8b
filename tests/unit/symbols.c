#include "base/text.h"
#include "symbolize/elf/demangle.h"
#include "symbolize/elf/symtab.h"
#include "symbolize/jit/code_ranges.h"
#include "tests/unit/unit.h"

static const char *name_at(const struct symtab *symtab, u64 addr)
{
    const struct symbol *symbol = symtab_find(symtab, addr);
    return symbol ? symbol->name : "-";
}

TEST(the_innermost_symbol_wins_and_holes_have_none)
{
    struct symtab symtab = {0};
    symtab_add(&symtab, (struct symbol){.start = 60, .end = 90, .name = "sizeless"});
    symtab_add(&symtab, (struct symbol){.start = 10, .end = 50, .name = "outer", .sized = true});
    symtab_add(&symtab, (struct symbol){.start = 20, .end = 30, .name = "inner", .sized = true});
    symtab_add(&symtab, (struct symbol){.start = 40, .end = 90, .name = "label"});
    symtab_add(&symtab, (struct symbol){.start = 70, .end = 75, .name = "last", .sized = true});
    symtab_finish(&symtab);

    static const struct {
        u64 addr;
        const char *name;
    } cases[] = {{9, "-"},      {10, "outer"}, {29, "inner"},    {30, "outer"},
                 {45, "outer"}, {50, "-"},     {69, "sizeless"}, {75, "-"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(name_at(&symtab, cases[i].addr), cases[i].name);
    symtab_deinit(&symtab);
}

TEST(overlapping_jit_ranges_give_a_name_only_where_all_agree)
{
    static const char *const names[] = {"a", "b", "c"};
    u64 seed = 3;
    for (int round = 0; round < 500; round++) {
        struct code_ranges ranges = {0};
        unsigned seen[40] = {0}; /* a bit for each name */
        for (int i = 0; i < 5; i++) {
            u64 start = next_random(&seed) % 30, size = next_random(&seed) % 10;
            u32 name = next_random(&seed) % 3;
            code_ranges_add(&ranges, start, size, names[name]);
            for (u64 addr = start; addr < start + size; addr++)
                seen[addr] |= 1U << name;
        }
        code_ranges_finish(&ranges);
        for (u64 addr = 0; addr < ARRAY_SIZE(seen); addr++) {
            enum cause cause;
            const char *name = code_ranges_find(&ranges, addr, &cause);
            int count = __builtin_popcount(seen[addr]);
            assert_int_equal(cause, count == 1 ? CAUSE_NONE
                                    : count    ? CAUSE_JIT_REUSED
                                               : CAUSE_NO_SYMBOL);
            assert_ptr_equal(name, count == 1 ? names[__builtin_ctz(seen[addr])] : NULL);
        }
        code_ranges_deinit(&ranges);
    }
}

/* Each case has the mangled, the short and the full name. The full names are from c++filt. */
TEST(names_of_each_language_are_demangled)
{
    static const char *const cases[][3] = {
        {"_ZNSt6vectorIiSaIiEE9push_backERKi@plt",
         "std::vector<int, std::allocator<int> >::push_back@plt",
         "std::vector<int, std::allocator<int> >::push_back(int const&)@plt"},
        {"_Z3maxIiET_S0_S0_.cold", "max<int>", "int max<int>(int, int) [clone .cold]"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write",
         "core::fmt::write::h0123456789abcdef"},
        {"_D3std5stdio4File5closeMFNeZv", "std.stdio.File.close", "std.stdio.File.close()"},
        {"_D3app__T3sumTiZQhFAiDFiZiZi", "app.sum!(int).sum",
         "app.sum!(int).sum(int[], int(int) delegate)"},
        {"_Dmain", "D main", "D main"},
        {"main.(*server).Serve.func1", "main.(*server).Serve.func1", "main.(*server).Serve.func1"},
        {"_Zounds", "_Zounds", "_Zounds"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_string_equal(demangle(cases[i][0], NAMES_SHORT, &arena), cases[i][1]);
        assert_string_equal(demangle(cases[i][0], NAMES_FULL, &arena), cases[i][2]);
        assert_string_equal(demangle(cases[i][0], NAMES_MANGLED, &arena), cases[i][0]);
    }
    arena_deinit(&arena);
}

TEST(a_name_that_doubles_at_each_step_stays_mangled)
{
    struct out cxx = {0}, d = {0};
    out_text(&cxx, "_Z1f1AIiiES_IS0_S0_E");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        out_printf(&cxx, "S_IS%c_S%c_E", *digit, *digit);
    out_text(&d, "_D1fFHiiHQeQg");
    for (int i = 0; i < 60; i++)
        out_text(&d, "HQgQi");
    out_text(&d, "Zv");

    struct arena arena = {0};
    assert_ptr_equal(demangle(out_string(&cxx), NAMES_FULL, &arena), cxx.bytes);
    assert_ptr_equal(demangle(out_string(&d), NAMES_FULL, &arena), d.bytes);
    arena_deinit(&arena);
    out_deinit(&cxx);
    out_deinit(&d);
}

GROUP(symbols, cmocka_unit_test(the_innermost_symbol_wins_and_holes_have_none),
      cmocka_unit_test(overlapping_jit_ranges_give_a_name_only_where_all_agree),
      cmocka_unit_test(names_of_each_language_are_demangled),
      cmocka_unit_test(a_name_that_doubles_at_each_step_stays_mangled))
