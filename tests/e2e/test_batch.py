"""batch: the single commands' outputs, under names that stay apart, kept only while they hold."""
import collections
import ctypes
import gzip
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support.help import commands
from support.limits import MIB, within
from support.product import PERFCONV, TESTS, folded, hears_interrupts, run
from support.programs import need
from support.writer import GUEST_USER, TEXT, Event, Recording, branch

EXTENSIONS = {"folded": "folded", "flamegraph": "svg", "pprof": "pb.gz", "stats": "stats.txt",
              "info": "info.txt", "branches": "branches.txt", "chains": "chains.txt",
              "heatmap": "heatmap.svg", "report": "html"}
USUAL = "folded,flamegraph,pprof,stats"
IN_CLOSE_NOWRITE, IN_OPEN = 0x10, 0x20
Line = collections.namedtuple("Line", "outcome input stem")


def batch(formats, *arguments, **more):
    done = run("batch", "--to", formats, "-d", "out", *arguments, **more)
    done.lines = [Line(*line.split("\t")) for line in done.out.splitlines()]
    done.outcomes = [line.outcome for line in done.lines]
    return done


def written(line, command="folded"):
    return Path(f"{line.stem}.{EXTENSIONS[command]}")


def let_files_settle():
    """Nothing is trusted that changed within the present tick of the file system's clock."""
    time.sleep(0.025)


def assert_as_single(formats, inputs, *options, **own):
    """`own` has the options that only one of the commands takes."""
    lines = batch(formats, *inputs, *options, *sum(own.values(), [])).lines
    assert [line.input for line in lines] == list(map(str, inputs))
    for line in lines:
        for command in formats.split(","):
            run(command, line.input, *options, *own.get(command, ()), "-o", "single")
            assert written(line, command).read_bytes() == Path("single").read_bytes(), command


def calling(program, path, *leaves, **how):
    recording = Recording()
    app = recording.start(100, "app", program, **how)
    for leaf in leaves:
        recording.sample(100, app.stack("main", leaf))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return recording.write(Path(path))


@pytest.fixture
def varied(nest, plain):
    """Two events, two processes, inlined, kernel, unmapped and guest frames, and branch stacks."""
    def write(name, has_branches=False):
        fields = "identifier ip tid time cpu period callchain" + " branches" * has_branches
        recording = Recording([Event(name, fields=fields, branch_type=8 * has_branches)
                               for name in ("cpu-clock", "page-faults")])
        recording.kernel()
        app, other = recording.start(100, "app", nest), recording.start(200, "other", plain)
        for at in range(app.start("leaf"), app.end("leaf"), 3):
            recording.sample(100, [at, *app.stack("main", "outer")], tid=100 + at % 2, cpu=at % 4,
                             event=at % 5 == 0, branches=[branch(other.start("beta"), at)])
            recording.sample(100, [at % 7 + 1, *app.stack("main")], [TEXT + at % 64],
                             branches=[branch(app.start("deep"), app.start("recurse"))])
        recording.sample(200, other.stack("main", "alpha"))
        for address in (9, 5):
            recording.sample(200, chain=[], ip=address, mode=GUEST_USER)
        return recording.write(Path(name))
    return write


@pytest.mark.parametrize("options, own", [
    ("", {}), ("--no-inline --event page-faults -j1", {}), ("--no-inline --search home", {}),
    ("--focus leaf --hide outer --root process --time 10%,", {"pprof": ["--cpu-label"]}),
    ("--weight samples", {"flamegraph": ["--flamechart", "--title", "T"],
                          "stats": ["--by", "address,tid"]})])
def test_outputs_are_the_single_commands(varied, options, own):
    assert_as_single(USUAL, [varied("a.data"), varied("b.data", True)], *options.split(), **own)


def test_every_command_and_kind_of_input(varied, simple):
    assert_as_single(",".join(EXTENSIONS), [varied("b.data", True)])
    assert_as_single("stats,info,chains,heatmap", [varied("a.data")])
    demo = TESTS / "fixtures" / "demo"
    assert_as_single(USUAL + ",info", [demo / "demo.data"], "--kallsyms", demo / "kallsyms")
    run("pprof", simple, "-o", "p.pb.gz")
    Path("f.gz").write_bytes(gzip.compress(b"a;b 1\na;c_[k] 2\n"))
    assert_as_single(USUAL, ["p.pb.gz", "f.gz"])
    assert_as_single("folded,flamegraph,stats", [varied("a.data"), "b.data"], "--base", simple)


