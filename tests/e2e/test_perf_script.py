"""The text of `perf script` as an input. The real perf prints it wherever that is possible."""
import collections
import gzip
import re
import subprocess
from pathlib import Path

import pytest

from support.limits import MIB, bomb, is_instrumented, run_limited
from support.product import counts, folded, info, run, stats
from support.programs import need
from support.writer import Event, Recording

NAMES = ["app", "pool 1 w 23", "7", "tmux: server", "a 12345 b: 1.5:", "dd", "# 1", "a [001] U",
         "|3"]


def script(recording, *options, name="out.perf"):
    with open(name, "wb") as text:
        subprocess.run([need("perf"), "script", "-f", "-i", recording, *options], check=True,
                       stdout=text, stderr=subprocess.DEVNULL)
    return Path(name)


def written(text, name="out.perf"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def frame(symbol, path="/opt/app", address=0x1139):
    return f"\t{address:16x} {symbol}" + (f" ({path})\n" if path else "\n")


def sample(*frames, comm="app", time=1.0, rest="      1000 cpu-clock: "):
    return f"{comm}   100 {time:12.6f}: {rest}\n" + "".join(frames) + "\n"


MAIN = frame("main+0x9", address=0x1160)
WORK = sample(frame("work+0x10"), MAIN)


def of_threads(program, names):
    """Two events in each of these threads, a tenth of a second apart, on two CPUs."""
    fields = "identifier ip tid time addr cpu period callchain"
    recording = Recording([Event(fields=fields), Event("page-faults", config=2, fields=fields)])
    app = recording.start(100, names[0], program)
    for number, name in enumerate(names[1:], 1):
        recording.fork(100, 100, tid=100 + number)
        recording.comm(100, name, tid=100 + number)
    for number in range(len(names)):
        for event, leaf in enumerate(["alpha", "beta"]):
            recording.now += 10**8 - 1000
            recording.sample(100, app.stack("main", leaf), tid=100 + number, event=event,
                             period=1000 + number, cpu=number % 2)
    return recording.write(Path("perf.data"))


@pytest.fixture
def threads(plain):
    return of_threads(plain, NAMES)


@pytest.mark.parametrize("options", [
    "", "--header --ns -F +pid,+misc", "--show-task-events --show-mmap-events", "-F +addr",
    "-F +srcline", "-F -time"])
def test_text_gives_the_stacks_of_its_recording(threads, options):
    text = script(threads, *options.split())
    for event in ("cpu-clock", "page-faults"):
        assert folded(text, "--event", event) == folded(threads, "--event", event)
    assert len(folded(text)) == len(NAMES)


@pytest.mark.parametrize("graphs", [[], ["-G"]])
@pytest.mark.parametrize("fields", [
    "comm", "comm,tid", "comm,pid,tid,period", "comm,period", "comm,cpu", "comm,time,dso",
    "comm,event,symoff", "comm,tid,addr", "tid", "tid,period,dso"])
def test_any_fields_with_a_thread_and_a_symbol(plain, fields, graphs):
    names = ["app", "pool 1 w 23", "tmux: server", "dd"]
    text = script(of_threads(plain, names), "-F", f"{fields},ip,sym", *graphs)
    expected = collections.Counter()
    for number, name in enumerate(names):
        root = name.replace(" ", "_") if "comm" in fields else f":{100 + number}"
        for leaf in ["alpha"] if "event" in fields else ["alpha", "beta"]:
            stack = f"{root};{leaf}" if graphs else f"{root};main;{leaf}"
            expected[stack] = 1000 + number if "period" in fields else 1
    assert folded(text) == expected


def test_times_threads_and_events_are_kept(threads):
    text = script(threads, "--header", "-F", "+pid")
    for options in (["--time", "0.25,0.95"], ["--time", "50%,100%"], ["--tids", "101,103", "--tid"],
                    ["--pids", "100", "--pid"], ["--cpus", "1"], ["--comms", "pool 1 w 23"],
                    ["--root", "cpu"], ["--where", "tid>104"], ["--granularity", "object"]):
        assert folded(text, *options) == folded(threads, *options) != {}, options

    def rectangles(path):
        return re.findall(r"<title>(.*?)</title>", run("flamegraph", "--flamechart", path).out)
    assert rectangles(text) == rectangles(threads) != []
    ours, recorded = info(text), info(threads)
    assert ours["inputs"][0]["format"] == "perf script"
    for key in ("host", "kernel", "architecture", "samples", "duration_ns"):
        assert ours["inputs"][0][key] == recorded["inputs"][0][key], key
    assert stats(text, "--by", "tid")["rows"] == stats(threads, "--by", "tid")["rows"]


def test_other_commands_take_it_from_one_reading(threads):
    text = script(threads)
    run("batch", "--to", "folded,pprof,report,stats,flamegraph", "-d", "out", text)
    assert len(list(Path("out").glob("out*"))) >= 5
    for pattern in ("*.folded", "*.pb.gz"):
        assert folded(*Path("out").glob(pattern)) == folded(threads)
    assert folded(text, threads) == folded(threads) + folded(threads)
    assert folded("-", input=gzip.compress(text.read_bytes())) == folded(threads)


@pytest.mark.slow
def test_a_real_recording_with_inlined_frames_and_lines(record, nest):
    recording = record("--call-graph dwarf,2048 -F 2000", nest, "leaf", events="-e cpu-clock:u")
    text = script(recording, "-F", "+srcline")

    def parts(path, pattern, *options):
        return set(re.findall(pattern, "\n".join(folded(path, *options)), re.M))
    for pattern, option in ((r";main;.*;leaf;.*innermost.*", "--inline"),
                            (r";main;.*;leaf$", "--no-inline"),
                            (r";main:.*;leaf:", "--srcline")):
        assert parts(text, pattern, option) == parts(recording, pattern, option) != set()
    assert sum(folded(text).values()) == sum(folded(recording).values())


@pytest.mark.slow
def test_real_tracepoints_with_their_text(record):
    recording = record("-g", "sleep", "0.01", events="-e sched:sched_switch")

    def leaves(path):
        return collections.Counter((stack.split(";")[0], stack.split(";")[-1])
                                   for stack in counts(path, "--no-inline").elements())
    for options in ("", "-F comm,tid,event,trace,ip,sym", "-F comm,tid,trace,ip,sym -G"):
        assert leaves(script(recording, *options.split())) == leaves(recording) != {}


def test_inlined_frames_and_source_lines():
    def inlined(symbol, line, address=0x1139):
        return frame(symbol, None, address) + f"  {line} (inlined)\n"
    text = written(sample(
        inlined("inner+0x4", "a.h:4"), frame("work+0x4") + "  src/a.c:6\n",
        inlined("start_impl+0x1", "start.c:9", 0x2000), frame("_start+0x2") + "  app[1139]\n"))
    assert folded(text, "--inline") == {"app;_start;start_impl;work;inner_[i]": 1000}
    assert folded(text, "--no-inline") == {"app;_start;start_impl;work": 1000}
    assert folded(text, "--srcline") == {
        "app;_start;start_impl:start.c:9;work:a.c:6;inner:a.h:4": 1000}


@pytest.mark.parametrize("line, name", [
    (frame("[unknown]", "/lib/libc.so.6"), "[libc.so.6]"),
    (frame("[unknown]", "[unknown]"), "[unknown]"),
    (frame("[unknown]", "[vdso]"), "[vdso]"),
    (frame("[unknown]", "/tmp/perf-7.map"), "[anon]_[j]"),
    (frame("[unknown]", "/lib/modules/nf-nat.ko.xz"), "[nf_nat]_[k]"),
    (frame("f+0x1", "/boot/vmlinux-6.1"), "f_[k]"),
    (frame("f", None, 0xffffffff81000000), "f_[k]"),
    (frame("bpf_prog_1+0x2", "bpf_prog_1"), "bpf_prog_1_[k]"),
    (frame("f+0x1", "/a b (2)/app (deleted)"), "f"),
    (frame("f+0x1", "/opt/app+0x1139"), "f"),
    (frame("A::f(int, void (*)(int)) const"), "A::f"),
    (frame("_ZN1A1fEi+0x1"), "A::f"),
    (frame("(anonymous namespace)::A::operator()"), "(anonymous namespace)::A::operator()"),
    (frame("net/http.(*Client).Do+0x1"), "net/http.(*Client).Do"),
    (frame("JS:* f(a;b) (x) 3+0x1", "/tmp/jitted-7-1.so"), "JS:* f(a:b) (x) 3_[j]"),
    (frame("StubRoutines (1)", None), "StubRoutines (1)")])
def test_names_and_kinds_of_frames(line, name):
    assert folded(written(sample(line)), "--all") == {f"app;{name}": 1000}


def test_missing_source_lines_are_named():
    assert "-F +srcline" in run("folded", "--srcline", written(WORK)).err


def test_addresses_and_a_sample_without_frames():
    text = written(sample(frame("[unknown]", address=0xabc)) + sample())
    assert folded(text, "--addrs") == {"app;[app <abc>]": 1000, "app;[unknown]": 1000}


def test_a_first_sample_with_neither_time_nor_frames():
    text = written("app   100 cycles: \n\napp   100 cycles: \n" + MAIN)
    assert folded(text) == {"app;[unknown]": 1, "app;main": 1}


def test_a_traced_branch_counts_at_its_source():
    branch = f"branches:u:  {0x1160:16x} main+0x9 (/opt/app) => {0x1139:16x} work+0x0 (/opt/app)"
    assert folded(written(sample(rest=branch))) == {"app;main": 1}


def test_text_that_begins_in_the_middle_of_a_sample():
    done = run("folded", written("pt/app)\n" + MAIN + "\n" + WORK), status=3)
    assert done.out == "app;main;work 1000\n"


def test_fields_and_records_that_are_passed_over():
    flat = f"{'app':>16}   100     1.000000:       1000 cpu-clock:  {0x1139:16x} work"
    text = written(
        "# ========\n# captured on    : today\n# cmdline : perf record sh -c a\nb 1\n# ========\n"
        + WORK[:-1] + " ABI:2    AX:0x1 \n|4        x++;\n"
        + WORK[:-1] + " 0x1139/0x1160/P/-/-/0  0x1/0x2/M/-/-/3\n"
        + WORK[:-1] + f"{0x1000:16x} 4K\n"
        + "app   100     1.000000: PERF_RECORD_LOST lost 7\nPERF_RECORD_FINISHED_ROUND\n"
        + f"{flat} (/opt/app) ilen: 1 insn: 90\n{flat} (/opt/app){0x1000:16x} 2M N/A\n")
    assert folded(text) == {"app;main;work": 3000, "app;work": 2000}
    assert info(text)["inputs"][0]["lost"] == 7


def test_off_cpu_totals_have_no_time():
    total = "app   100 18446744069.414584:       5000 offcpu-time: \n" + MAIN
    text = written(WORK + sample(MAIN, time=2) + total)
    assert folded(text, "--time", "0%,50%") == {"app;main;work": 1000}
    assert folded(text, "--event", "offcpu-time") == {"app;main": 5000}


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.rstrip(),
    lambda text: text.expandtabs(),
    lambda text: text.replace("\n\n", "\n"),
    lambda text: text.replace("\n", "  \n"),
    lambda text: re.sub(r"(?m)^[ \t]+| +$|(?<= ) +", "", text)])
