"""The regression gate: what trips it, what it refuses to judge, and what it says."""
import re
from pathlib import Path

import pytest

from support.help import commands
from support.product import run, stats
from support.writer import USUAL_FIELDS, Event, Recording

GATE = "--fail-if", "growth>5%"


def sides(old, new):
    """Writes folded text. Each side is the lines of one run, or a tuple of runs."""
    arguments = []
    for side, runs, option in (("old", old, ["--base"]), ("new", new, [])):
        for number, lines in enumerate(runs if isinstance(runs, tuple) else [runs]):
            Path(f"{side}{number}").write_text("".join(f"{line}\n" for line in lines))
            arguments += [*option, f"{side}{number}"]
    return arguments


def gate(old, new, *more, status):
    return run("stats", *GATE, *sides(old, new), *more, status=status)


def named(done):
    return re.findall(r"^  (.*?) (?:is new|grew by)", done.err, re.M)


def spread(count, functions=60, caller=""):
    return [f"{caller}f{number} {count}" for number in range(functions)]


def test_the_whole_is_tested():
    done = gate(spread(1000), spread(2000), status=4)
    assert ("the overall cost grew by 100.00%" in done.err
            and "The overall cost grew by 100.00%." in done.out)
    gate(spread(1000), spread(1040), status=0)
    gate(spread(1000), spread(2000), "--normalize", status=0)
    assert "within noise" in gate(spread(1, 20), spread(1, 25), status=0).out


@pytest.mark.parametrize("new, is_alike", [
    (spread(1500, 10), True),
    (spread(1450, 5) + spread(1550, 10)[5:], True),
    (spread(2000, 5) + spread(1000, 10)[5:], False),
    (["f0 6000"] + spread(1000, 10)[1:], False),
    (["f0 6000"] + spread(1300, 10)[1:], False)])
def test_it_says_when_everything_grew_alike(new, is_alike):
    assert ("machine was busier" in gate(spread(1000, 10), new, status=4).err) is is_alike


def test_one_function_is_not_everything():
    assert "busier" not in gate(["main;f 1000"], ["main;f 2000"], status=4).err
    assert "busier" not in gate(["f 9000", "g 1000"], ["f 17000", "g 1000"], status=4).err


def test_it_names_what_grew_and_not_the_way_there():
    start = "app;_start;__libc_start_main;main;"
    old = [f"{start}parse;copy 1000", f"{start}emit;copy 2000", f"{start}check;hash 1000"]
    assert named(gate(old, [*old, f"{start}check;hash 900"], status=4)) == ["hash"]
    assert named(gate(old, [*old, f"{start}check;fresh 900"], status=4)) == ["fresh"]
    assert named(gate(old, [*old, f"{start}parse;copy 900"], status=4)) == ["copy", "parse"]
    assert named(gate(spread(1000, caller=start), spread(2000, caller=start), status=4)) == [
        "f0", "f1", "f10", "f11", "f12"]


def test_it_sees_through_an_interpreter():
    start = "python;eval;py::<module>:w.py;eval;py::main:w.py;eval;"
    old = [f"{start}py::parse:w.py;eval 3000", f"{start}py::emit:w.py;eval 3000"]
    assert named(gate(old, [*old, old[0]], status=4)) == ["eval", "py::parse:w.py"]


def test_growth_in_many_small_functions_names_their_caller():
    done = gate(spread(10, caller="main;parse;") + ["main;emit 5000"],
                spread(20, caller="main;parse;") + ["main;emit 4400"], status=4)
    assert named(done) == ["parse"]


def runs(*counts):
    return tuple([f"main;work {count}", "main;rest 10000"] for count in counts)


