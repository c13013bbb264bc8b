"""The report's chains and branches in Chromium, against `chains` and `branches`."""
import random
from collections import Counter

import pytest

from support.page import answer, pick
from support.service import FUNCTIONS, SELECTIONS, THREADS
from support.writer import Event, Recording, branch


@pytest.fixture
def branching(plain, tmp_path):
    """The service's threads, with branch stacks at random. A few are empty."""
    chance = random.Random(5)
    recording = Recording([Event("cycles", 0, fields="ip tid time cpu period branches",
                                 branch_type=1 << 3)])
    app = recording.start(100, "server", plain)
    recording.fork(100, 100, tid=101)
    recording.start(200, "client", plain)
    for number in range(900):
        pid, tid = chance.choice(THREADS)
        names = chance.choices(FUNCTIONS, weights=[8, 4, 2, 1, 1], k=chance.randint(1, 6))
        recording.sample(pid, tid=tid, cpu=chance.randrange(2), ip=app.start("main"),
                         time=2_000_000_000 + number * 1_000_000, branches=[
            branch(app.start(source) + chance.randrange(2), app.start(target),
                   chance.randint(1, 50), missed=chance.random() < 0.2)
            for source, target in zip(names, names[1:])])
    return recording.write(tmp_path / "branches.data")


def curve_of(costs):
    """For each percent of the chains, heaviest first, the percent of the cost that they have."""
    costs = sorted(costs, reverse=True)
    return [100 * sum(cost * min(max(len(costs) * percent / 100 - rank, 0), 1)
                      for rank, cost in enumerate(costs)) / sum(costs) for percent in range(101)]


def check_chains(page, cost, *arguments):
    for by in "category", "function":
        page.click(f"#by-{by}")
        told = answer("chains", "--by", by, "--top", 0, *arguments)
        summary = page.texts("main .toolbar p")[0]
        assert summary.startswith(f"{told['chains']:,} chain")
        assert (f"; {told['samples_without_chain']} sample" in summary) == bool(
            told["samples_without_chain"])
        assert page.values("#sides dd") == [told["sides"][0][key] for key in ("cycles", "entries")]
        shares = told["shares"][:12]
        assert page.rows("#shares", by.title(), cost, "Entries", "In chains",
                         "Last in chain") == pick(shares, by, "cycles", "entries", "containing",
                                                  "newest")
        if cost == "Cycles":
            assert page.rows("#shares", "Of mispredicts") == pick(shares, "mispredicted")

        pairs = {(pair["first"], pair["then"]): pair for pair in told["pairs"]}
        cells = [pairs.get((first[by], then[by])) for first in shares for then in shares]
        assert page.values("#pairs td") == [pair and pair["chains"] for pair in cells]
        for text, pair in zip(page.texts("#pairs td"), cells):
            assert not pair or float(text) == pytest.approx(pair["mean_distance"], rel=0.06)

        frequent = told["frequent"][:4]
        assert page.rows("#frequent", "Chains", cost)[:4] == pick(frequent, "count", "cycles")
        assert page.each("#frequent .chain", "(e) => Array.from(e.children, (step) => "
                         "step.textContent).join(' > ')")[:4] == [row["chain"] for row in frequent]
        heights = [y for _, y in page.evaluate(
            "Array.from(curve.lastChild.points, ({x, y}) => [x, y])")]
        curve = [point["cycles_percent"] for point in told["curve"]] if cost == "Cycles" else (
            curve_of([chain["cycles"] for chain in told["frequent"]]))
        assert [100 * (heights[0] - y) / (heights[0] - heights[-1]) for y in heights] == (
            pytest.approx(curve, abs=0.01))


def check_branches(page, *arguments, ways=("function", "address")):
    columns = {"From": "from", "To": "to", "Kind": "kind", "Count": "count",
               "Mispredicted": "mispredicted", "Cycles": "cycles"}
    for by in ways:
        page.click(f"#edges-{by}")
        told = answer("branches", "--by", by, *arguments)
        shown = {name: key for name, key in columns.items() if told["rows"][0][key] is not None}
        rows = [(source.split()[0], target.split()[0], *rest)
                for source, target, *rest in page.rows("#branches", *shown)]
        assert rows == pick(told["rows"][:15], *shown.values())
        assert f"taken {told['total']:,} times" in page.texts("h2 small")[-1]


