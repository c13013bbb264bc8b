"""Statistics, transforms and comparisons of a trace, whose counts are exact."""
import re

import pytest

from support.product import run, stats


@pytest.fixture
def trace_of(traced, built, tmp_path):
    return lambda *kinds: traced(built("flows.c", "-static"), *kinds).encode(tmp_path / kinds[-1])


def functions(*arguments):
    return {row["function"]: row for row in stats(*arguments, "--no-inline")["rows"]}


def calls(links):
    return {link["function"]: link["calls"] for link in links}


def test_calls_are_exact_and_stay_so(trace_of):
    trace = trace_of("recursion")
    rows = functions(trace.path)
    fibonacci = rows["fibonacci"]
    assert fibonacci["calls"] == trace.calls()["fibonacci"] and "calls_in" not in fibonacci
    assert fibonacci["instructions_per_call"] == pytest.approx(
        fibonacci["total"] / fibonacci["calls"])
    assert calls(fibonacci["callers"]) == {
        caller: count for (caller, callee), count in trace.call_edges().items()
        if callee == "fibonacci"}
    assert "sample" not in run("stats", trace.path).out

    hidden = functions(trace.path, "--hide", "^descend$")
    assert hidden["recursion"]["calls"] == 1
    assert calls(hidden["recursion"]["callees"]) == {"fibonacci": 1, "leaf": 1}
    collapsed = functions(trace.path, "--collapse-recursion")
    assert collapsed["fibonacci"]["recursion"] == 1 < fibonacci["recursion"]
    assert {name: calls(row["callers"]) for name, row in collapsed.items()} == {
        name: calls(row["callers"]) for name, row in rows.items()}


def test_each_address_has_its_instruction(trace_of):
    rows = stats(trace_of("recursion").path, "--by", "address", "--function", "^fibonacci$")["rows"]
    assert {"call", "ret"} <= {row["instruction"].split()[0] for row in rows if row["self"]}


def test_any_change_is_beyond_noise(trace_of):
    old, new = trace_of("recursion"), trace_of("recursion", "mutual")
    for event in ([], ["--event", "branches"], ["--event", "2"]):
        rows = functions("--base", old.path, new.path, *event)
        assert rows["fibonacci"]["total_change"] == 0 < rows["fibonacci"]["base_total"]
        assert rows["mutual"]["self_change"] > 0 and not rows["mutual"]["self_within_noise"]
    run("stats", "--base", old.path, old.path, "--fail-if", "growth>0%")
    run("stats", "--base", old.path, new.path, "--fail-if", "growth>0%", "--focus", "^main$",
        status=4)


def test_a_ratio_of_its_events(trace_of):
    trace = trace_of("recursion")
    ran = [each for each in trace if trace.name(each) == "fibonacci"]
    row = functions(trace.path, "--event", "branches", "--per", "instructions")["fibonacci"]
    assert row["self_ratio"] == pytest.approx(sum(each.taken for each in ran) / len(ran))


def test_the_tables_for_people_have_calls_and_segments(trace_of):
    trace = trace_of("recursion")
    name, row = max(functions(trace).items(), key=lambda item: item[1]["recursion"])
    table = run("stats", trace, "--no-inline", "--function", f"^{name}$").out
    callers = table.split("\ncaller ")[1].split("\n\n")[0].splitlines()
    assert callers[0].split()[-1] == "calls"
    assert {line.split()[0]: int(line.split()[-1].replace(",", ""))
            for line in callers[1:]} == calls(row["callers"])
    assert re.search(r"^segments +[\d,]+, 0 with gaps$", run("info", trace).out, re.M)
