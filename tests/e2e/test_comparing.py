"""Baselines: two columns, rises and falls, the regression gate, and pictures of changes."""
import re
import shutil

import pytest

from support.product import run, stats
from support.writer import Event, Recording


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "old").write_text("main;same 100\nmain;slow;inner 100\nmain;gone;deeper 100\n")
    (tmp_path / "new").write_text("main;same 110\nmain;slow;inner 270\nmain;fresh 20\n")
    return "--base", "old", "new"


def write(path, program, samples, name="app", event="cpu-clock", period=1000):
    recording = Recording([Event(event)])
    app = recording.start(100, name, program)
    for leaf, count in samples.items():
        for _ in range(count):
            recording.sample(100, app.stack("main", leaf), period=period)
    return recording.write(path)


def boxes(*arguments):
    """The tooltip, start, width and colour of each."""
    return [(title, float(x), float(width), tuple(bytes.fromhex(color))) for title, x, width, color
            in re.findall(r'<title>(.*?)</title><rect x="(.*?)%".*?width="(.*?)%".*?fill="#(\w+)"',
                          run("flamegraph", *arguments).out)]


def test_two_columns(pair):
    assert run("folded", *pair).out == ("main;fresh 0 20\nmain;gone;deeper 100 0\n"
                                        "main;same 100 110\nmain;slow;inner 100 270\n")
    assert re.findall(r"\d+ \d+", run("folded", *pair, "--normalize").out) == [
        "0 20", "133 0", "133 110", "133 270"]
    assert "main;same 0.5 110" in run("folded", "--base", "-", "new", input=b"main;same .5\n").out


def test_two_columns_read_back_as_the_same_comparison(pair):
    text = run("folded", *pair).stdout
    assert stats(input=text)["rows"] == stats(*pair)["rows"]
    assert "--counts 1" in run("stats", "--base", "old", input=text, status=1).err


def test_rises_and_falls(pair):
    assert [[row[key] for key in ("function", "base_self", "self_change", "self_change_percent",
                                  "self_within_noise", "total_change")]
            for row in stats(*pair, "--top", "4")["rows"]] == [
        ["inner", 100, 170, 56.67, False, 170], ["deeper", 100, -100, -33.33, False, -100],
        ["fresh", 0, 20, 6.67, False, 20], ["same", 100, 10, 3.33, True, 10]]
    rises, falls = run("stats", *pair).out.split("Largest falls")
    assert re.findall(r"^(\w+) +\d", rises, re.M) == ["inner", "fresh", "same", "slow", "main"]
    assert "~ +3.33%" in rises and "~ +6.67%" not in rises and "deeper" in falls
    by_total = run("stats", *pair, "--change", "total", "--top", "3").out
    assert re.findall(r"^(\w+) +\d", by_total, re.M) == ["inner", "slow", "main", "deeper", "gone"]
    assert "No cost changed" in run("stats", "--base", "new", "new").out


def test_growth_is_of_the_function_and_of_the_whole(tmp_path):
    (tmp_path / "old").write_text("main;copy 700\nmain;gone 300\n")
    (tmp_path / "new").write_text("main;copy 1743\nmain;fresh 90\n")
    lines = run("stats", "--base", "old", "new").out.splitlines()
    rows = {cells[0]: cells[1:5] for cells in (re.split(r"  +", line) for line in lines)}
    assert rows["function"] == ["self was", "change", "growth", "of whole"]
    assert rows["copy"] == ["700", "+1,043", "+149.00%", "+104.30%"]
    assert rows["fresh"] == ["0", "+90", "new", "+9.00%"]
    assert rows["gone"] == ["300", "-300", "-100.00%", "-30.00%"]


@pytest.mark.parametrize("before, after, is_noise", [
    (100, 147, True), (100, 148, False), (148, 100, False), (0, 9, True), (0, 10, False)])
def test_noise_is_three_deviations(plain, tmp_path, before, after, is_noise):
    paths = [write(tmp_path / name, plain, {"alpha": count, "beta": 1})
             for name, count in (("old", before), ("new", after))]
    assert stats("--base", *paths)["rows"][0]["self_within_noise"] is is_noise


