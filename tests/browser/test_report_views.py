"""Each view of the report in Chromium, against what the other commands say of the same input."""
import math
import re

import pytest

from support.page import pick
from support.product import folded, info, stats
from support.service import SELECTIONS

COSTS = ("Function", "Self", "Self samples", "Total", "Total samples")


def costs(*arguments):
    return sorted(pick(stats(*arguments)["rows"], "function", "self", "self_samples", "total",
                       "total_samples"))


def ms(nanoseconds):
    return f"{float(f'{nanoseconds / 1e6:.3g}'):g} ms"


def weight_of(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(pattern, stack))


def test_the_summary_has_what_info_has(page, service):
    page.open(service)
    told = info(service)
    assert page.rows("#events", "Event", "Total", "Samples") == pick(told["events"], "name",
                                                                     "period", "samples")
    assert page.values("#completeness dd")[:2] == [told["unnamed_percent"],
                                                   told["truncated_percent"]]
    assert page.rows("#top", "Function", "Self") == pick(stats(service)["rows"], "function", "self")
    assert len(page.texts("nav a")) == 8


def test_each_part_of_the_selection_does_as_its_option(page, service):
    page.open(service)
    for state, options in SELECTIONS:
        page.go(view="functions", **state)
        assert sorted(page.rows("#functions", *COSTS)) == costs(service, *options)
    page.go(view="functions", per="page-faults")
    ratios = dict(pick(stats(service, "--per", "page-faults")["rows"], "function", "total_ratio"))
    assert dict(page.rows("#functions", "Function", "Total ratio")) == pytest.approx(ratios)
    assert page.texts("#functions th small") == ["ns per page-faults"] * 2


def test_a_window_counts_as_the_option_does_whatever_the_filters(page, service):
    page.open(service, "--focus", "^follows$", at={"view": "functions", "time": "0.25,0.6"})
    wanted = costs(service, "--focus", "^follows$", "--time", "0.25,0.6")
    assert sorted(page.rows("#functions", *COSTS)) == wanted
    page.open(service, "--focus", "^follows$", "--time", "0.2,",
              at={"view": "functions", "time": "0.05,0.4"})
    assert sorted(page.rows("#functions", *COSTS)) == wanted


def test_frames_are_hidden_and_recursion_is_collapsed_as_elsewhere(page, service):
    options = [service, "--hide", "^measure$", "--collapse-recursion"]
    page.open(*options, at={"view": "functions", "fn": "omega"})
    assert sorted(page.rows("#functions", "Function", "Self", "Total")) == sorted(
        pick(stats(*options)["rows"], "function", "self", "total"))
    omega, = stats(*options, "--function", "omega")["rows"]
    callers = dict(page.rows("#callers", "Function", "Weight"))
    assert callers == dict(pick(omega["callers"], "function", "weight")) and "omega" not in callers


@pytest.mark.parametrize("options", [[], ["--focus", "^follows$"]])
def test_a_detail_counts_the_samples_of_a_recursion_once(page, service, options):
    row, = stats(service, *options, "--function", "omega")["rows"]
    page.open(service, at={"fn": "omega", "search": options[-1] if options else ""})
    assert page.rows("#costs", "Samples") == [(row["self_samples"],), (row["total_samples"],)]


def test_the_table_sorts_and_leads_to_a_functions_detail(page, service):
    page.open(service, "--source", at={"view": "functions"})
    page.click("#functions th >> text='Function'")
    assert page.rows("#functions", *COSTS) == costs(service)
    page.click("#functions th >> text='Function'")
    assert page.rows("#functions", *COSTS) == costs(service)[::-1]

    page.click("#functions >> text=omega")
    told = stats(service)
    omega, = (row for row in told["rows"] if row["function"] == "omega")
    for side in ("callers", "callees"):
        assert dict(page.rows(f"#{side}", "Function", "Weight")) == dict(
            pick(omega[side], "function", "weight"))
    chains = [told["heaviest_chains"][place] for place in omega["heaviest_chains"]]
    assert page.values("#chains b") == [chain["weight"] for chain in chains]
    assert page.texts("#chains li:first-child .function") == chains[0]["frames"]

    lines = stats(service, "--by", "function,line", "--function", "omega")["rows"]
    shown = [row for row in page.rows("aside .source") if row[1]]
    assert len(shown) == len(lines) > 0
    for row in lines:
        path, line = row["line"].rsplit(":", 1)
        text = open(path).read().splitlines()[int(line) - 1]
        assert (row["self"], row["total"], line, text) in shown


