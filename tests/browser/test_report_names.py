"""Long names in the report."""
LEXER = "json::detail::lexer<" + "json::value, " * 20 + "{}*>::get"


def test_names_are_short_distinct_and_searched_whole(page, tmp_path):
    file, text, other = (LEXER.format(kind) for kind in ("FILE", "char", "long"))
    (tmp_path / "a.folded").write_text(f"main;{file} 3\nmain;{text} 2\nmain;__GI_free 1\n")
    page.open("a.folded", at={"view": "functions"})

    def links():
        return dict(page.each("td a.function", "(e) => [e.title, e.textContent]"))
    assert links() == {file: "json::detail::lexer<…FILE…>::get", "main": "main",
                       text: "json::detail::lexer<…char…>::get", "__GI_free": "free"}
    page.go(view="functions", search="value, FILE")
    assert file in links() and text not in links()

    (tmp_path / "b.folded").write_text(f"main;{other} 1\n")
    (tmp_path / "c.folded").write_text(f"main;{file} 1\n")
    page.open("c.folded", "--base", "b.folded", at={"view": "functions"})
    assert links()[file] != links()[other]