@pytest.mark.parametrize("old, new, status", [
    (runs(10000), runs(13000), 4),
    (runs(10000, 10100, 9900), runs(13000), 4),
    (runs(7000, 10000, 13000), runs(13000), 0),
    (runs(10000), runs(10000, 13000, 16000), 0),
    (runs(7000, 10000, 13000), runs(10000, 13000, 16000), 0),
    # The standard deviation is 3000 * sqrt(1/3 + 1) = 3464, and three of them are 10392.
    (runs(7000, 10000, 13000), runs(20390), 0),
    (runs(7000, 10000, 13000), runs(20400), 4),
    # Here it is 3000 * sqrt(1/3 + 1/3) = 2449, and three are 7348.
    (runs(7000, 10000, 13000), runs(14340, 17340, 20340), 0),
    (runs(7000, 10000, 13000), runs(14350, 17350, 20350), 4)])
def test_noise_includes_the_variation_between_runs(old, new, status):
    done = gate(old, new, "-q", status=status)
    assert ("the runs vary too much" in done.err) is (status == 0)
    work, = stats(*sides(old, new), "--function", "work")["rows"]
    assert work["total_within_noise"] is work["self_within_noise"] is (status == 0)


def test_runs_that_agree_by_chance_still_have_sampling_noise():
    gate((["f 100"], ["f 100"]), (["f 115"], ["f 115"]), status=0)


def test_normalizing_takes_the_machine_out_of_the_variation():
    old = tuple([f"a {1000 * speed}", f"b {1000 * speed}"] for speed in (2, 5, 8))
    gate(old, ["a 7000", "b 4000"], status=0)
    assert named(gate(old, ["a 7000", "b 4000"], "--normalize", status=4)) == ["a"]


def test_parts_of_one_run_are_judged_once_merged():
    arguments = sides((["client 1000"], ["server 9000"]), (["client 3000"], ["server 9000"]))
    assert "merge each side" in run("stats", *GATE, *arguments).err
    for side in ("old", "new"):
        run("pprof", f"{side}0", f"{side}1", "-o", side)
    assert named(run("stats", *GATE, "--base", "old", "new", status=4)) == ["client"]


@pytest.mark.parametrize("old, new, emptied", [
    (["app;work 1000"], ["renamed;work 4000"], "new0"),
    (["renamed;work 1000"], ["app;work 1000"], "old0"),
    (["app;work 1000"], (["app;work 1000"], ["renamed;work 4000"]), "new1")])
@pytest.mark.parametrize("more", [(), ("--normalize",)])
def test_a_thread_filter_that_leaves_nothing_is_an_error(old, new, emptied, more):
    done = gate(old, new, "--comms", "app", *more, status=1)
    assert f"{emptied}: no samples match the filters (--comms)" in done.err
    assert "cannot check" not in gate(old, new, "--comms", "app,renamed", status=(0, 4)).err


def test_a_function_may_be_gone_or_new():
    old, new = ["main;parse 1000"], ["main;read 4000", "main;rare 2"]
    gate(old, new, "--focus", "parse", status=0)
    assert named(gate(old, new, "--focus", "read", status=4)) == ["read"]
    gate(["main;f 3", "main;g 9"], (["main;f 3"], ["main;g 9"]), "--focus", "f", status=0)


def sampled(name, program, samples, rate, event="cpu-clock", periods=True, fixed=False, pid=100):
    """The samples of `rate` hertz, or of a `fixed` period, for as much work at any rate."""
    fields = USUAL_FIELDS if periods else USUAL_FIELDS.replace(" period", "")
    period = 10**9 // rate
    recording = Recording([Event(event, int(event == "cpu-clock"), fields=fields,
                                 flags="sample_id_all" + " freq" * (not fixed),
                                 period=period if fixed else rate)])
    app = recording.start(pid, "app", program)
    for number in range(samples):
        varied = period + number % 2 * (event != "cpu-clock" and not fixed)
        recording.sample(pid, app.stack("main", "alpha"), period=varied)
    return recording.write(Path(name))