def test_text_that_an_editor_has_saved(change):
    """It is long enough to be read in several pieces."""
    assert folded(written(change(WORK * 3000))) == {"app;main;work": 3000 * 1000}


@pytest.mark.parametrize("bad", [
    "Warning:", "Processed 12345 events and lost 1 chunks!", "\tnot a frame", "a;b 12",
    "Failed to open /opt/x, continuing without symbols", "app   100     1.0", "a\0b"])
def test_a_line_that_is_not_understood_is_reported(bad):
    head, rest = WORK.split("\n", 1)
    done = run("folded", written(f"{WORK}{bad}\n{head}\n{frame('work')}{bad}\n{MAIN}\n"), status=3)
    assert done.out == "app;main;work 2000\n"
    assert re.findall(r"out.perf: line (\d+) is skipped", done.err) == ["5", "8"]


def test_frames_do_not_join_the_sample_before_a_damaged_one():
    done = run("folded", written("Warning:\n" + WORK + "app 1#0\n" + MAIN + "\n" + WORK), status=3)
    assert done.out == "app;main;work 2000\n"
    assert re.findall(r"line (\d+) is skipped", done.err) == ["1", "6", "7"]


def test_text_that_is_cut_short_loses_its_last_sample():
    for size in (len(WORK) - 5, len(WORK) - 18, 30):
        done = run("folded", written(WORK + WORK[:size]), status=3)
        assert done.out == "app;main;work 1000\n" and "truncated here" in done.err
    packed = gzip.compress((WORK * 3).encode(), 0)
    assert run("folded", written(packed[:-20]), status=3).out == "app;main;work 2000\n"


