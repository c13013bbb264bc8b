/* Functions' names, shortened for the screen. */
#include "base/text.h"
#include "profile/names/short_name.h"
#include "tests/unit/unit.h"

#define LEXER "json::detail::lexer<json::value<std::map>, char const*>::get"
#define RUST_DROP "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop"

static void expect_short(const char *name, size_t columns, const char *expected)
{
    struct out out = {0};
    short_name(&out, name, columns);
    assert_string_equal(out_string(&out), expected);
    out_deinit(&out);
}

TEST(arguments_go_first_then_scopes_then_the_name)
{
    expect_short(LEXER, ANY_WIDTH, LEXER);
    expect_short(LEXER, 40, "json::detail::lexer<…>::get");
    expect_short(LEXER, 26, "…detail::lexer<…>::get");
    expect_short(LEXER, 14, "…lexer<…>::get");
    expect_short(LEXER, 13, "…get");
    expect_short(LEXER, 3, "get");
    expect_short(LEXER, 2, "g…");
    expect_short(LEXER, 0, "");
}

TEST(operators_and_lambdas_are_not_brackets)
{
    expect_short("std::operator<< <std::char_traits<char> >", 20, "std::operator<< <…>");
    expect_short("a::less<long, long>::operator()", 24, "a::less<…>::operator()");
    expect_short("a::ptr<long, long>::operator->", 12, "…operator->");
    expect_short("a::b<((1)>(2)), (1)<(2), &c::operator> >::run", 15, "a::b<…>::run");
    expect_short("space::text::operator std::string", 22, "…operator std::string");
    expect_short("(anonymous namespace)::parse", 10, "…parse");
    expect_short("ns::run(int, char**)::{lambda(int, int)#1}::operator()", 28,
                 "run::{lambda#1}::operator()");
    expect_short("unsigned long ns::f<long>(int, char**) const", 16, "ns::f<…>(…)");
}

TEST(each_language_loses_what_says_least)
{
    expect_short("__GI___libc_free", ANY_WIDTH, "__libc_free");
    expect_short("pthread_create@@GLIBC_2.34", ANY_WIDTH, "pthread_create");
    expect_short("memcpy@GLIBC_2.2.5@plt", ANY_WIDTH, "memcpy@plt");
    expect_short("parse_the_input.isra.0", 16, "parse_the_input…");
    expect_short("[libc.so.6]", ANY_WIDTH, "[libc.so.6]");
    expect_short(RUST_DROP, 30, "<Vec<…> as Drop>::drop");
    expect_short("app::main::{{closure}}::h0123456789abcdef", 18, "…main::{{closure}}");
    expect_short("core::ptr::drop_in_place::<app::Tree>", 24, "…ptr::drop_in_place::<…>");
    expect_short("github.com/a/b/tree.(*Map[go.shape.int]).Put.func1", 26,
                 "…tree.(*Map[…]).Put.func1");
    expect_short("java.lang.String[] java.lang.String.split(java.lang.String, int)", ANY_WIDTH,
                 "java.lang.String.split");
    expect_short("void a.b.Tree.<init>(int)", 12, "…Tree.<init>");
    expect_short("JS:*parse /srv/my app/lib/a.js:10:5", ANY_WIDTH, "JS:*parse a.js:10:5");
    expect_short("JS:*parse /srv/lib/a.js:10:5", 8, "parse");
    expect_short("JS:parse", 6, "parse");
    expect_short("py::<module>", 9, "<module>");
    expect_short("JS:~ /srv/lib/a.js:10:5", 10, "a.js:10:5");
    expect_short("py::Matcher.find:/usr/lib/python3.13/difflib.py", ANY_WIDTH,
                 "py::Matcher.find:difflib.py");
    expect_short("py::Matcher.find:/usr/lib/python3.13/difflib.py", 14, "Matcher.find");
    expect_short("py::loads:/usr/lib/json/__init__.py", ANY_WIDTH, "py::loads:json/__init__.py");
    expect_short("loads (lib/codec.py:12)", ANY_WIDTH, "loads (codec.py:12)");
}