def test_the_flamegraph_zooms_and_inverts(page, service):
    page.open(service, at={"view": "flame"})
    stacks = folded(service, "--root", "none")
    name, figures = page.walk("#flamegraph", "ArrowDown", "ArrowDown", "ArrowRight")
    assert name == "beta"
    assert figures.startswith(f"cpu-clock: {ms(weight_of(stacks, '^main;beta'))},")

    page.click("#flamegraph", 20, 45)
    assert page.texts("aside .subject") == ["alpha"]
    assert page.walk("#flamegraph", "ArrowUp", "ArrowDown")[0] == "alpha"
    assert page.each(".cursor, #flamegraph", "(e) => e.offsetWidth").count(
        page.evaluate("flamegraph.offsetWidth")) == 2

    page.click("#inverted-1")
    page.press("Escape")
    samples = folded(service, "--root", "none", "--weight", "samples")
    page.do("focus", "#flamegraph")
    pattern = "$"
    for _ in range(2):
        page.press("ArrowDown")
        name, figures = page.tip()
        pattern = f"(^|;){name}" + pattern.replace("(^|;)", ";")
        assert figures.startswith(f"cpu-clock: {ms(weight_of(stacks, pattern))},")
        assert figures.endswith(f" {weight_of(samples, pattern)} samples")
    assert name == "main"


def color_at(page, x, y):
    return page.evaluate(f"[...flamegraph.getContext('2d').getImageData({x}, {y}, 1, 1).data]")[:3]


def test_the_flamegraph_shows_changes_and_ratios(page, service, slower):
    page.open(service, slower, at={"view": "flame"})
    before, after = folded(service, "--root", "none"), folded(slower, "--root", "none")
    for cost, pattern in ("self", "^main;beta$"), ("total", "^main;beta"):
        page.click(f"#color-{cost}")
        change = weight_of(after, pattern) - weight_of(before, pattern)
        tip = page.walk("#flamegraph", "ArrowDown", "ArrowDown")
        assert (tip[0], tip[-1]) == ("beta", f"change in {cost}: +{ms(change)}")
    red, _, blue = color_at(page, 600, 38)
    assert red > blue + 80

    page.go(view="flame", job=0, event="page-faults", per="cpu-clock")
    faults = folded(service, "--root", "none", "--event", "page-faults")
    tip = page.walk("#flamegraph", "ArrowDown", "ArrowDown", *["ArrowRight"] * 4)
    ratio = weight_of(faults, "^main;omega") / weight_of(before, "^main;omega")
    assert tip[0] == "omega" and float(tip[-1].split()[1]) == pytest.approx(ratio, rel=0.01)


@pytest.mark.parametrize("cost", ["self", "total"])
def test_threads_and_jobs_have_the_spread_and_changes_of_stats(page, service, slower, cost):
    page.open(service, slower)
    keys = [f"{cost}_{key}" for key in ("least", "least_in", "greatest", "greatest_in", "mean")]
    for across in "threads", "processes", "cpus", "jobs":
        page.go(view="threads", across=across, cost=cost)
        asked = [service, slower, "--across", "inputs"] if across == "jobs" else [
            slower, "--across", across]
        wanted = [row for row in stats(*asked)["rows"] if row[cost]]
        shown = page.rows("#spread", "Function", "Least", "Least in", "Greatest", "Greatest in",
                          "Mean")
        assert sorted(shown) == [pytest.approx(row) for row in sorted(pick(wanted, "function",
                                                                           *keys))]
    assert page.values("#bars tr:first-child .stack a") == [
        row["self"] for row in stats(slower)["rows"] if row["self"]]

    for button, options in ("", []), ("1", ["--normalize"]):
        page.click(f"#normalize-{button}")
        rows = [row for row in stats("--base", service, slower, *options)["rows"]
                if row[f"{cost}_change"]]
        shown = dict(page.rows("#rises", "Function", "Change") + page.rows("#falls", "Function",
                                                                           "Change"))
        assert shown == pytest.approx(dict(pick(rows, "function", f"{cost}_change")), abs=1)
        assert set(page.texts(":is(#rises, #falls) tr:has(td .quiet) .function")) == {
            row["function"] for row in rows if row[f"{cost}_within_noise"]}