@pytest.mark.parametrize("text, options, message", [
    (WORK, ["--pids", "100"], "-F +pid"),
    (WORK, ["--cpus", "0"], "--sample-cpu"),
    (WORK, ["--root", "pid"], "-F +pid"),
    ("app \n" + MAIN, ["--tids", "100"], "no TIDs"),
    ("app \n" + MAIN, ["--time", "0,1"], "no timestamps"),
    ("\n" + MAIN + "\n\n" + MAIN, [], "comm or tid"),
    ("# ========\n# captured on    : today\n# ========\n#\n", [], "no complete sample")])
def test_what_the_text_lacks_is_named(text, options, message):
    assert message in run("folded", written(text), *options, status=1).err


@pytest.mark.parametrize("text", [
    "app 100\n\tadd 5\n",
    "app   100     1.000000: cpu-clock: ;main 5\n",
    "app   100 cycles: 5\n",
    "main;work                  12 13\n",
    "main;f                  1234 g 5\n",
    "    1139 work (/opt/app) 5\n",
    "PERF_RECORD_SAMPLE 5\n",
    "# ========\n# captured on    : today\n# cmdline : perf\napp;main 5 \n"])
def test_folded_text_is_not_taken_for_it(text):
    assert info(written(text))["inputs"][0]["format"] == "folded"


@pytest.mark.parametrize("text, stacks", [
    ("      ls   100 [000]     1.000000: raw_syscalls:sys_exit: NR 0 = 1\n", {"ls;[unknown]": 1}),
    ("app   100 \n" + frame("stub 1", None), {"app;stub 1": 1}),
    ("app 100 1.000000:    1000000 cpu-clock: \n" + MAIN, {"app;main": 1000000}),
    ("a;b   100     1.000000: cycles: \n" + MAIN, {"a:b;main": 1})])
def test_it_is_not_taken_for_folded_text(text, stacks):
    assert folded(written(text)) == stacks


@pytest.mark.slow
def test_memory_follows_the_distinct_stacks():
    deep = sample(*(frame("f" * 200 + str(depth)) for depth in range(60))).encode()
    size = (32 if is_instrumented() else 1100) * MIB
    each_piece = 8 * MIB // len(deep)
    done = run_limited("folded", "--weight", "samples", written(bomb("zstd", b"", deep, size)))
    assert int(done.out.split()[-1]) == each_piece * (size // (each_piece * len(deep)))