def test_ids_of_another_run_leave_nothing(plain):
    arguments = ("--base", sampled("old", plain, 50, 1000),
                 sampled("new", plain, 200, 1000, pid=200))
    for option in ("--pids", "--tids"):
        assert "IDs differ" in run("stats", *GATE, *arguments, option, "100", status=1).err
        run("stats", *GATE, *arguments, option, "100,200", status=4)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("how, weight", [
    ({"periods": False}, "period"), ({"periods": False}, "samples"), ({}, "samples"),
    ({"fixed": True}, "samples"), ({"event": "cycles"}, "samples"),
    ({"event": "cycles", "fixed": True}, "samples")])
def test_samples_at_different_rates_are_converted(plain, how, weight, stored):
    for name, samples, rate in (("slow", 100, 1000), ("fast", 400, 4000), ("doubled", 200, 1000)):
        sampled(name, plain, samples, rate, **how)
        if stored:
            run("pprof", name, "-o", "stored")
            Path("stored").rename(name)
    command = "stats", *GATE, "--weight", weight, "-q"
    done = run(*command, "--base", "slow", "fast")
    assert "fast was sampled" in done.err and "slow was sampled" in done.err
    assert ("the overall cost grew by 100.00%"
            in run(*command, "--base", "fast", "doubled", status=4).err)
    assert "hides" not in run(*command, "--base", "slow", "fast", "--normalize").err


def test_one_rate_keeps_the_samples(plain):
    for event in ("cpu-clock", "cycles"):
        done = run("folded", *GATE, "--weight", "samples", "--base",
                   sampled("old", plain, 10, 1000, event), sampled("new", plain, 11, 1000, event))
        assert (done.out, done.err) == (
            "app;main;alpha 10 11\n", "perfconv: --fail-if growth>5% found no regression\n")


def test_every_input_of_a_side_has_its_own_rate(plain):
    arguments = ["--base", "fast", "--base", "slow", "doubled"]
    for how, status in ({}, 4), ({"event": "cycles"}, 4), ({"periods": False}, 1):
        for name, samples, rate in ("slow", 100, 1000), ("fast", 400, 4000), ("doubled", 200, 1000):
            sampled(name, plain, samples, rate, **how)
        done = run("stats", *GATE, "--weight", "samples", *arguments, status=status)
        assert "4000 Hz" in done.err and "1000 Hz" in done.err


