"""What a newcomer tries, and what perfconv answers."""
import pytest

from support.product import run, stats
from support.writer import Event, Recording


@pytest.mark.parametrize("arguments, hint", [
    ("flamgraph", "did you mean flamegraph?"), ("flame", "did you mean flamegraph?"),
    ("stast", "did you mean stats?"), ("reports", "did you mean report?"),
    ("record", "`perfconv --help` lists"), ("stats --inputs a", "did you mean --input?"),
    ("flamegraph --colours hot", "did you mean --colors?"),
    ("stats --titel a", "`perfconv stats --help` lists"), ("-x", "`perfconv COMMAND --help`"),
    ("stats --sort comm", "use --by")])
def test_a_slip_is_answered_with_what_was_meant(arguments, hint):
    assert hint in run(*arguments.split(), status=2).err


def test_nothing_has_been_recorded_yet():
    assert "record one with `perf record" in run("stats", status=1).err
    assert "No such file" in run("stats", "perf.data", status=1).err


def test_the_event_is_chosen_as_in_perf(simple):
    assert run("folded", "-e", "cpu-clock", simple).out == run("folded", simple).out
    assert "no event 'cycles'" in run("folded", "-ecycles", simple, status=1).err


def test_rows_are_ranked_by_either_cost():
    def ranking(*options):
        rows = stats(*options, input=b"main;parse;lex 3\nmain;parse 2\nmain;emit 4\n")["rows"]
        return [row["function"] for row in rows]
    assert ranking() == ranking("--sort", "self") == ["emit", "lex", "parse", "main"]
    assert ranking("--sort", "total", "--top", "2") == ["main", "parse"]


def test_a_recording_without_stacks(plain, simple, tmp_path):
    recording = Recording([Event(fields="identifier ip tid time period")])
    recording.sample(100, recording.start(100, "app", plain).stack("alpha"))
    flat = recording.write(tmp_path / "flat.data")
    for command in (["flamegraph"], ["stats", "--function", "alpha"]):
        assert "record with -g" in run(*command, flat).err
        assert run(*command, simple).err == run(*command, "-q", flat).err == ""
    assert run("stats", flat).err == ""


@pytest.mark.parametrize("command", ["stats --by line", "folded --srcline", "report --source"])
def test_a_program_without_lines(plain, simple, nest, tmp_path, command):
    assert f"{plain} has no source lines; compile it with -g" in run(*command.split(), simple).err
    recording = Recording()
    recording.sample(100, recording.start(100, "nest", nest).stack("main"))
    assert "source lines" not in run(*command.split(), recording.write(tmp_path / "nest.data")).err


def test_one_remedy_is_given_once(plain, tmp_path):
    recording = Recording()
    for pid in (1, 2):
        app = recording.start(pid, "app", plain, as_path=f"/gone/{pid}")
        recording.sample(pid, app.stack("main"))
    lines = run("folded", recording.write(tmp_path / "gone.data")).err.splitlines()
    assert ("/gone/1: not found; give the" in lines[1]
            and lines[2].endswith("/gone/2: the same cause"))


@pytest.mark.parametrize("command, apt, misleading", [
    ("flamegraph", "svg", "png"), ("report", "html", "svg"), ("stats", "json", "svg"),
    ("folded", "txt", "csv"), ("pprof", "pb.gz", "json"), ("chains", "svg", "html")])
def test_an_extension_that_promises_another_format(simple, command, apt, misleading):
    assert "will not be" not in run(command, simple, "-o", f"out.{apt}").err
    assert (f"will not be in {misleading} format"
            in run(command, simple, "-o", f"out.{misleading}").err)
