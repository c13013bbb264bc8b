"""The report's heat map and calls between objects in Chromium, against `heatmap` and `stats`."""
import re

import pytest

from support.page import answer, pick
from support.product import stats

SETS = ("Hits", "Instructions", "Bytes", "Cache lines", "Pages")
KEYS = ("hits", "instructions", "bytes", "cache_lines", "pages")
WHOLE = {"view": "code", "more": "function-sets:999"}


def check_heat(page, told):
    assert page.values("#working-set dd") == [told["working_set"][key] for key in KEYS[1:]]
    assert page.rows("#object-sets", *SETS) == pick(told["objects"], *KEYS)
    assert sorted(page.rows("#function-sets", "Function", *SETS)) == sorted(
        pick(told["functions"], "function", *KEYS))


def test_the_heat_map_of_samples_follows_the_selection(page, service):
    page.open(service, at={"view": "code", "threads": "100/101", "time": "0.1,0.7"})
    options = [service, "--tids", "101", "--time", "0.1,0.7"]
    check_heat(page, answer("heatmap", *options))
    for size in 64, 32:
        for cell in answer("heatmap", "--cell", size, *options)["cells"]:
            place, hits, *functions = page.walk("#code-map", "ArrowRight")
            assert (place.split()[0], int(hits.split()[0]), ";".join(functions)) == (
                cell["start"], cell["hits"], cell["functions"])
        page.press("+")


def test_a_trace_has_exact_instructions_and_calls(page, traced, built, tmp_path):
    plain, trace = built("plain.c", "-g"), tmp_path / "trace.data"
    traced(plain, from_entry=True, status=1 + len(str(plain))).encode(trace, pipe=True)
    page.open(input=trace.read_bytes(), at=WHOLE)
    told = answer("heatmap", trace)
    check_heat(page, told)

    program = str(plain)
    page.do("selectOption", "#object", program)
    page.walk("#code-map", "ArrowRight", "Enter")
    listed = {(row["self"], row["address"], row["instruction"])
              for row in stats(trace, "--by", "address")["rows"] if row["object"] == program}
    assert set(page.rows("aside .source")) <= listed
    assert sum(page.values("aside .marked .bar")) == next(
        cell["hits"] for cell in told["cells"] if cell["object"] == program)

    page.do("selectOption", "#one-object", {"label": "plain"})
    page.do("selectOption", "#other-object", {"label": "libc.so.6"})
    assert ("measure", "getenv", 1) in page.rows("#calls-there", "Caller", "Callee", "Calls")
    assert ("main", 1) in page.rows("#calls-back", "Callee", "Calls")

    page.go(view="functions", more="functions:999")
    assert sorted(page.rows("#functions", "Function", "Self", "Total", "Calls")) == sorted(
        pick(stats(trace)["rows"], "function", "self", "total", "calls"))


def test_the_heat_map_of_a_trace_follows_the_selection(page, trace):
    page.open(trace.path)
    for state, options in trace.selections:
        page.go(**WHOLE, **state)
        check_heat(page, answer("heatmap", trace.path, *options))
        assert page.caveats() == ""


def test_a_trace_that_is_too_long_for_its_times_keeps_its_stacks(page, trace):
    page.open(trace.path, "--limit", 130_000, at={**WHOLE, "search": "^start_thread$"})
    check_heat(page, answer("heatmap", trace.path, "--focus", "^start_thread$"))
    assert "estimate" not in page.caveats()
    page.go(**WHOLE, time=trace.window)
    assert "each instruction's times. " in page.caveats()
    told = answer("heatmap", trace.path, "--time", trace.window)["working_set"]
    assert page.rows("#object-sets", "Hits") == [(pytest.approx(told["hits"], rel=0.02),)]


def test_a_trace_that_is_too_long_for_its_stacks_still_has_each_functions_hits(page, trace):
    page.open(trace.path, "--limit", 30_000, at=WHOLE)
    check_heat(page, answer("heatmap", trace.path))
    assert "Hits and working sets are exact" in page.caveats()

    for state, options in trace.selections[:3]:
        page.go(**WHOLE, **state)
        assert "may be too large" in page.caveats()
        assert ("stacks and times" in page.caveats()) == ("search" in state)
        told = answer("heatmap", trace.path, *options)
        assert dict(page.rows("#function-sets", "Function", "Hits")) == pytest.approx(
            dict(pick(told["functions"], "function", "hits")))
        assert page.values("#working-set dd")[1] >= told["working_set"]["bytes"]


@pytest.mark.parametrize("limit", [16_000, 1000])
def test_joined_instructions_keep_their_hits_and_working_sets(page, trace, limit):
    page.open(trace.path, "--limit", limit, at={**WHOLE, "event": "branches"})
    check_heat(page, answer("heatmap", trace.path, "--event", "branches"))
    page.go(**WHOLE)
    check_heat(page, answer("heatmap", trace.path))
    joined = int(re.search(r"merged into groups of ([\d,]+)", page.caveats())[1].replace(",", ""))
    page.walk("#code-map", "ArrowRight", "Enter")
    assert int(page.state()["size"]) == min(joined, 2**20) > 64
    assert any("instructions, merged" in line for line in page.texts("aside .source tr"))


def test_what_is_hidden_counts_where_it_was_called(page, service):
    page.open(service, "--hide", "^omega$", at=WHOLE)
    assert "--hide" in page.caveats()
    assert dict(page.rows("#function-sets", "Function", "Hits")) == dict(
        pick(stats(service, "--hide", "^omega$")["rows"], "function", "self_samples"))
