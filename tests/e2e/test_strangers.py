"""A stranger's recording writes nothing but the output, runs nothing, and stays text."""
import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import hpctoolkit, writer
from support.product import PERFCONV, hears_interrupts, run
from support.pt_packets import Packets
from support.pt_writer import TraceRecording
from support.writer import TEXT, Event, Recording

# A title, a colour in seven bits and in eight, a return, and each kind of change of direction.
TRICKS = "\x1b]0;x\a\x1b[31m\x9b31m\r\b\x7f\u202e\u2066\u200f\u061c"
NOT_PLAIN = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
COMMANDS = ["folded --tid --srcline", "flamegraph", "stats --by input,comm,object,file,function",
            "stats --function . --format csv", "stats --across threads --format json", "info",
            "info --format json", "info --format csv", "branches", "chains --by function",
            "chains --unmatched", "chains --by function --format svg", "heatmap",
            "callgrind", "pgo --for go", "pgo --for llvm", "pgo --for bolt",
            "heatmap --by function --format table", "report --source", "trace",
            "trace --instructions", "batch --to folded,stats -d out"]
PID = 4190001


def trick(word):
    return word + TRICKS


@pytest.fixture
def program(tmp_path):
    """With tricks in its path, its symbols and the name of its source."""
    source = tmp_path / (trick("source") + ".c")
    source.write_text(f"/* {TRICKS} */ void leaf(void) {{ __asm__(\"syscall\"); }}\n"
                      "void _start(void) { leaf(); }\n")
    subprocess.run(["x86_64-linux-gnu-gcc", "-g", "-nostdlib", "-static", source, "-o", "plain"],
                   check=True)
    subprocess.run(["objcopy", "--redefine-sym", f"leaf={trick('leaf')}", "plain", trick("app")],
                   check=True)
    return tmp_path / "plain", tmp_path / trick("app")


def with_tricks(recording, program):
    recording.host, recording.release = trick("host"), trick("release")
    recording.more_features = {5: recording.string(trick("version")),
                               8: recording.string(trick("cpu")),
                               11: recording.pack("I", 1) + recording.string(trick("command"))}
    for event in recording.events:
        event.name = trick("event")
    return recording.start(PID, trick("comm"), program[0], as_path=program[1])


def samples(program):
    recording = Recording([Event(fields=writer.USUAL_FIELDS + " branches", branch_type=1 << 3)])
    app = with_tricks(recording, program)
    recording.kernel_code(TEXT, 16, trick("bpf"))
    recording.mmap(PID, 0x1000, 0x1000, trick("/missing"))
    recording.mmap(PID, 0x2000, 0x1000, "//anon")
    Path(f"perf-{PID}.map").write_text(f"2000 10 {trick('jit').replace(chr(13), '')}\n")
    recording.sample(PID, [0x2001, 0x1001, *app.stack("_start", "leaf")], [TEXT + 1],
                     branches=[(app.start("leaf"), 0x1001), (0x2001, app.start("leaf"))])
    return recording.as_file()


def trace(program):
    recording = TraceRecording()
    app = with_tricks(recording, program)
    recording.mmap(PID, 0x1000, 0x1000, trick("/missing"))
    recording.trace(Packets().sync(app.start("_start")).pgd().pge(0x1000).tnt("T"), PID)
    return recording.as_file()


def experiment(_):
    allowed = "\x9b31m\r\x7f\u202e"  # by XML
    return hpctoolkit.experiment(["event" + allowed], hpctoolkit.main(
        n="f" + allowed, lm="module" + allowed, f="file" + allowed, v=[1, allowed]))


INPUTS = {"samples": samples, "trace": trace, "hpctoolkit": experiment,
          "folded": lambda _: trick("a;b").replace("\r", "").encode() + b" 1\nbad\x1b\n",
          "pprof": lambda program: run("pprof", input=samples(program)).stdout}


