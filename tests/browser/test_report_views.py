"""Each view of the report in Chromium, against what the other commands say of the same input."""
import json
import math
import re
from collections import Counter

import pytest

from support.product import folded, info, run, stats
from support.writer import Event, Recording, branch

COSTS = ("Function", "Self", "Self samples", "Total", "Total samples")
SETS = ("Hits", "Instructions", "Bytes", "Cache lines", "Pages")


def answer(command, *arguments):
    return json.loads(run(command, "--format", "json", *arguments).out)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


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
    for state, options in [
        ({}, []),
        ({"event": "page-faults"}, ["--event", "page-faults"]),
        ({"processes": "100"}, ["--pids", "100"]),
        ({"threads": "100/101,200/200", "cpus": "1"}, ["--tids", "101,200", "--cpus", "1"]),
        ({"time": "0.25,0.6"}, ["--time", "0.25,0.6"]),
        ({"search": "^(omega|follows)$", "time": "0,0.5"},
         ["--focus", "^(omega|follows)$", "--time", "0,0.5"]),
    ]:
        page.go(view="functions", **state)
        assert sorted(page.rows("#functions", *COSTS)) == costs(service, *options)
    page.go(view="functions", per="page-faults")
    ratios = dict(pick(stats(service, "--per", "page-faults")["rows"], "function", "total_ratio"))
    assert dict(page.rows("#functions", "Function", "Total ratio")) == pytest.approx(ratios)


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


def test_time_shows_the_phases_and_a_brush_sets_the_window(page, service):
    page.open(service, at={"view": "time"})
    assert page.texts(".lanes a") == ["server-100/100", "worker-100/101", "client-200/200"]
    for across, name in (0.2, "alpha"), (0.8, "beta"):
        page.point("#lanes", across, 0.5)
        assert page.tip()[:2] == [name, "worker-100/101"]

    page.drag("#rate", (0.6, 0.5), (0.9, 0.5))
    window = page.state()["time"]
    assert [float(end) for end in window.split(",")] == pytest.approx([0.54, 0.81], abs=0.01)
    assert page.values("#selected") == [stats(service, "--time", window)["total"]]
    page.click("#rate")
    assert "time" not in page.state()


def test_the_rate_and_the_flame_chart_keep_to_the_clock(page, plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    for number in range(1200):
        leaf = "beta" if 300 <= number < 900 else "alpha"
        recording.sample(100, app.stack("main", leaf), time=2_000_000_000 + number * 1_000_000,
                         period=500_000 if leaf == "beta" else 250_000)
    page.open(recording.write(tmp_path / "phases.data"), at={"view": "time"})
    for across, rate in (0.1, 250), (0.5, 500):
        page.point("#rate", across, 0.5)
        assert float(page.tip()[1].split()[1]) == pytest.approx(rate, rel=0.1)
    name, span = page.walk("#flamechart", "ArrowDown")
    assert name == "beta"
    assert [float(number) for number in re.findall(r"[\d.]+", span)] == pytest.approx([300, 600],
                                                                                      abs=3)
    assert page.walk("#flamechart", "ArrowRight")[0] == "alpha"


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
    page.click("#band-3")
    check_only([point for point in points if point[3] and math.log2(point[2] / point[3] / usual)
                < -2.5])
    page.drag("#scatter", (0.05, 0.01), (0.99, 0.25))
    check_only([point for point in points if point[0] in ("alpha", "beta")])


def check_heat(page, told):
    keys = ("hits", "instructions", "bytes", "cache_lines", "pages")
    assert page.values("#working-set dd") == [told["working_set"][key] for key in keys[1:]]
    assert page.rows("#object-sets", *SETS) == pick(told["objects"], *keys)
    assert sorted(page.rows("#function-sets", "Function", *SETS)) == sorted(
        pick(told["functions"], "function", *keys))


def test_the_heat_map_of_samples_follows_the_selection(page, service):
    page.open(service, at={"view": "code", "threads": "100/101", "time": "0.1,0.7"})
    options = [service, "--tids", "101", "--time", "0.1,0.7"]
    check_heat(page, answer("heatmap", *options))
    for size in 64, 32:
        for cell in answer("heatmap", "--cell", size, *options)["cells"]:
            place, hits, *functions = page.walk("#code-map", "ArrowRight")
            assert (place.split()[0], int(hits.split()[0]), ", ".join(functions)) == (
                cell["start"], cell["hits"], cell["functions"])
        page.press("+")


def test_a_trace_has_exact_instructions_calls_and_branches(page, traced, built, tmp_path):
    plain, trace = built("plain.c", "-g"), tmp_path / "trace.data"
    traced(plain, from_entry=True, status=1 + len(str(plain))).encode(trace, pipe=True)
    page.open(input=trace.read_bytes(), at={"view": "code", "more": "function-sets:999"})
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
    page.go(view="chains")
    assert page.rows("#branches", "From", "To", "Count") == pick(
        answer("branches", trace)["rows"][:15], "from", "to", "count")


def check_chains(page, recording, cost):
    for by in "category", "function":
        page.click(f"#by-{by}")
        told = answer("chains", "--by", by, recording)
        assert page.rows("#shares", by.title(), cost, "Entries", "In chains",
                         "Ends chains") == pick(told["shares"], by, "cycles", "entries",
                                                "containing", "newest")
        names = [share[by] for share in told["shares"]]
        pairs = Counter({(pair["first"], pair["then"]): pair["chains"] for pair in told["pairs"]})
        assert page.values("#pairs td") == [pairs[first, then] or None for first in names
                                            for then in names]
        assert page.rows("#frequent", "Chains", cost)[:4] == pick(told["frequent"][:4], "count",
                                                                  "cycles")
        heights = [y for _, y in page.evaluate(
            "Array.from(curve.lastChild.points, ({x, y}) => [x, y])")]
        assert [100 * (heights[0] - y) / (heights[0] - heights[-1]) for y in heights] == (
            pytest.approx([point["cycles_percent"] for point in told["curve"]], abs=0.01))


def test_chains_of_call_stacks(page, service):
    page.open(service, at={"view": "chains"})
    check_chains(page, service, "Weight")
    page.go(view="chains", cpus="1")
    assert "of the whole job" in page.texts(".caveat")[0]


def test_chains_and_edges_of_branch_stacks(page, plain, tmp_path):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches",
                                 branch_type=1 << 3)])
    app = recording.start(100, "app", plain)
    names = ["main", "alpha", "beta", "omega", "alpha", "measure", "main"]
    for number in range(20):
        recording.sample(100, ip=app.start("main"), branches=[
            branch(app.start(source), app.start(target), 5 + number, missed=number % 3 == 0)
            for source, target in zip(names[number % 5:], names[number % 5 + 1:])])
    data = recording.write(tmp_path / "branches.data")
    page.open(data, at={"view": "chains"})
    check_chains(page, data, "Cycles")
    for by in "function", "address":
        page.click(f"#edges-{by}")
        shown = page.rows("#branches", "From", "Count", "Mispredicted", "Cycles")
        assert [(end.split()[0], *rest) for end, *rest in shown] == pick(
            answer("branches", "--by", by, data)["rows"], "from", "count", "mispredicted", "cycles")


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
