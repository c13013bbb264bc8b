"""The recipes of docs/languages.md, which are read from that page."""
import os
import re
import shlex
import shutil
import subprocess

import pytest

from support.manual import TOP
from support.product import TESTS, counts, info, run, share
from support.programs import need
from support.writer import USUAL_FIELDS, Event, Recording

PID = 4190001
CODE, STACK = 0x50000, 0x7000
MODULE, RATIO = "py::<module>:/srv/app.py", "py::Matcher.ratio:/usr/lib/python3.13/difflib.py"


def recipe(heading):
    """The words that follow `perf record`, and the options that follow `perfconv flamegraph`."""
    found = re.search(rf"### {heading}\n\n```text\nperf record (.*)\nperfconv flamegraph (.*) -o ",
                      (TOP / "docs/languages.md").read_text())
    return shlex.split(found[1]), shlex.split(found[2])


def python_recording(interpreter, event):
    recording = Recording([event])
    image = recording.start(PID, "python", interpreter)
    recording.mmap(PID, CODE, 0x10000, "//anon")
    return recording, image


def write_with_map(recording, folder):
    """The map comes last, since one that is older than its process is not used."""
    path = recording.write(folder / "perf.data")
    (folder / f"perf-{PID}.map").write_text(f"{CODE:x} b {MODULE}\n{CODE + 16:x} b {RATIO}\n")
    return path


@pytest.mark.parametrize("name", ["python3.13", "libpython3.13.so.1.0"])
def test_python(plain, nest, tmp_path, name):
    recording, python = python_recording(shutil.copy(plain, tmp_path / name), Event())
    library = recording.load(PID, nest, base=0x10000000)
    main, evaluate = python.inside("main"), python.inside("alpha")
    recording.kernel()
    for leaf, kernel in (([], []), (library.stack("outer"), []), ([], [0xffffffff81000010])):
        recording.sample(PID, [*leaf, evaluate, CODE + 22, evaluate, CODE + 6, main], kernel)
    path = write_with_map(recording, tmp_path)
    assert counts(path, *recipe("Python")[1]) == {"python;py::<module>;py::Matcher.ratio": 3}

    for options in ([], ["--names", "simple"]):
        hidden = counts(path, "--no-infer", "--hide", "python3.13", *options)
        assert share(hidden, "Matcher.ratio") == 1 and share(hidden, "alpha") == 0
        for directory in ("lib/python3.13", "python3.13|difflib"):
            assert share(counts(path, "--hide", directory, *options), "Matcher.ratio") == 0


@pytest.mark.parametrize("has_frame_pointer", [False, True])
def test_pythons_trampolines_are_unwound(plain, tmp_path, has_frame_pointer):
    """Either kind has one word between the return addresses. Only the newer one saves rbp there."""
    event = Event(fields=USUAL_FIELDS + " regs stack", regs_mask=0x1c0)  # bp, sp, ip
    recording, python = python_recording(shutil.copy(plain, tmp_path / "python3"), event)
    # At a function's first instruction, its return address is on top of the stack.
    caller = python.start("beta") + 1
    words = [CODE + 22, STACK + 32, caller, CODE + 6, 0, caller, 0]
    ip = python.start("alpha")
    recording.sample(PID, ip=ip, regs=[STACK + 8 if has_frame_pointer else 1, STACK, ip],
                     stack=recording.words(words))
    assert counts(write_with_map(recording, tmp_path)) == {
        f"python;beta;{MODULE};beta;{RATIO};alpha": 1}


def follow(heading, record):
    recording, options = recipe(heading)
    program = next(i for i, word in enumerate(recording) if word in ("node", "java"))
    need(recording[program])
    path = record(" ".join(["-F 499", *recording[:program]]), *recording[program:])
    stacks = counts(path, *options)
    assert "<svg" in run("flamegraph", path, *options).out
    for process in info(path)["processes"]:
        if os.path.exists(f"/tmp/perf-{process['pid']}.map"):
            os.remove(f"/tmp/perf-{process['pid']}.map")
    return stacks, {frame for stack in stacks for frame in stack.split(";")[1:]}


@pytest.mark.slow
def test_node(record):
    shutil.copy(TESTS / "programs/spin.js", "app.js")
    stacks, frames = follow("node", record)
    assert all(frame.startswith("JS:") and not re.search("^JS:[*~^]|/", frame) for frame in frames)
    assert share(stacks, "JS:(anonymous) app.js:1:1;JS:hotOuter") > 0.4


@pytest.mark.slow
def test_the_jvm(record):
    with open("App.java", "w") as source:
        source.write((TESTS / "programs/Spin.java").read_text().replace("Spin", "App")
                     .replace("7000", "4000"))
    subprocess.run([need("javac"), "App.java"], check=True)
    stacks, frames = follow("Java", record)
    assert all(re.fullmatch(r"Interpreter|[\w$]+(\.[\w$<>]+)+", frame) for frame in frames)
    assert share(stacks, ";App.") > 0.4
