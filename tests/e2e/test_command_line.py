"""Arguments, exit statuses, and files that cannot be read or written."""
import os
import pty
import re
import resource
import shutil
import signal
import stat
import subprocess

import pytest

from support.help import commands
from support.product import PERFCONV, hears_interrupts, run

FOLDED = "app;main;alpha 3000\napp;main;beta 1000\n"
COMMANDS = ["folded", "flamegraph", "pprof", "callgrind", "pgo", "stats", "annotate", "info",
            "branches", "chains", "trace", "heatmap", "report", "firefox", "perfetto", "batch"]
MANY_LINES = "".join(f"main;function{index} 1\n" for index in range(50000)).encode()


def test_where_the_input_comes_from(simple):
    assert run("folded", "-i", simple).out == run("-q", "folded", "--", simple).out == FOLDED
    assert run("folded", simple, "--weight=samples", "-j2").out.endswith("beta 1\n")
    shutil.copy(simple, "perf.data")
    assert run("folded").out == FOLDED
    assert run("folded", input=b"piped 1\n").out == "piped 1\n"
    assert "standard input: the input is empty" in run("folded", input=b"", status=1).err


@pytest.mark.parametrize("arguments, hint", [
    ("", "name a command"), ("fold", "no command"), ("folded --no-inl", "--no-inline?"),
    ("folded --pid 123", "--pids"), ("folded --tid=1", "--tids"), ("folded --top 3", "`stats`"),
    ("folded -o", "needs a value"), ("folded -j 0", "above 0"), ("folded --weight=", "period"),
    ("stats --by function,,line", "object, file"), ("stats --format xml", "table, csv"),
    ("folded --time 3,1", "before"), ("folded --time 3", "START,END"),
    ("folded --pids a", "numbers"),
    ("folded --fail-if slow", "unnamed>N%"), ("folded --event a --event b", "one event"),
    ("flamegraph --colors pink", "java"), ("flamegraph --width nan", "a number"),
    ("flamegraph --random", "--colors"), ("flamegraph --nameattr f", "palette.map"),
    ("flamegraph --bgcolors #12345", "#rrggbb"), ("folded --zzz", "--help` lists them"),
    ("folded --quiet=1", "takes no value"), ("home", "must come before home"),
    ("branches --by line", "function or address"), ("folded --cpus 7-4", "ranges such as"),
    ("folded --comms a,,b", "comma-separated"), ("folded --time x,1", "START,END"),
    ("flamegraph --encoding latin1", "iconv"),
    ("flamegraph --flamechart --reverse", "choose one")])
def test_wrong_usage(arguments, hint):
    done = run(*arguments.split(), status=2)
    assert hint in done.err and done.err.count("\n") == 1 and not done.out


def test_help_and_version():
    assert re.fullmatch(r"perfconv \d+\.\d+\.\d+\n", run("--version").out)
    assert commands() == COMMANDS and not re.search(".{81}", run("--help").out)
    for command in COMMANDS:
        text = run(command, "--help").out
        listed = text[text.index("Input and output:"):]
        assert "Examples:" in text and not re.search(r"[{}]|.{81}", listed)


@pytest.mark.parametrize("content, cause", [
    (None, "No such file"), (b"", "empty"), (b"\x7fELF" + bytes(100), "not a perf.data"),
    (b"Dear reader,\nhello.\n", "not folded"), (b"PERFILE2", "truncated"),
    (b"\x1f\x8b\x08garbage", "copy it again")])