def test_counts_of_a_counter_without_periods_are_refused(plain):
    for rate, periods, status in (4000, False, 1), (1000, False, 0), (4000, True, 0):
        sampled("old", plain, 100, 1000, "cycles", periods)
        sampled("new", plain, rate // 10, rate, "cycles", periods)
        done = run("stats", *GATE, "--base", "old", "new", status=status)
        assert ("new was sampled at 4000 Hz and old was sampled at 1000 Hz" in done.err) == status
    sampled("old", plain, 400, 4000, "cycles", periods=False)
    assert stats(*GATE, "--base", "old", "new")["rows"][0]["self_change"] == 0


def test_a_stored_baseline_of_real_perf_without_periods(record):
    for name, options in (("a", "-F 999"), ("b", "-F 4000"), ("c", "-c 2"), ("d", "-c 4")):
        record(f"--no-period {options}", "true", name=name, events="-e page-faults")
        run("pprof", name, "-o", f"{name}.pb.gz")
    done = run("stats", *GATE, "--base", "a.pb.gz", "b.pb.gz", status=1)
    assert "999 Hz" in done.err and "4000 Hz" in done.err
    assert "was sampled" not in run("stats", "--base", "c.pb.gz", "d.pb.gz").err


def test_marks_of_missing_callers_do_not_trip_it():
    old = ["app;run;memcpy 5000", "app;run 5000"]
    new = ["app;[truncated];run;[skipped];memcpy 5000", "app;[truncated];run 5000"]
    gate(old, new, status=0)
    gate(new, old, status=0)
    arguments = sides(old, new)
    run("pprof", "new0", "-o", "new.pb.gz")
    run("stats", *GATE, *arguments[:2], "new.pb.gz")
    assert named(gate(old, [*new, new[0]], status=4)) == ["memcpy"]


def test_cost_that_only_moved_does_not_trip_it():
    old = ["app;main;memcpy 5000", "app;main;other 5000"]
    done = gate(old, ["app;[truncated];main;copy;inlined;memcpy 5000", old[1]], status=0)
    assert "the total cost of copy grew by 50.00%" in done.err
    gate(["app-17;a;work 5000"], ["app-93;b;work 5000"], status=0)
    done = gate(old, ["app;main;copy;memcpy 5000", "app;main;copy 2000", "app;main;other 3000"],
                status=4)
    assert "copy grew by 40.00%, which adds 20.00%" in done.err
    # Here the cost went from one function to another, and both are still there.
    assert named(gate(["main;a;memcpy 5000", "main;b;memcpy 5000"],
                      ["main;a;memcpy 8000", "main;b;memcpy 2000"], status=4)) == ["a"]


SAME = [
    ("py::work:/ci/job-101/w.py", "py::work:/home/a user/w.py"),
    ("py::<module>:w.py", "py::<module>:/ci/w.py"),
    ("work (/ci/1/w.py:10)", "work (/ci/2/w.py:14)"),
    ("work - lib/w.rb:10", "work - lib/w.rb:14"),
    ("JS:*f /ci/1/a.js:10:5", "JS:^f /ci/2/a.js:12:7"),
    ("LazyCompile:~f /ci/1/a.js:10", "JS:+f file:///ci/2/a.js:10:1"),
    ("JS:* /ci/1/bin/tool:1:1", "JS:~ /ci/2/bin/tool:1:1"),
    ("JS:*get size node:internal/url:100:3", "JS:^get size node:internal/url:104:3"),
    ("JS:*f", "JS:^f"),
    ("JS:work-3-liftoff", "JS:work-3-turbofan"),
    ("void A$$Lambda$14/0x00007f2ddc059d50.run()", "void A$$Lambda$15/0x0000000800c03000.run()"),
    ("A$$Lambda/0x00007f2ddc059d50.run", "A$$Lambda/0x00007fa000001000.run"),
    ("LA$$Lambda$3/1831932724::run", "LA$$Lambda$4/471910020::run"),
    ("LambdaForm$MH/0x00007f2ddc001000.invoke", "LambdaForm$MH/0x00007f11aa002400.invoke"),
    ("jdk.proxy2.$Proxy12.get", "jdk.proxy1.$Proxy9.get"),
    ("A.run_[1]", "A.run_[j]"),
    ("void [App] A::Run()[QuickJitted]", "void [App] A::Run()[OptimizedTier1]"),
    ("memcpy@GLIBC_2.2.5", "memcpy@@GLIBC_2.14"),
    ("lock@@GLIBC_2.34", "lock"),
    ("parse.constprop.0.isra.0", "parse.llvm.8273645"),
    ("parse(int) [clone .cold]", "parse(int)"),
    ("parse+0x1c", "parse+0x2f0"),
    ("app::parse::h0123456789abcdef", "app::parse::hfedcba9876543210"),
    ("bpf_prog_0123456789abcdef_count", "bpf_prog_fedcba9876543210_count"),
    ("0x7f2ddc059d50", "0x7fa000001d50"),
    ("[perf-100.map]", "[perf-2000.map]"),
    ("[libz.so.1.2.13]", "[libz.so.1.3]")]

DIFFERENT = [
    ("py::work:/ci/a.py", "py::work:/ci/b.py"), ("py::A.run:/ci/a.py", "py::B.run:/ci/a.py"),
    ("JS:*f /ci/a.js:1:1", "JS:*g /ci/a.js:1:1"), ("JS:* /ci/a.js:1:1", "JS:* /ci/b.js:1:1"),
    ("JS::Call", "Eval::Call"), ("RegExp:a /b.c:1", "RegExp:a /b.c:2"),
    ("A$$Lambda$1/0x00007f2ddc059d50.run", "B$$Lambda$1/0x00007f2ddc059d50.run"),
    ("void A.lambda$main$0()", "void A.lambda$main$1()"), ("void A.f(int)", "void A.f(long)"),
    ("memcpy", "memcpy@plt"), ("sha256", "sha512"), ("crc<0x1021>", "crc<0x8005>"),
    ("main.run.func1", "main.run.func2"), ("example.com/a/x.F", "example.com/b/x.F"),
    ("[liba.so.1]", "[libb.so.1]")]


@pytest.mark.parametrize("old, new", SAME)
def test_one_function_under_two_names(old, new):
    before = [f"main;{old} 5000", "main;other 5000"]
    done = gate(before, [f"main;{new} 5000", before[1]], status=0)
    assert "No cost changed" in done.out
    done = gate(before, [f"main;{new} 6000", "main;other 4000"], status=4)
    assert named(done) == [new.removesuffix("_[j]")] and "10.00%" in done.err


@pytest.mark.parametrize("old, new", DIFFERENT)
def test_two_functions_with_similar_names(old, new):
    assert named(gate([f"main;{old} 5000"], [f"main;{new} 5000"], status=4)) == [new]


@pytest.mark.parametrize("old, new", [
    (("py::run:/ci/1/a/u.py", "py::run:/ci/1/b/u.py"),
     ("py::run:/ci/2/a/u.py", "py::run:/ci/2/b/u.py")),
    (("py::run:/ci/1/u.py", "py::run:/ci/1/b/u.py"), ("py::run:/x/u.py", "py::run:/x/b/u.py")),
    (("JS:* /1/a.js:10:5", "JS:* /1/a.js:20:5"), ("JS:^ /2/a.js:10:5", "JS:^ /2/a.js:20:5")),
    (("JS:* /1/a.js:10:5", "JS:* /1/a.js:20:5"), ("JS:* /2/a.js:20:5", "JS:* /2/a.js:30:5")),
    (("JS:* /a.js:10:5", "JS:* /a.js:20:5"), ("JS:* /a.js:13:5", "JS:* /a.js:27:5")),
    (("JS:*t /a.js:1:500", "JS:*t /a.js:1:900"), ("JS:*t /a.js:1:520", "JS:*t /a.js:1:930")),
    (("A$$Lambda$3/0x00007f000100.run", "A$$Lambda$4/0x00007f000200.run"),
     ("A$$Lambda$7/0x00007a000100.run", "A$$Lambda$8/0x00007a000200.run"))])
def test_namesakes_stay_apart(old, new):
    before = [f"{old[0]} 2000", f"{old[1]} 8000"]
    assert "No cost changed" in gate(before, [f"{new[0]} 2000", f"{new[1]} 8000"], status=0).out
    done = gate(before, [f"{new[0]} 5000", f"{new[1]} 5000"], status=4)
    assert named(done) == [new[0]] and "30.00%" in done.err


def test_a_rare_namesake_does_not_upset_the_matching():
    gate(["JS:* /a.js:5:3 2", "JS:* /a.js:10:3 5000"],
         ["JS:* /a.js:13:3 5000", "JS:* /a.js:40:3 1"], status=0)
    gate(["py::f:/1/u.py 5000", "py::f:/1/c/u.py 1"], ["py::f:/2/u.py 5000"], status=0)


def test_tiers_are_summed_in_one_row():
    arguments = sides(["JS:~f /a.js:1:1 4000", "JS:*f /a.js:1:1 1000"],
                      ["JS:^f /a.js:1:1 1000", "JS:*f /a.js:1:1 4000"])
    for more in (), ("--function", "JS:~f"):
        row, = stats(*GATE, *arguments, *more)["rows"]
        assert (row["function"], row["self"], row["base_self"]) == ("JS:*f /a.js:1:1", 5000, 5000)
    assert len(stats("new0")["rows"]) == 2


def test_each_run_may_have_its_own_checkout():
    def job(number, a, b):
        return [f"py::run:/ci/{number}/a/u.py {a}", f"py::run:/ci/{number}/b/u.py {b}"]
    old = job(1, 1000, 4000), job(2, 1000, 4000)
    gate(old, job(3, 1000, 4000), status=0)
    assert named(gate(old, job(3, 2000, 3000), status=4)) == ["py::run:/ci/3/a/u.py"]

    run("pprof", "old0", "old1", "-o", "merged.pb.gz")
    assert named(run("stats", *GATE, "--base", "merged.pb.gz", "new0", "--normalize",
                     status=4)) == ["py::run:/ci/3/a/u.py"]
    sides(old[0], job(3, 1000, 4000))
    run("stats", *GATE, input=run("folded", "--base", "old0", "new0").stdout)


def test_the_table_has_the_unit_of_a_pprof_profile():
    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data
    profile = field(1, b"\x08\x01\x10\x02") + field(2, b"\x10\x64") + b"".join(
        field(6, text) for text in (b"", b"space", b"bytes"))
    Path("heap.pb").write_bytes(profile)
    table = run("stats", "--base", "heap.pb", "heap.pb").out
    assert table.startswith("space: 100 B\nagainst space: 100 B\n")


def test_the_message_has_both_kinds_of_growth():
    done = gate(["main;copy 700", "main;rest 300"], ["main;copy 1743", "main;rest 300", "fresh 90"],
                status=4)
    assert done.err.endswith("  copy grew by 149.00%, which adds 104.30% to the whole\n"
                             "  fresh is new, and adds 9.00% to the whole\n")


def write_runs(old, new):
    for names, count in ((old, 1000), (new, 2000)):
        for name in names.split():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(f"main;f {count}\n")


@pytest.mark.parametrize("old, new, pattern", [
    ("old-1.txt old-2.txt old-3.txt", "new-1.txt new-2.txt new-3.txt", "old-*.txt"),
    ("old-1 old-2", "new-2", "old-*"),
    ("main/a main/b", "pr/a pr/b", "main/*"),
    ("1.old 2.old", "1.new 2.new", "*.old")])
def test_a_pattern_of_baselines_must_be_quoted(old, new, pattern):
    write_runs(old, new)
    base = "--base", *old.split()
    for words in ((*base, *new.split()), (*new.split(), *base), (*base, "-q", *new.split())):
        assert f"--base '{pattern}'" in run("stats", *words, *GATE, status=2).err
    assert named(run("stats", "--base", pattern, *new.split(), *GATE, status=4)) == ["f"]


def test_one_baseline_may_have_several_new_runs():
    write_runs("old-1 r09 old*", "new-1 new-2 r0a r10")
    done = run("stats", "-q", *GATE, "--base", "old-1", "new-1", "new-2", status=4)
    assert "old-1 is the only baseline, and the other 2 files count as new runs" in done.err
    run("stats", *GATE, "r0a", "r10", "--base", "r09", status=4)
    assert "scaled" not in run("stats", *GATE, "--base", "old*", "new-1", status=4).err
    assert "absent*" in run("stats", "--base", "absent*", "new-1", status=1).err


def test_a_gate_that_passes_says_so():
    assert "growth>5% found no regression" in gate(["f 100"], ["f 100"], status=0).err
    assert not gate(["f 100"], ["f 100"], "-q", status=0).err


def test_only_commands_with_a_gate_offer_one():
    offering = {command for command in commands() if "growth>N%" in run(command, "--help").out}
    assert offering == {"folded", "flamegraph", "stats", "annotate", "batch"}