def test_a_trace(traced, built, tmp_path):
    trace = traced(built("flows.c", "-static"), "recursion").encode(tmp_path / "trace")
    assert_as_single("folded,pprof,stats,heatmap,report", [trace.path])


def test_a_report_for_each_input(plain, simple):
    inputs = [calling(plain, f"{leaf}.data", leaf) for leaf in ("alpha", "beta")]
    assert_as_single("report", inputs)
    assert_as_single("stats,report", inputs, "--base", simple, report=["--title", "Night"])

    program = Path(shutil.copy(plain, "app")).resolve()
    own = calling(program, "own.data", "alpha")
    let_files_settle()
    for options, second in ([], "up-to-date"), (["--source"], "converted"):
        assert [batch("report", "--update", own, *options).outcomes for _ in range(2)] == [
            ["converted"], [second]]
    batch("report", "--update", own)
    os.utime(program, (0, 0))
    assert batch("report", "--update", own).outcomes == ["converted"]

    cut = Path("cut.data")
    cut.write_bytes(simple.read_bytes()[:-20])
    for formats in "report", "folded,report", "info,report":
        assert batch(formats, cut, status=3).err.count("offset") == run(
            "report", cut, status=3).err.count("offset") > 0
    assert batch("report", "-", input=simple.read_bytes()).outcomes == ["converted"]
    assert "pipe" in batch("folded,report", "-", input=simple.read_bytes(), status=1).err


def test_unwound_recordings_with_the_running_kernel(record, nest):
    inputs = [record("-N --call-graph dwarf,1024 -F 500", nest, "leaf", name=f"{name}.data")
              for name in "ab"]
    assert_as_single("folded,pprof", inputs, "--no-inline")


def test_a_pipe_serves_every_format(varied):
    recording = varied("b.data", True)
    line, = batch("folded,stats,branches", "-", input=recording.read_bytes()).lines
    assert written(line, "branches").read_text() == run("branches", recording).out
    assert written(line).read_text() == run("folded", recording).out


def test_each_file_is_opened_once(varied, nest):
    inputs = [varied(f"{name}.data") for name in "abcd"]
    Path("symbols").write_text(f"{TEXT:x} T _text\n")
    let_files_settle()
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init(), "rb", buffering=0) as events:
        watches = [libc.inotify_add_watch(events.fileno(), os.fsencode(path),
                                          IN_OPEN | IN_CLOSE_NOWRITE)  # lest two opens be merged
                   for path in (*inputs, "symbols", nest)]
        lines = batch(USUAL, "--kallsyms", "symbols", *inputs).lines
        opened = [watch for watch, kind, _, _ in struct.iter_unpack("iIII", events.read(65536))
                  if kind == IN_OPEN]
    *others, of_program = map(opened.count, watches)
    assert others == [1] * 5 and "innermost" in written(lines[-1]).read_text()
    assert of_program <= 3  # for its symbols, and for its DWARF without and with lines


def test_each_recording_judges_a_kept_file_for_itself(plain, nest):
    program = Path(shutil.copy(plain, "app")).resolve()
    ours = calling(program, "ours.data", "alpha", with_id=True)
    theirs = calling(nest, "theirs.data", "leaf", with_id=True, as_path=program)
    let_files_settle()
    assert folded(ours, theirs, ours) == {"app;main;alpha": 2000, "app;[app];[app]": 1000}


def test_a_binary_that_is_rebuilt_between_two_recordings(plain, nest):
    program = Path(shutil.copy(plain, "app")).resolve()
    before = calling(program, "before.data", "alpha")
    after = calling(nest, "after.data", "middle", as_path=program)
    os.mkfifo("later")
    let_files_settle()
    with subprocess.Popen([PERFCONV, "folded", before, "later"], stdout=subprocess.PIPE) as process:
        with open("later", "wb") as later:  # opens once the first recording is done with
            program.write_bytes(nest.read_bytes())
            later.write(after.read_bytes())
        assert process.stdout.read() == b"app;main;alpha 1000\napp;main;middle 1000\n"