def test_chains_of_call_stacks_follow_the_selection(page, service):
    page.open(service)
    for state, options in SELECTIONS:
        page.go(view="chains", **state)
        check_chains(page, "Weight", service, *options)
        assert page.caveats() == ""


def test_chains_and_edges_of_branch_stacks_follow_the_selection(page, branching):
    page.open(branching)
    for state, options in SELECTIONS:
        if "event" not in state:
            page.go(view="chains", **state)
            check_chains(page, "Cycles", branching, *options)
            check_branches(page, branching, *options)
            assert page.caveats() == ""
    page.go(view="chains", search="nothing")
    assert page.caveats() == "No chain matches this selection."


def test_sorting_reaches_the_edges_that_are_rarely_taken(page, plain, tmp_path):
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches", branch_type=8)])
    app = recording.start(100, "app", plain)
    main, alpha = app.start("main"), app.start("alpha")
    usual = [branch(main + source, main + target, 1, missed=False)
             for source in range(20) for target in range(20)]
    for _ in range(3):
        recording.sample(100, ip=main, branches=usual)
    recording.sample(100, ip=main, branches=[branch(alpha, main, 900, missed=True)] * 2)
    page.open(recording.write(tmp_path / "rare.data"), at={"view": "chains", "edges": "address"})
    page.click("#branches-Mispredicted")
    assert page.rows("#branches", "From", "Mispredicted", "Cycles")[0] == (
        f"{alpha:#x} alpha", 2, 1800)


def test_the_commands_own_filters_apply_to_branch_stacks(page, branching):
    options = ["--ignore", "^omega$", "--hide", "^beta$"]
    page.open(branching, *options, at={"view": "chains", "time": "0.2,0.7"})
    check_chains(page, "Cycles", branching, *options, "--time", "0.2,0.7")
    check_branches(page, branching, *options, "--time", "0.2,0.7")


def test_chains_and_edges_of_a_trace_follow_the_selection(page, trace):
    page.open(trace.path)
    for state, options in [({}, []), *trace.selections]:
        page.go(view="chains", **state)
        check_branches(page, trace.path, *options)
        check_chains(page, "Weight", trace.path, *options)
        assert page.caveats() == ""


def test_an_event_without_samples_has_a_chain_for_each_stack(page, trace):
    page.open(trace.path, at={"view": "chains", "event": "time", "cpus": "1"})
    check_chains(page, "Weight", trace.path, "--event", "time", "--cpus", "1")


def test_the_whole_job_stays_exact_where_stacks_are_pruned(page, service):
    page.open(service, "--limit", 150, at={"view": "chains"})
    check_chains(page, "Weight", service)
    page.go(view="chains", by="function", threads="100/101")
    assert "lack the pruned callers" in page.caveats()
    told = answer("chains", "--by", "function", service, "--tids", "101")
    page.do("waitForSelector", "#frequent")
    assert page.rows("#frequent", "Chains")[0] == pick(told["frequent"], "count")[0]
    assert Counter(dict(page.rows("#shares", "Function", "Weight"))) == Counter(
        dict(pick(told["shares"], "function", "cycles")))


def test_the_whole_job_stays_exact_where_branch_stacks_are_sampled(page, branching):
    page.open(branching, "--limit", 800, at={"view": "chains"})
    check_chains(page, "Cycles", branching)
    assert "estimates" not in page.caveats()

    page.go(view="chains", threads="100/101")
    assert "one branch stack in 3" in page.caveats()
    check_branches(page, branching, "--tids", "101", ways=["function"])
    page.go(view="chains", edges="address", time="0,0.5")
    assert "within a time range these are estimates" in page.caveats()
    assert "rarest branches are listed only by function" in page.caveats()
    assert page.rows("#branches", "Count")[0][0] == pytest.approx(
        answer("branches", "--by", "address", branching, "--time", "0,0.5")["rows"][0]["count"],
        rel=0.3)


def test_truncated_stacks_are_chains_as_in_the_command(page, tmp_path):
    cut = tmp_path / "cut.folded"
    cut.write_text("main;work 3\n[truncated] 2\n[truncated];main;work 4\n")
    page.open(cut, at={"view": "chains"})
    check_chains(page, "Weight", cut)


def test_a_name_with_an_angle_bracket_is_one_step(page):
    page.open(input=b"main;sort<vector<int> > (int) 3\n", at={"view": "chains", "by": "function"})
    assert page.texts("#frequent .function") == ["main", "sort<vector<int> > (int)"]