def test_a_coarser_baseline_has_more_noise(plain, tmp_path):
    write(tmp_path / "old", plain, {"beta": 5}, period=20000)
    write(tmp_path / "new", plain, {"alpha": 20, "beta": 80})
    run("stats", "--base", "old", "new", "--fail-if", "growth>1%", status=0)
    write(tmp_path / "old", plain, {"beta": 100})  # the same weight, finely sampled
    run("stats", "--base", "old", "new", "--fail-if", "growth>1%", status=4)


def test_the_gate(pair):
    done = run("folded", *pair, "--fail-if", "growth>56%", "-q", status=4)
    assert re.findall(r"  (\w+) grew .* adds ([\d.]+)%", done.err) == [("inner", "56.67")]
    assert done.out
    assert "each unit of a count" in run("stats", *pair, "--fail-if", "growth>57%").err
    run("stats", *pair, "--fail-if", "growth>35%", "--normalize")
    run("stats", *pair, "--fail-if", "growth>1%", "--focus", "same")
    run("stats", *pair, "--fail-if", "growth>50%", "--by", "object", "--function", "same", status=4)


@pytest.mark.slow
def test_the_gate_on_real_recordings_of_a_rebuilt_program(record, built, tmp_path):
    """Page faults, unlike time, are the same on a busy machine."""
    for name, percent in (("one", 100), ("two", 100), ("slow", 150)):
        shutil.copy(built("phases.c", f"-fno-omit-frame-pointer -DCHECK_PERCENT={percent}"), "app")
        record("-g -c 1", "./app", name=name, events="-e page-faults")
        (tmp_path / "app").unlink()
    run("stats", "--base", "one", "two", "--fail-if", "growth>5%")
    done = run("stats", "--base", "one", "slow", "--fail-if", "growth>5%", status=4)
    assert "  check grew by " in done.err and "parse" not in done.err
    run("pprof", "one", "-o", "one.pb.gz")
    rows = {row["function"]: row for row in stats("--base", "one.pb.gz", "slow")["rows"]}
    assert [rows[name]["total_change"] for name in ("check", "emit")] == pytest.approx([500, 0],
                                                                                       abs=5)


def test_baselines_that_do_not_match_say_so(plain, tmp_path):
    write(tmp_path / "new", plain, {"alpha": 1})
    write(tmp_path / "renamed", plain, {"alpha": 2}, name="app2")
    write(tmp_path / "other", plain, {"alpha": 2}, event="task-clock")
    assert "--root none" in run("folded", "--base", "renamed", "new").err
    done = run("folded", "--base", "renamed", "new", "--root", "pool")
    assert (done.out, done.err) == ("app;main;alpha 2000 1000\n", "")
    assert "other: there is no event 'cpu-clock' to compare with, only task-clock" in run(
        "stats", "--base", "other", "new", status=1).err
    write(tmp_path / "precise", plain, {"alpha": 3}, event="cpu-clock:pp")
    assert "3000 1000" in run("folded", "--base", "precise", "new", "--event", "cpu-clock").out
    assert "absent: cannot read it" in run("stats", "--base", "absent", "new", status=1).err
    run("stats", "--base", "other", "new", "-o", "other", status=2)


@pytest.mark.parametrize("old, new", [
    ("cpu-clock:ppp", "cpu-clock"), ("cycles:Pu", "cycles:uppH"), ("cycles:ku", "cycles:ukD"),
    ("cpu_core/cycles/P", "cycles"), ("cpu-clock/freq=99/", "cpu-clock:p"), ("cs:ukh", "cs")])
def test_precision_and_scheduling_make_no_other_event(plain, tmp_path, old, new):
    write(tmp_path / "old", plain, {"alpha": 3}, event=old)
    write(tmp_path / "new", plain, {"alpha": 1}, event=new)
    run("pprof", "old", "-o", "stored")
    for baseline in "old", "stored":
        for chosen in [], ["--event", new], ["--event", "0"]:
            done = run("folded", "--base", baseline, "new", *chosen)
            assert done.out == "app;main;alpha 3000 1000\n" and "warning" not in done.err
        for inputs in (baseline, "new"), ("new", baseline):
            assert run("folded", *inputs).out == "app;main;alpha 4000\n"
            assert stats(input=run("pprof", *inputs).stdout)["total"] == 4000


