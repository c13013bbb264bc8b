"""Presses Tab in a real bash."""
import os
import pty
import re
import select
import subprocess

import pytest

from support.help import commands, options_of
from support.product import BUILD, run

STARTUP = f"""
PS1=
source '{BUILD}/perfconv.bash'
bind 'set enable-bracketed-paste off'
bind '"\\C-e": insert-completions'
perfconv() {{ printf '<%s>' "$@"; echo ' ''ran'; }}
"""


@pytest.fixture
def typed(tmp_path):
    """Types a line after `perfconv `, and gives the arguments that it came to."""
    (tmp_path / "home/startup").write_text(STARTUP)
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(["bash", "--rcfile", "home/startup", "-i"], stdin=theirs,
                             stdout=theirs, stderr=theirs, start_new_session=True,
                             env={**os.environ, "TERM": "dumb", "INPUTRC": os.devnull})

    def type_line(keys):
        os.write(ours, f"perfconv {keys}\n".encode())
        screen = b""
        while b"> ran" not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 65536)
        assert b"_perfconv" not in screen and b"compopt" not in screen  # no complaint
        return re.findall("<(.*?)>", re.search(r"\n(<.*>) ran", screen.decode())[1])
    yield type_line
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


def offered(typed, line):
    """All that could come next, which Ctrl-E inserts."""
    return set(typed(line + "\x05")[len(line.split()) - (not line.endswith(" ")):])


def test_tab(typed, tmp_path):
    (tmp_path / "my run.data").touch()
    (tmp_path / "symbols").mkdir()
    (tmp_path / "symptoms").touch()
    for keys, line in [
            ("fla\t", "flamegraph"), ("-q --vers\t", "-q|--version"),
            ("stats --col\t", "stats|--collapse-recursion"),
            ("folded --titl\t", "folded|--titl"),
            ("folded --weight s\t", "folded|--weight|samples"),
            ("folded --weight=s\t", "folded|--weight=samples"),
            ("stats --by comm,ob\t", "stats|--by|comm,object"),
            ("batch --to folded,pp\t --titl\t", "batch|--to|folded,pprof|--title"),
            ("folded my\t", "folded|my run.data"),
            ("folded --pid my\t", "folded|--pid|my run.data"),
            ("folded -o my\t", "folded|-o|my run.data"),
            ("folded --base=my\t", "folded|--base=my run.data"),
            ("folded --search sym\t", "folded|--search|symbols/"),
            ("flamegraph --title my\t", "flamegraph|--title|my"),
            ("folded stats --tid\t --so\t", "folded|stats|--tid|--so")]:
        assert typed(keys) == line.split("|"), keys


def test_it_offers_what_the_help_lists(typed):
    assert offered(typed, "-q ") == set(commands())
    for command in set(commands()) - {"batch"}:
        assert offered(typed, f"{command} --") == options_of(command)
    assert offered(typed, "batch --") >= options_of("batch") | options_of("stats") - {"--output"}
    assert offered(typed, "branches --by ") == {"function", "address"}
    assert offered(typed, "folded --root ") == {"thread", "pool", "process", "cpu", "ancestry",
                                                "input", "none", "cgroup"}


def test_every_value_that_it_offers_is_taken(typed):
    script = (BUILD / "perfconv.bash").read_text()
    options = set(re.findall(r"^ +(--[\w-]+)=\S*,$", script, re.M))
    assert {"--by", "--colors", "--to"} <= options
    for command in commands():
        for option in options & options_of(command):
            for value in offered(typed, f"{command} {option} "):
                done = run(command, option, value, "missing", status=(1, 2))
                assert not re.search("cannot be|takes|has no", done.err), done.err
