"""What the manual refers to is there, and what is there is in the manual."""
import re

import pytest

from support.help import commands, options_of
from support.manual import PAGES, TOP, anchors, prose, spans

MANUAL = "".join(page.read_text() for page in PAGES)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for span in spans(prose(page)):
        if re.fullmatch(r"(base|cli|exporters|parser|profile|symbolize|tests)/[\w/.]+", span):
            assert (TOP / span).exists() or (TOP / f"{span}.c").exists(), span


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert {TOP / path for path, _ in links(PAGES[0])} >= set(PAGES[1:])
    assert all(f"{picture.name})" in MANUAL for picture in TOP.glob("docs/*.png"))


def test_every_option_is_documented():
    for option in set().union(*map(options_of, commands())):
        assert re.search(rf"{option}(?![\w-])", MANUAL), option


def test_every_cause_of_a_gap_is_documented():
    codes = re.findall(r'\[CAUSE_\w+\] =\s+\{"(\w+)"', (TOP / "profile/cause_texts.c").read_text())
    assert "not_found" in codes and [code for code in codes if f"`{code}`" not in MANUAL] == []


def test_every_goal_is_the_makefiles():
    paths = [TOP / "Makefile", *TOP.glob("cli/**/*.mk"), *TOP.glob("tests/**/*.mk")]
    makefiles = "".join(path.read_text() for path in paths)
    goals = " ".join(re.findall(r"^\.PHONY:(.*)", makefiles, re.M)).split()
    lines = re.findall(r"(?:^|`|sudo )make((?: [a-z-]+)+)(?= [A-Z]| *#|`|$)", MANUAL, re.M)
    assert {"deps", "install"} <= set("".join(lines).split()) <= set(goals)