TEST(forms_for_a_script_get_narrower)
{
    static const char *const expected[] = {"JS:*Tree.add a.js:1:2", "Tree.add a.js:1:2", "Tree.add",
                                           "add"};
    struct arena arena = {0};
    struct name_forms forms = short_name_forms("JS:*Tree.add /srv/a.js:1:2", &arena);
    assert_int_equal(forms.count, ARRAY_SIZE(expected));
    for (size_t i = 0; i < forms.count; i++)
        assert_string_equal(forms.list[i], expected[i]);
    const char *plain = "main";
    forms = short_name_forms(plain, &arena);
    assert_true(forms.count == 1 && forms.list[0] == plain);
    arena_deinit(&arena);
}

static void expect_pair(const char *a, const char *b, size_t columns, const char *expected)
{
    struct arena arena = {0};
    const char *names[] = {a, b, a}, *forms[3];
    short_names(names, 3, columns, &arena, forms);
    assert_string_equal(arena_printf(&arena, "%s | %s", forms[0], forms[1]), expected);
    assert_string_equal(forms[0], forms[2]);
    arena_deinit(&arena);
}

TEST(names_keep_what_tells_them_apart)
{
    expect_pair("a::lexer<a::value, FILE, a::options>::get",
                "a::lexer<a::value, char, a::options>::get", 30,
                "a::lexer<…FILE…>::get | a::lexer<…char…>::get");
    expect_pair("int a.B.f(int)", "long a.B.f(long)", 30, "a.B.f(int) | a.B.f(long)");
    expect_pair("one::detail::impl::run", "two::detail::impl::run", 16,
                "one::…impl::run | two::…impl::run");
    expect_pair("py::f:/a/x/u.py", "py::f:/a/y/u.py", 30, "py::f:x/u.py | py::f:y/u.py");
    expect_pair("f@@V_2", "f", 30, "f@@V_2 | f");
    expect_pair("a_very_long_name_b", "a_very_long_name_a", 10, "a_very… #2 | a_very… #1");
    expect_pair("f<x::y::Vec<long>, int>", "f<x::z::Map<long>, int>", 12, "f<…Vec…> | f<…Map…>");
    expect_pair("f<x::y::Vec<long>, int>", "f<x::z::Vec<long>, int>", 12, "f<…y…> | f<…z…>");
}

TEST(any_names_fit_and_differ)
{
    static const char *const tokens[] = {
        "a", "bb", "::",  "<",   ">",    "(",        ")",     "[",     "]",
        "{", "}",  " ",   ".",   "/",    "operator", "@",     "@@V",   ":1",
        "é", "大", " #1", "JS:", "py::", " const",   "/x.js", "__GI_", "-"};
    enum { COUNT = 60 };
    u64 seed = 1;
    for (size_t round = 0; round < 200; round++) {
        struct arena arena = {0};
        const char *names[COUNT], *forms[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            names[i] = i % 2 ? names[i - 1] : "";
            for (u32 left = next_random(&seed) % 9; left; left--)
                names[i] = arena_printf(&arena, "%s%s", names[i],
                                        tokens[next_random(&seed) % ARRAY_SIZE(tokens)]);
        }
        size_t columns = 4 + round % 20;
        short_names(names, COUNT, columns, &arena, forms);
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(text_width(forms[i]) <= columns);
            for (size_t j = 0; j < i; j++)
                assert_int_equal(text_equal(forms[i], forms[j]), text_equal(names[i], names[j]));
        }
        arena_deinit(&arena);
    }
}

GROUP(names, cmocka_unit_test(arguments_go_first_then_scopes_then_the_name),
      cmocka_unit_test(operators_and_lambdas_are_not_brackets),
      cmocka_unit_test(each_language_loses_what_says_least),
      cmocka_unit_test(forms_for_a_script_get_narrower),
      cmocka_unit_test(names_keep_what_tells_them_apart),
      cmocka_unit_test(any_names_fit_and_differ))
