"""The progress bar, on a terminal. An input that stalls in a pipe makes the work long."""
import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from support.product import PERFCONV, hears_interrupts
from support.writer import Recording

COLUMNS = 60


def screen(shown):
    """The lines that a terminal is left with."""
    lines = []
    for sent in shown.decode().split("\n"):
        line = ""
        for stroke in sent.split("\r"):
            text, erases, rest = stroke.partition("\033[K")
            line = text + rest if erases else text + line[len(text):]
        lines.append(line)
    return lines


class Terminal:
    def __init__(self, *arguments, kind="xterm"):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))
        self.began, self.shown = time.monotonic(), b""
        self.process = subprocess.Popen(
            [PERFCONV, *arguments], stdin=subprocess.PIPE, stdout=slave, stderr=slave, bufsize=0,
            env={**os.environ, "TERM": kind}, preexec_fn=hears_interrupts)
        os.close(slave)

    def wait_for(self, text):
        while text not in self.shown:
            assert select.select([self.master], [], [], 20)[0], self.shown
            self.shown += os.read(self.master, 4096)

    def finish(self, status=0):
        self.process.stdin.close()
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := os.read(self.master, 4096):
                self.shown += more
        os.close(self.master)
        assert self.process.wait() == status
        return screen(self.shown)


@pytest.fixture
def stream(plain):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("main", "alpha"))
    recording.records += recording.records[-1:] * 39999
    return recording.as_pipe()


def test_long_work_has_a_bar_that_is_gone_before_the_output(stream):
    terminal = Terminal("folded")
    terminal.process.stdin.write(stream)
    terminal.wait_for(b" MB  reading standard input")
    assert time.monotonic() - terminal.began >= 0.5 and b"%" not in terminal.shown
    assert terminal.finish() == ["app;main;alpha 40000000", ""]


def test_short_quiet_and_dumb_have_none(stream, simple):
    terminals = [Terminal("folded", "-q"), Terminal("folded", kind="dumb")]
    for terminal in terminals:
        terminal.process.stdin.write(stream)
    unfed = Terminal("folded")  # as while ssh asks for a password
    time.sleep(0.8)
    assert unfed.finish(1)[0].startswith("perfconv: ") and b"\033" not in unfed.shown
    for terminal in terminals:
        terminal.finish()
        assert terminal.shown == b"app;main;alpha 40000000\r\n"


def test_a_batchs_bar_fits_and_gives_way_to_its_lines():
    slow = "slow" * 20
    os.mkfifo(slow)
    Path("a").write_text("main 1\n")
    terminal = Terminal("batch", "--to", "folded", "-d", "out", "a", slow)
    terminal.wait_for(b"slow\033[K")
    bar = screen(terminal.shown)[-1]
    assert bar.startswith("[##########----------]  50%  2/2 reading ") and len(bar) == COLUMNS - 1
    Path(slow).write_text("")
    lines = terminal.finish(1)
    assert [line.split()[0] for line in lines[:-1]] == [
        "converted", "perfconv:", "failed", "perfconv:", "failed:"]
    assert not lines[-1] and "#" not in "".join(lines)


def test_an_interrupt_takes_it_away(simple):
    os.mkfifo("slow")
    terminal = Terminal("pprof", simple, "slow", "-o", "out")
    terminal.wait_for(b"reading slow")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish(-signal.SIGINT) == [""] and not os.path.exists("out")