def test_other_code_is_compared_only_on_request(plain, tmp_path):
    write(tmp_path / "old", plain, {"alpha": 3}, event="cycles:k")
    write(tmp_path / "new", plain, {"alpha": 1}, event="cycles:P")
    said = run("folded", "--base", "old", "new", status=1).err
    assert "cannot compare its event cycles:k with cycles:P" in said and "--event cycles" in said
    done = run("folded", "--base", "old", "new", "--event", "cycles")
    assert "3000 1000" in done.out and "cycles:P is compared with cycles:k, although" in done.err
    assert "is added to" in run("folded", "old", "new", "--event", "cycles").err


def test_two_events_of_one_pmu_are_not_merged(plain, tmp_path):
    write(tmp_path / "one", plain, {"alpha": 3}, event="msr/tsc/")
    write(tmp_path / "other", plain, {"alpha": 1}, event="msr/aperf/")
    done = run("folded", "one", "other")
    assert done.out == "app;main;alpha 3000\n" and "other is left out" in done.err


def test_a_warning_about_callers_says_nothing_of_self_cost(simple, plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.mmap(100, 0x1000, 0x1000, "/absent.so")
    recording.sample(100, [*app.stack("alpha"), 0x1100])
    path = recording.write(tmp_path / "callers")
    assert "warning: 100.0% of the profile has unnamed callers" in run("stats", path).err
    assert "warning: 100.0% of the baseline's profile has unnamed callers" in run(
        "stats", "--base", path, simple).err


def test_flaws_of_the_baseline_count(simple, tmp_path):
    recording = Recording()
    recording.sample(1, [1])
    recording.write(tmp_path / "unnamed")
    done = run("stats", "--base", "unnamed", simple, "--fail-if", "unnamed>5%", status=4)
    assert "of the baseline's profile is in" in done.err and "100.00% in the baseline" in done.err
    (tmp_path / "cut").write_bytes(simple.read_bytes()[:-5])
    run("stats", "--base", "cut", simple, status=3)


def test_a_picture_of_changes(pair):
    own, total = ({title: box for title, *box in boxes(*pair, "--change", kind)}
                  for kind in ("self", "total"))
    slow = "slow (270 samples, 67.50%; self +0.00%, total +56.67% of the baseline)"
    red, _, blue = total[slow][2]
    assert red > blue + 100 > 100
    red, _, blue = own[slow][2]
    assert abs(red - blue) < 5
    start, width, (red, _, blue) = own["deeper (100 samples, 25.00%; vanished)"]
    whole = own["all (400 samples, 100.00%; self +0.00%, total +33.33% of the baseline)"][1]
    assert start > whole and (start + width, 4 * width) == pytest.approx((100, whole), abs=0.01)
    assert blue > red and "main (100 samples, 25.00%; in callees that only the baseline has)" in own
    assert "total +0.00% " in boxes(*pair, "--change", "total", "--normalize")[0][0]


def test_a_frame_matches_whether_or_not_it_is_inlined(tmp_path):
    (tmp_path / "old").write_text("main;f_[i] 5\n")
    (tmp_path / "new").write_text("main;f 5\n")
    assert [box[0][:3] for box in boxes("--base", "old", "new")] == ["all", "mai", "f ("]


def test_a_picture_of_a_ratio(plain, tmp_path):
    recording = Recording([Event("instructions", 0, 1), Event("cycles", 0)])
    app = recording.start(100, "app", plain)
    for leaf, instructions, cycles in (("alpha", 750, 250), ("beta", 250, 750)):
        recording.sample(100, app.stack("main", leaf), event=0, period=instructions)
        recording.sample(100, app.stack("main", leaf), event=1, period=cycles)
    *_, alpha, beta = boxes(recording.write(tmp_path / "perf.data"), "--per", "cycles")
    assert alpha[:3] == ("alpha (250 cycles, 1 sample, 25.00%; ratio 3)", 0, 25)
    assert beta[:3] == ("beta (750 cycles, 1 sample, 75.00%; ratio 0.333)", 25, 75)
    assert alpha[3][0] > alpha[3][2] and beta[3][0] < beta[3][2]


@pytest.mark.parametrize("arguments, hint", [
    ("stats new --fail-if growth>5%", "--base FILE"), ("folded new --normalize", "--base FILE"),
    ("stats new --change total", "--base FILE"), ("stats --change both", "self or total"),
    ("report --base absent new --fail-if growth>5%", "`report` does not support --fail-if growth"),
    ("pprof --base old", "`folded`"), ("flamegraph --base old --per x", "choose one"),
    ("flamegraph --base old --flamechart", "choose one"), ("stats --across jobs", "threads")])
def test_wrong_usage(pair, arguments, hint):
    done = run(*arguments.split(), status=2)
    assert hint in done.err and not done.out


def test_sides_with_unlike_numbers_of_runs_are_evened(pair):
    more = ("--base", "old") * 4
    done = run("folded", "-q", *more, *pair, "--fail-if", "growth>56%", status=4)
    assert done.out == run("folded", *pair).out and "scaled by 1/5" in done.err
    assert "main;same 200 220" in run("folded", *pair, "new").out
    assert stats(*more, *pair)["base"]["scale"] == 0.2
    for command in ("stats", "flamegraph"):
        assert "scaled by 1/5" in run(command, *more, *pair).out
    said = run("folded", "--base", "old", *pair, "new").err
    assert said.count("is given twice") == len(said.splitlines()) == 2


def test_a_gate_does_not_pass_over_an_input(plain, tmp_path):
    write(tmp_path / "a", plain, {"alpha": 50})
    write(tmp_path / "other", plain, {"alpha": 500}, event="task-clock")
    for files in ("--base a a other", "--base a --base other a"):
        done = run("folded", "-q", *files.split())
        assert done.out == "app;main;alpha 50000 50000\n" and "other is left out" in done.err
        done = run("stats", "-q", *files.split(), "--fail-if", "growth>5%", status=1)
        assert "other: this input has no cpu-clock" in done.err
    run("pprof", "a", "other", "--fail-if", "unnamed>5%", status=1)
    run("folded", "a", "other", "--fail-if", "lost>5%")


def test_kinds_of_core_are_summed_in_the_baseline_too(plain, tmp_path):
    recording = Recording([Event("cpu_core/cycles/", 0), Event("cpu_atom/cycles/", 0)])
    app = recording.start(100, "app", plain)
    for event in (0, 1):
        recording.sample(100, app.stack("main", "alpha"), event=event, period=10 + event)
    recording.write(tmp_path / "both")
    for name in ("cycles", "cpu_core/cycles/"):
        recording = Recording([Event(name, 0)])
        recording.sample(100, recording.start(100, "app", plain).stack("main", "alpha"), period=7)
        recording.write(tmp_path / "one")
        for event in ((), ("--event", "cycles")):
            assert run("folded", "--base", "both", "one", *event).out == "app;main;alpha 21 7\n"
    assert run("folded", "--base", "both", "one", "--event", name).out == "app;main;alpha 10 7\n"


@pytest.mark.parametrize("more", [(), ("--normalize",)])
def test_a_filter_may_empty_one_side(pair, more):
    gate = *pair, *more, "--fail-if", "growth>5%", "--focus"
    assert "fresh is new" in run("stats", *gate, "fresh", status=4).err
    assert run("folded", *gate, "gone").out == "main;gone;deeper 100 0\n"
    for name, change in (("fresh", 20), ("deeper", -100)):
        assert stats(*pair, *more, "--focus", name)["rows"][0]["self_change"] == change
        picture = run("flamegraph", *pair, *more, "--focus", name).out
        assert f"<title>{name} (" in picture and not re.search(r"\b(nan|inf)\b", picture)
    assert "match the filters: --focus" in run("stats", *gate, "absent", status=1).err
    text = run("folded", *pair).stdout
    assert run("folded", "--focus", "gone", input=text).out == "main;gone;deeper 100 0\n"


def test_normalizing_says_what_it_hides(tmp_path):
    (tmp_path / "old").write_text("main;hot 9000\nmain;rest 1000\n")
    (tmp_path / "new").write_text("main;hot 17000\nmain;rest 1000\n")
    gate = "stats", "-q", "--normalize", "--fail-if", "growth>5%", "--base", "old"
    assert "the overall cost grew by 80%" in run(*gate, "new").err
    assert run(*gate, "old").err == ""