def test_an_input_that_is_no_good(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    done = run("folded", "input", "-o", "out", status=1)
    assert done.err.startswith("perfconv: input: ") and cause in done.err
    assert done.err.count("\n") == 1 and not os.path.exists("out")


def test_a_pipe_that_must_be_copied_needs_a_temporary_directory(simple, monkeypatch):
    monkeypatch.setenv("TMPDIR", "gone")
    message = run("folded", input=simple.read_bytes(), status=1).err
    assert message.startswith("perfconv: gone: ") and "set TMPDIR" in message


@pytest.mark.parametrize("option, action", [
    ("-o", "write it"), ("--categories", "read it for --categories"),
    ("--kallsyms", "read it for --kallsyms"), ("--search", "use it for --search")])
def test_a_path_that_leads_nowhere_is_named_with_its_option(simple, option, action):
    assert f"no/such: cannot {action}" in run("stats", simple, option, "no/such", status=1).err


def test_a_directory_that_is_no_recording():
    assert "home: this directory has neither" in run("folded", "home", status=1).err


def test_a_recording_that_belongs_to_root(simple, tmp_path):
    if os.geteuid():
        message = run("folded", "/etc/shadow", status=1).err
    else:
        simple.chmod(0o600)
        tmp_path.chmod(0o755)
        shutil.copy(PERFCONV, "perfconv")
        message = run("folded", simple.name, program="./perfconv", status=1, user=65534,
                      env={"ASAN_OPTIONS": "detect_leaks=0"}).err
    assert "belongs to root" in message and "sudo chown" in message


def test_a_full_disk_is_an_error_and_leaves_what_was_there(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))
    (tmp_path / "out").write_text("before")
    for command in ("folded", "pprof"):
        for name in ("out", "new"):
            done = run(command, "-o", name, input=MANY_LINES, status=1, preexec_fn=limit)
            assert f"{name}: cannot write it" in done.err
    with open("out", "a") as appended:
        run("folded", input=MANY_LINES, status=1, preexec_fn=limit, stdout=appended)
    assert sorted(os.listdir()) == ["home", "out"] and (tmp_path / "out").read_text() == "before"
    assert "No space left" in run("stats", "-o", "/dev/full", input=MANY_LINES, status=1).err


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    assert run("folded", input=MANY_LINES, stdout=writing).err == ""
    os.close(writing)


def test_being_killed_leaves_no_file():
    with subprocess.Popen([PERFCONV, "folded", "-o", "out"], stdin=subprocess.PIPE) as process:
        process.stdin.write(MANY_LINES)
        process.stdin.flush()
        process.kill()
    assert os.listdir() == ["home"]


def test_links_and_fifos_are_written_through(simple, tmp_path):
    (tmp_path / "target").write_text("before")
    os.chmod("target", 0o640)
    for link, target in (("link", "target"), ("dangling", "made")):
        os.symlink(target, link)
        run("folded", simple, "-o", link)
        assert os.path.islink(link) and (tmp_path / target).read_text() == FOLDED
    assert stat.S_IMODE(os.stat("target").st_mode) == 0o640
    assert run("folded", simple, "-o", "/dev/stdout").out == FOLDED

    os.mkfifo("fifo")
    with subprocess.Popen(["cat", "fifo"], stdout=subprocess.PIPE, text=True) as reader:
        run("folded", simple, "-o", "fifo")
        assert reader.stdout.read() == FOLDED


def test_an_input_is_never_overwritten(simple):
    before = simple.read_bytes()
    os.link(simple, "alias")
    run("folded", simple, "-o", "alias", status=2)
    with simple.open("rb") as source, simple.open("ab") as sink:
        run("folded", "-o", simple, stdin=source, status=2)
        run("folded", simple, stdout=sink, status=2)
    assert simple.read_bytes() == before


@pytest.mark.parametrize("command, name",
                         [("flamegraph", "flamegraph.svg"), ("pprof", "profile.pb.gz")])
def test_pictures_and_profiles_do_not_go_to_a_terminal(simple, tmp_path, command, name):
    ours, theirs = pty.openpty()
    assert name in run(command, simple, stdout=theirs).err
    assert (tmp_path / name).read_bytes() == run(command, simple).stdout
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("writer_ends", [True, False])
@pytest.mark.slow
def test_an_interrupt_leaves_no_file(writer_ends):
    with subprocess.Popen([PERFCONV, "folded", "-o", "out"], stdin=subprocess.PIPE,
                          preexec_fn=hears_interrupts) as process:
        process.stdin.write(MANY_LINES)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        if writer_ends:
            process.stdin.close()
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir() == ["home"]


def test_a_file_that_the_shell_opened_for_appending_keeps_what_it_had(simple, tmp_path):
    (tmp_path / "log").write_text("before\n")
    with open("log", "a") as log:
        run("folded", simple, "-o", "/dev/stdout", stdout=log)
    assert (tmp_path / "log").read_text() == "before\n" + FOLDED