def test_scaled_changes_say_so_and_a_search_keeps_them(page, service, slower):
    page.open(service, slower, at={"view": "functions"})
    page.click("#normalize-1")
    page.click("#tab-summary")
    assert page.texts("#top th small") == ["baseline scaled"] * 2
    scale = stats(slower)["total"] / stats(service)["total"]
    assert page.texts("header .chip") == [f"Baseline scaled × {scale:.3g} ✕"]

    page.click("#top >> text=beta")
    changes = page.rows("#compared", "Change")
    page.click("text=Keep only its stacks")
    assert page.rows("#compared", "Change") == changes and changes[0][0] > 0


def test_the_summary_counts_the_functions_of_its_table(page):
    page.open(input=b"main;kept 1 1\nmain;gone 1 0\n", at={"per": "baseline"})
    assert page.values("#headlines dd")[-1] == len(page.rows("#top")) == 3
    assert page.texts("#headlines dt")[-1] == "functions, 2 with samples here"


def test_an_infinite_ratio_is_the_greatest_and_none_is_last(page):
    page.open(input=b"none 9 0\nlow 4 1\nendless 0 2\nhigh 1 4\n", at={"view": "scatter"})
    for order in ["endless", "high", "low", "none"], ["low", "high", "endless", "none"]:
        page.click("#points-Ratio")
        assert page.texts("#points .function") == order


def test_points_and_bands_of_two_events_filter_the_flamegraph(page, service):
    page.open(service, at={"view": "scatter", "more": "points:99"})
    told = stats(service, "--by", "function,tid", "--per", "page-faults")
    points = [point for point in pick(told["rows"], "function", "tid", "self", "page-faults_self")
              if point[2] or point[3]]

    def shown():
        return sorted((name, int(thread.split("/")[1]), a, b)
                      for name, thread, a, b, _ in page.rows("#points"))

    def check_only(chosen):
        assert shown() == sorted(chosen) and 0 < len(chosen) < len(points)
        whole = page.walk("#flamegraph", "ArrowDown", "ArrowUp")[1]
        assert whole.startswith(f"cpu-clock: {ms(sum(a for _, _, a, _ in chosen))},")

    assert shown() == sorted(points)
    usual = told["events"][0]["ratio"]
    lowest = [point for point in points
              if point[3] and math.log2(point[2] / point[3] / usual) < -2.5]
    page.click("#band-3")
    check_only(lowest)
    page.go(view="scatter", more="points:99", band="-3")
    check_only(lowest)
    page.drag("#scatter", (0.05, 0.01), (0.99, 0.25))
    check_only([point for point in points if point[0] in ("alpha", "beta")])


def test_totals_stay_exact_where_detail_is_dropped(page, service):
    page.open(service, "--limit", 40, at={"view": "functions"})
    assert "self and total cost is exact" in page.texts(".caveat")[0]
    for state, options in ({}, []), ({"threads": "100/101"}, ["--tids", "101"]):
        page.go(view="functions", **state)
        shown = {row[0]: row for row in page.rows("#functions", *COSTS)}
        assert shown.pop("[pruned]")[3] > 0
        assert sorted(shown.values()) == costs(service, *options)

    page.go(view="threads", cost="total")
    wanted = pick(stats(service, "--across", "threads")["rows"], "function", "total_greatest")
    assert set(wanted) < set(page.rows("#spread", "Function", "Greatest"))

    page.go(time="0,1")
    assert page.values("#selected") == [stats(service)["total"]]
    assert re.search("may be too low.*estimates", " ".join(page.texts(".caveat")))
    page.go(time="0,0.45")
    assert page.values("#selected") == [
        pytest.approx(stats(service, "--time", "0,0.45")["total"], rel=0.25)]