@pytest.mark.parametrize("kind", INPUTS)
def test_nothing_but_plain_text_is_shown(kind, program):
    name = trick("input")
    Path(name).write_bytes(INPUTS[kind](program))
    shown = ""
    for command in COMMANDS:
        done = run(*command.split(), "-v", name, status=(0, 1, 3))
        assert not NOT_PLAIN.search(done.out + done.err), command
        shown += done.out
    assert r"\xc2\x9b31m" in shown and r"\xe2\x80\xae" in shown
    assert not NOT_PLAIN.search(run("folded", name, "--event", "none", status=(1, 2)).err)


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield theirs
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_a_profile_never_goes_to_a_terminal(simple, terminal, name):
    assert ("binary profile to a terminal"
            in run("pprof", simple, "-o", name, stdout=terminal, status=2).err)


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_names_in_a_recording_lead_to_no_file_and_no_program(tmp_path):
    os.makedirs("work/here")
    tricks = ["../../escaped", f"{tmp_path}/escaped", "$(touch escaped)", "`touch escaped`",
              "|touch escaped", "';touch escaped;'"]
    recording = Recording([Event(tricks[0])], host=tricks[1], release=tricks[2])
    for number, name in enumerate(tricks, 1):
        recording.comm(number, name)
        recording.mmap(number, 0x1000, 0x1000, name, build_id=b"../../../../escaped")
        recording.sample(number, [0x1001])
    names = [recording.write(Path("work", name)).resolve() for name in (*tricks[2:], "...", "-o")]
    before = files_in(tmp_path)
    run("batch", "--to", "folded,flamegraph,pprof,stats,info", "-d", "out", *names, cwd="work/here")
    assert len(list(Path("work/here/out").glob("*.folded"))) == len(names)
    shutil.rmtree("work/here/out")
    assert files_in(tmp_path) == before


def test_a_build_id_leads_nowhere_but_into_debuginfods_cache(tmp_path, monkeypatch):
    build_id = b"../../../../escaped!"
    served = tmp_path / "server/buildid" / build_id.hex()
    served.mkdir(parents=True)
    (served / "executable").write_text("not even ELF")
    monkeypatch.setenv("DEBUGINFOD_URLS", (tmp_path / "server").as_uri())
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    recording = Recording()
    recording.mmap(PID, 0x1000, 0x1000, "/../../escaped", build_id=build_id)
    recording.sample(PID, [0x1001])
    before = files_in(".")
    run("folded", input=recording.as_file())
    assert files_in(".") == before
    run("folded", "--debuginfod", input=recording.as_file())
    made = files_in(".").keys() - before.keys()
    assert Path("cache", build_id.hex(), "executable") in made
    assert {path.parts[0] for path in made} == {"cache"}


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("command, name", [
    ("flamegraph", "flamegraph.svg"), ("report", "report.html"),
    ("flamegraph --cp -o out.svg", "palette.map")])
def test_a_link_that_came_with_a_recording_is_not_written_through(simple, terminal, command, name,
                                                                  exists):
    if exists:
        Path("home/.profile").touch()
    before = files_in("home")
    os.symlink("home/.profile", name)
    message = run(*command.split(), simple, stdout=terminal, status=1).err
    assert f"{name}: this path is a symbolic link" in message and files_in("home") == before


def test_nor_is_one_in_a_batchs_directory(simple):
    batch = ("batch", "--to", "folded", "-d", "out", simple)
    run(*batch)
    (made,) = Path("out").glob("*.folded")
    for plant in (lambda: made.symlink_to("../home/.profile"), lambda: os.mkfifo(made)):
        made.unlink()
        plant()
        assert "only if you name it" in run(*batch, status=1).err
    made.unlink()
    shutil.rmtree("out/.perfconv")
    os.symlink("../home", "out/.perfconv")
    assert "out/.perfconv: this path is a symbolic link" in run(*batch, status=1).err
    assert not files_in("home")
    os.symlink("home/.profile", "palette.map")
    message = run("batch", "--to", "flamegraph", "--cp", "-d", "other", simple, status=1).err
    assert "palette.map: this path is a symbolic link" in message


def interrupt_while_writing_to_a_log(built, number, meanwhile=""):
    program = built("paths.S", "-nostdlib -static", "x86_64-linux-gnu-gcc")
    recording = TraceRecording()
    loop = recording.start(PID, "app", program).start("inner")
    recording.trace(bytes(Packets().sync(loop)).ljust(2**24, b"\xfe"), PID)  # all are taken
    recording.write(Path("perf.data"))
    Path("log").write_text("before\n")
    with open("log", "a") as log, subprocess.Popen(
            [PERFCONV, "trace", "--instructions", "perf.data"], stdout=log,
            preexec_fn=hears_interrupts) as process:
        while os.path.getsize("log") < 1000 and process.poll() is None:
            os.sched_yield()
        os.write(log.fileno(), meanwhile.encode())
        process.send_signal(number)
        assert process.wait(60) == -number
    return Path("log").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_takes_back_what_went_to_a_redirected_file(built, number):
    assert interrupt_while_writing_to_a_log(built, number) == "before\n"


def test_an_interrupt_leaves_what_another_program_added(built):
    theirs = "another job's results\n" * 20000  # more than a write that may be under way
    assert theirs in interrupt_while_writing_to_a_log(built, signal.SIGTERM, theirs)