def test_kallsyms_from_a_pipe_serve_every_input():
    recording = Recording()
    recording.kernel()
    recording.comm(1, "init")
    recording.sample(1, kernel=[TEXT + 17])
    path = recording.write(Path("k.data"))
    symbols = f"{TEXT:x} T _text\n{TEXT + 16:x} T work\n".encode()
    assert folded(path, path, "--kallsyms", "/dev/stdin", input=symbols) == {"init;work": 2000}


def test_names_stay_apart_and_depend_on_no_other_input():
    paths = ["a/perf.data", "b/perf.data", "x/a/perf.data", "A/perf.data", "run.data", "RUN.data",
             "run", ".hidden", "./-dash", "new\nline", "n" * 250 + "1", "n" * 250 + "2"]
    for count, path in enumerate(paths, 1):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(f"main {count}\n")
    done = batch("folded", *paths, "./a/../run", Path("run").resolve())
    assert "12 inputs: 12 converted; left out 2 repeats" in done.err
    assert [written(line).read_text() for line in done.lines] == [
        f"main {count}\n" for count in range(1, 13)]
    assert len({line.stem.lower() for line in done.lines}) == 12
    assert all(re.fullmatch(r"out/\w[\w.-]*", line.stem) for line in done.lines)
    assert re.fullmatch(r"out/a-perf-[0-9a-f]{12}", done.lines[0].stem)
    listed = "\0".join(reversed(paths[2:])).encode()
    assert batch("folded", "--files-from", "-", input=listed).lines == done.lines[:1:-1]
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        Path("list").write_bytes("run \r\n\n \n\tb/perf.data".encode(encoding))
        assert batch("folded", "--files-from", "list").lines == [done.lines[6], done.lines[1]]


def test_one_bad_file_does_not_stop_the_rest(simple):
    Path("damaged").write_text("a;b 1\na;c 1\nnonsense\n")
    Path("unnamed").write_text("a;[unknown] 1\n")
    gate = ["--fail-if", "unnamed>50%"]
    done = batch(USUAL, "missing", "damaged", "unnamed", simple, *gate, "-q", status=1)
    assert done.outcomes == ["failed", "damaged", "fail-if", "converted"]
    assert [written(line, "pprof").exists() for line in done.lines] == [False, True, True, True]
    assert done.err.count("No such file") == done.err.count("unnamed: --fail-if") == 1
    assert done.err.endswith("4 inputs: 1 converted, 1 corrupt, 1 caught by --fail-if, 1 failed\n"
                             "  corrupt: damaged\n  caught by --fail-if: unnamed\n"
                             "  failed: missing\n")
    batch("folded", "unnamed", "damaged", *gate, status=4)
    batch("folded", "damaged", simple, *gate, status=3)
    batch("folded", simple, "missing", "--normalize", status=2)
    assert batch("folded", simple, "-q").err == ""


def test_an_input_is_never_overwritten(simple):
    output = written(batch("folded", simple).lines[0])
    output.write_text("precious 1\n")
    assert "would overwrite an input" in batch("folded", simple, output, status=2).err
    assert output.read_text() == "precious 1\n"


@pytest.mark.parametrize("arguments, hint", [
    ("-d out", "--to"), ("--to folded", "-d out"), ("--to trace -d out", "other than trace"),
    ("--to folded -d out -o x", "not -o"), ("--to folded -d out --title T", "`flamegraph`"),
    ("--to stats -d out --format svg", "no --format svg"), ("--to stats -d o --base -", "a file")])
def test_wrong_usage(arguments, hint):
    assert hint in run("batch", *arguments.split(), status=2).err and os.listdir() == ["home"]


