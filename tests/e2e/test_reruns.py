"""A rerun loses no names, and a merge says when it counts one recording twice."""
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.product import folded, run
from support.writer import Recording

FORMATS = "folded,flamegraph,pprof,stats,report"


def record(name="a.data", leaves=("leaf", "middle"), program="app", start=10**9, **how):
    """Of inlined frames too, and with one library that is never found."""
    recording = Recording(now=start)
    app = recording.start(100, "app", Path(program).resolve(), with_id=True)
    for at in range(app.start(leaves[0]), app.end(leaves[0]), 3):
        recording.sample(100, [at, *app.stack("main", *leaves[1:])])
    if how.pop("with_library", True):
        recording.mmap(100, 0x5000, 0x1000, "/gone/libgone.so")
        recording.sample(100, [0x5010, *app.stack("main")])
    return recording.write(Path(name), **how)


@pytest.fixture(autouse=True)
def app(apart, nest):
    shutil.copy(nest, "app")


def batch(*options, formats=FORMATS, **more):
    return run("batch", "-q", "--to", formats, "-d", "out", "a.data", *options, **more)


def outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}


def forget_ids(path):
    """Leaves a profile as release 0.1.0 wrote it, but for one meaningless comment."""
    plain = gzip.decompress(Path(path).read_bytes())
    assert b"recording-id:" in plain
    Path(path).write_bytes(gzip.compress(plain.replace(b"recording-id:", b"meaningless::")))


@pytest.mark.parametrize("change", ["rm app", "cp other app", "strip app", "strip -g app"])
def test_outputs_outlive_their_binary(plain, nest, change):
    shutil.copy(plain, "other")
    record(with_library=change != "strip -g app")
    batch()
    before = outputs()
    subprocess.run(change.split(), check=True)
    os.utime("a.data")
    for options in [], ["--update", "--fail-if", "lost>1%"]:
        done = batch(*options)
        assert outputs() == before and done.out.startswith("up-to-date\t")
        assert done.err.count("was not replaced") == len(before) == 5

    os.mkdir("kept")
    shutil.copy(nest, "kept/app")
    done = batch("--search", "kept")
    assert done.err == "" and done.out.startswith("converted\t")


@pytest.mark.parametrize("command", FORMATS.split(",") + ["chains", "heatmap"])
def test_each_format_is_kept_by_itself_until_it_is_deleted(command):
    record()
    batch(formats=command)
    before = outputs()
    os.remove("app")
    assert "was not replaced" in batch(formats=command).err and outputs() == before
    os.remove(Path("out", *before))
    assert batch(formats=command).err == "" and outputs() != before


def test_a_new_recording_at_the_same_path_is_converted():
    record()
    batch()
    before = outputs()
    record(leaves=("outer",), start=2 * 10**9)
    os.remove("app")
    assert batch().err == ""
    assert all(outputs()[name] != before[name] for name in before)


def test_more_names_replace_fewer(nest):
    record()
    os.remove("app")
    batch()
    before = outputs()
    shutil.copy(nest, "app")
    assert batch().err == ""
    assert all(outputs()[name] != before[name] for name in before)


def test_outputs_without_notes_become_backups_unless_they_are_the_same(nest):
    record()
    batch()
    named = outputs()
    shutil.rmtree("out/.perfconv")
    assert batch().err == "" and outputs() == named

    shutil.rmtree("out/.perfconv")
    os.remove("app")
    done = batch()
    assert done.out.startswith("converted\t") and done.err.count("was renamed to") == 5
    unnamed = {name: outputs()[name] for name in named}
    backups = {f"{name}.~1~": named[name] for name in named}
    assert outputs() == unnamed | backups
    assert next(Path("out").glob("*.folded")).read_text() == run("folded", "a.data").out

    shutil.rmtree("out/.perfconv")
    shutil.copy(nest, "app")
    batch()
    assert outputs() == named | backups | {f"{name}.~2~": unnamed[name] for name in named}


@pytest.mark.parametrize("options", ["--no-inline", "--focus libgone", "--time 95%,",
                                     "--granularity object"])
def test_options_may_ask_for_less(options):
    record()
    for given in [], options.split(), []:
        assert batch(*given, formats="folded,pprof").err == ""
        assert next(Path("out").glob("*.folded")).read_text() == run("folded", "a.data", *given).out


def test_other_options_fail_where_they_would_lose_names():
    record()
    batch()
    before = outputs()
    os.remove("app")
    assert batch("--time", "50%,", status=1).out.startswith("failed\t") and outputs() == before
    assert batch("--fail-if", "unnamed>50%", status=4).out.startswith("fail-if\t")


def test_a_recording_that_was_cut_short_since():
    path = record(pipe=True)
    batch()
    before = outputs()
    data = path.read_bytes()
    path.write_bytes(data[:data.index(b"/app\0") + 300])
    assert batch(status=3).err.count("was not replaced") == 5 and outputs() == before


def test_every_form_of_one_recording_is_noticed():
    record()
    record("b.data", start=2 * 10**9)  # like it in all but its times
    shutil.copy("a.data", "copy.data")
    Path("packed").write_bytes(gzip.compress(Path("a.data").read_bytes()))
    run("pprof", "a.data", "-o", "a.pb.gz")
    run("pprof", "b.data", "copy.data", "--no-inline", "-o", "both.pb.gz")
    for other in "a.data", "copy.data", "packed", "a.pb.gz", "both.pb.gz", "-":
        for first in "a.data", "a.pb.gz":
            said = run("folded", "-q", first, other, input=Path("a.data").read_bytes()).err
            assert said.count("counted twice") == 1 and first in said
    assert "twice" in run("stats", "-q", "b.data", "--base", "a.data", "--base", "packed").err
    for inputs in "a.data b.data", "a.pb.gz b.data", "a.data --base a.data", "both.pb.gz":
        assert run("folded", "-q", *inputs.split()).err == ""


def test_a_long_pipe_has_the_id_of_its_file():
    recording = Recording()
    app = recording.start(100, "app", Path("app").resolve())
    for leaf in ["leaf"] * 3000 + ["outer"] * 3000:
        recording.sample(100, app.stack(leaf))
    data = recording.write(Path("a.data"), pipe=True).read_bytes()
    assert "twice" in run("folded", "a.data", "-", input=data).err
    other = data[:-10**5] + data[-10**5:].replace(*(recording.words(app.stack(leaf))
                                                    for leaf in ("outer", "leaf")))
    assert other != data and "twice" not in run("folded", "a.data", "-", input=other).err


def test_profiles_without_ids_are_matched_by_what_they_say():
    record()
    record("b.data", leaves=("outer",))
    shutil.copy("a.data", "copy.data")
    os.utime("copy.data", (10**9, 10**9))
    for name, arguments in {"a": "a.data", "b": "b.data", "copy": "copy.data",
                            "part": "a.data --time 50%,"}.items():
        run("pprof", *arguments.split(), "-o", name)
        forget_ids(name)
    for pair in "a a.data", "a.data copy", "a copy", "part a":
        assert "seems to come from the same recording" in run("folded", "-q", *pair.split()).err
    assert run("folded", "-q", "a", "b").err == run("folded", "-q", "a.data", "b").err == ""


def test_copies_of_folded_text():
    Path("a").write_text("main 1\n")
    Path("b").write_text("main 2\n")
    copies = [shutil.copy("a", f"copy{number}") for number in range(12)]
    said = run("folded", "-q", "a", "b", *copies).err
    assert said.count("same recording as a,") == 10 and "2 more inputs" in said
    assert folded("a", "b") == {"main": 3} and run("folded", "a", "b").err == ""