def test_update_skips_only_what_still_holds(plain):
    program = Path(shutil.copy(plain, "app")).resolve()
    calling(program, "a.data", "alpha", with_id=True)
    Path("b").write_text("main 1\n")

    def redone(*options, formats="folded", **more):
        let_files_settle()
        done = batch(formats, "--update", "a.data", "b", *options, **more)
        return [line.input for line in done.lines if line.outcome != "up-to-date"]

    assert redone() == ["a.data", "b"] and redone("-j1", "-q") == []
    first, second = batch("folded", "a.data", "b").lines
    assert first.outcome == "converted" and redone() == []

    dates = os.stat("b")
    Path("b").write_text("main 2\n")
    os.utime("b", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert redone() == ["b"] and written(second).read_text() == "main 2\n"
    written(second).write_text("main")
    assert redone() == ["b"]
    written(first).unlink()
    assert redone() == ["a.data"]

    program.rename("away")
    written(first).unlink()
    assert redone() == ["a.data"] and "alpha" not in written(first).read_text()
    os.rename("away", program)
    assert redone() == ["a.data"] and "alpha" in written(first).read_text()

    assert redone("--weight", "samples") == redone() == redone(formats=USUAL) == ["a.data", "b"]
    Path("b").write_text("a;b 1\na;c 1\nnonsense\n")
    assert redone(formats=USUAL, status=3) == redone(formats=USUAL, status=3) == ["b"]
    os.remove("b")
    assert f"{written(second)} is left from an earlier run" in batch("folded", "b", status=1).err


def test_an_interrupt_leaves_only_whole_files(simple):
    os.mkfifo("slow")
    command = [PERFCONV, "batch", "--to", USUAL, "-d", "out", simple, "slow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=hears_interrupts) as process:
        with open("slow", "wb"):
            process.send_signal(signal.SIGINT)
            assert process.wait() == -signal.SIGINT
        line = Line(*process.stdout.read().decode().split())
    assert {path for path in Path("out").iterdir() if path.is_file()} == {
        written(line, command) for command in USUAL.split(",")}


def outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}


def test_small_inputs_give_the_same_in_parallel(plain, varied):
    inputs = [calling(plain, f"{number}.data", *["alpha"] * number, "beta") for number in range(9)]
    inputs[2].write_bytes(b"\0 no recording")
    inputs[4].write_bytes(inputs[4].read_bytes()[:-900])
    inputs[6] = varied("varied.data")
    results = []
    for jobs in (1, 3):
        shutil.rmtree("out", ignore_errors=True)
        done = batch(USUAL, "-j", jobs, *inputs, status=1)
        results.append((done.out, done.err, outputs()))
    assert results[0] == results[1]
    assert set(done.outcomes) == {"converted", "failed", "damaged"} and "warning" in done.err


def test_an_interrupt_among_small_inputs_leaves_only_whole_files():
    """Its lines are too long for the pipe, so it cannot finish until they are read."""
    for number in range(60):
        Path(f"{number}.txt").write_text(f"main;work {number + 1}\n")
    command = [PERFCONV, "batch", "-qj3", "--to", "folded", "-d", "out",
               *("./" * 1500 + f"{number}.txt" for number in range(60))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.readline()  # the first that a worker converted
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert len(outputs()) >= 2 and all(
        name.endswith(".folded") and re.fullmatch(rb"main;work \d+\n", text)
        for name, text in outputs().items())


def test_an_interrupt_prints_the_warnings_of_inputs_that_finished_early():
    """The workers convert all the inputs, while the main thread waits for room in the pipe."""
    for number in range(60):
        Path(f"{number}.txt").write_text("main;work 1\n")
    command = [PERFCONV, "batch", "-j3", "--to", "folded", "--hide", "absent", "-d", "out",
               *("./" * 1500 + f"{number}.txt" for number in range(60))]
    with open("log", "w") as log, subprocess.Popen(command, stdout=subprocess.PIPE,
                                                   stderr=log) as process:
        while len(list(Path().glob("out/*.folded"))) < 60 and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    warned = re.findall(r"(\d+).txt: --hide matches no", Path("log").read_text())
    assert set(map(int, warned)) == set(range(60))


def test_branches_gives_its_error_without_a_warning_before_it(plain):
    recording = calling(plain, "a.data", "alpha", as_path="/gone")
    assert run("branches", recording, status=1).err.count("\n") == 1


def update_without(capabilities, path):
    """The line of `batch --update`, run by a root that lacks these."""
    dropped = ",".join(f"-{name}" for name in capabilities)
    command = [need("setpriv"), "--bounding-set", dropped, "--inh-caps", dropped]
    if os.geteuid() or subprocess.run([*command, "true"]).returncode:
        pytest.skip("only root has capabilities to drop")
    let_files_settle()
    done = run(*command[1:], PERFCONV, "batch", "--update", "--to", "folded", "-d", "out", path,
               program=command[0])
    return Line(*done.out.split())


def running_kernel_id():
    notes = Path("/sys/kernel/notes").read_bytes()
    return notes.partition(struct.pack("=III", 4, 20, 3) + b"GNU\0")[2][:20]


def test_update_tries_again_for_kernel_symbols_that_were_hidden():
    with open("/proc/kallsyms") as symbols:
        text = next(int(line.split()[0], 16) for line in symbols if line.endswith(" _text\n"))
    recording = Recording()
    recording.kernel(text, build_id=running_kernel_id())
    recording.sample(0, kernel=[text + 0x10000])
    recording.write(Path("a.data"))
    hidden = written(update_without(["syslog"], "a.data")).read_text()
    if hidden == run("folded", "a.data").out:
        pytest.skip("CAP_SYSLOG makes no difference here")
    (line,) = batch("folded", "--update", "a.data").lines
    assert line.outcome == "converted" and written(line).read_text() != hidden
    assert batch("folded", "--update", "a.data").outcomes == ["up-to-date"]


def test_update_tries_again_for_a_file_that_was_denied(plain):
    program = Path(shutil.copy(plain, "app")).resolve()
    calling(program, "a.data", "alpha", with_id=True)
    program.chmod(0)
    line = update_without(["dac_override", "dac_read_search"], "a.data")
    assert "alpha" not in written(line).read_text()
    assert batch("folded", "--update", "a.data").outcomes == ["converted"]
    assert "alpha" in written(line).read_text()


def test_update_tries_again_for_a_binary_that_could_not_be_mapped(plain):
    Path("app").write_bytes(Path(plain).read_bytes() + bytes(64 * MIB))
    calling(Path("app").resolve(), "a.data", "alpha", with_id=True)
    let_files_settle()
    [line] = batch("folded", "--update", "a.data", preexec_fn=within(64)).lines
    assert "alpha" not in written(line).read_text()
    assert batch("folded", "--update", "a.data").outcomes == ["converted"]
    assert "alpha" in written(line).read_text()


def test_a_baseline_that_can_be_read_only_once_is_refused(simple):
    os.mkfifo("fifo")
    for base in ("-", "/dev/stdin", "fifo"):
        done = batch("folded", "--base", base, simple, input=b"main 1\n", status=2)
        assert "cannot be a pipe" in done.err and not done.lines


def test_a_batch_that_cannot_begin_says_why(simple):
    Path("empty").write_text("\n")
    assert "has no paths" in batch("folded", "--files-from", "empty", status=1).err
    assert "this is a recording" in batch("folded", "--files-from", simple, status=2).err
    assert "read it for --files-from" in batch("folded", "--files-from", "gone", status=1).err
    Path("out").write_text("a file is in the way")
    assert "cannot make this directory" in batch("folded", simple, status=1).err


def test_the_summary_names_only_the_first_failures():
    done = batch("folded", *(f"gone{number}" for number in range(12)), status=1)
    assert done.outcomes == ["failed"] * 12
    assert done.err.count("  failed: ") == 10 and "and 2 more" in done.err


def test_update_sees_a_change_anywhere_in_a_recordings_directory(plain):
    calling(plain, "run/data", "alpha")
    Path("run/kcore_dir").mkdir()
    for expected in ("converted", "up-to-date"):
        let_files_settle()
        assert batch("folded", "--update", "run").outcomes == [expected]
    Path("run/kcore_dir/kallsyms").write_text("")
    assert batch("folded", "--update", "run").outcomes == ["converted"]


def test_the_help_lists_every_command_that_can_be_run():
    listed = re.search(r"--to COMMANDS(.*?);", run("batch", "--help").out, re.S)[1]
    assert set(commands()) - set(re.findall(r"\w+", listed)) == {"trace", "batch"}
