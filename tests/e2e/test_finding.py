"""Where files are looked for, and that the wrong one is never used."""
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from support.elf import Image
from support.product import TESTS, counts, folded, gap_codes, info, parse_folded, run, share
from support.programs import need
from support.writer import USER, Recording

NAMED, UNNAMED = {"app;omega;hidden": 1}, {"app;[app];[app]": 1}


def shell(line):
    subprocess.run(line, shell=True, check=True, capture_output=True)


def by_id(root, program, suffix=""):
    digits = Image(program).build_id.hex()
    path = root / ".build-id" / digits[:2] / (digits[2:] + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


@pytest.fixture
def program(built):
    return built("plain.c", "-g")


@pytest.fixture
def recorded_as(program, tmp_path):
    def at(path, with_id=True, **more):
        recording = Recording()
        app = recording.start(100, "app", program, as_path=path, with_id=with_id, **more)
        recording.sample(100, app.stack("omega", "hidden"))
        (tmp_path / "recordings").mkdir(exist_ok=True)
        return recording.write(tmp_path / "recordings/perf.data")
    return at


def test_what_is_missing_is_explained(recorded_as):
    path = recorded_as("/gone/app")
    done = run("folded", path, "-v", "--fail-if", "unnamed>5%", status=4)
    assert done.out == "app;[app];[app] 1000\n"
    assert "100.0%  /gone/app: not found; give the directory of a copy with --search" in done.err
    assert "/usr/lib/debug/.build-id/" in done.err
    assert run("folded", path, "-q").err == ""
    described = info(path)
    assert described["unnamed_percent"] == 100
    assert {"object": "/gone/app", "path": "/gone/app", "outcome": "not found"} in \
        described["paths_tried"]


@pytest.mark.parametrize("place, options", [
    ("root/gone/app", "--symfs root"), ("copies/app", "--search copies"),
    ("copies/deep/down/renamed", "--search home --search copies"), ("recordings/app", "")])
def test_copies_are_found(recorded_as, program, tmp_path, place, options):
    put(program, tmp_path / place)
    assert counts(recorded_as("/gone/app"), *options.split()) == NAMED


@pytest.mark.parametrize("root, options", [
    ("home/.debug", ""), ("cache", "--buildid-dir cache"), ("recordings", ""),
    ("unpacked", "--search unpacked")])
def test_perfs_cache_and_an_unpacked_archive(recorded_as, program, tmp_path, root, options):
    put(program, tmp_path / root / "gone/app/id/elf")
    by_id(tmp_path / root, program).symlink_to("../../gone/app/id")
    assert counts(recorded_as("/gone/app"), *options.split()) == NAMED


def test_the_real_cache_outlives_the_program(record, nest, tmp_path):
    put(nest, tmp_path / "nest")
    recording = record("-g", tmp_path / "nest", "leaf")
    os.remove("nest")
    assert share(folded(recording), ";main;outer;middle;leaf") > 0.8


@pytest.mark.parametrize("place", ["bin/app.debug", "bin/.debug/app.debug"])
@pytest.mark.parametrize("ids", ["", "--remove-section .note.gnu.build-id"])
def test_debug_links(recorded_as, program, tmp_path, place, ids):
    (tmp_path / place).parent.mkdir(parents=True)
    shell(f"objcopy --only-keep-debug {ids} {program} {place} && "
          f"objcopy --strip-all {ids} --add-gnu-debuglink {place} {program} bin/app")
    path = recorded_as(tmp_path / "bin/app", with_id=not ids)
    assert counts(path) == NAMED
    shell(f"objcopy --only-keep-debug -R .note.gnu.build-id -R .comment {program} {place}")
    assert counts(path) == UNNAMED and gap_codes(path) == {"stripped"}


@pytest.mark.parametrize("with_program", [True, False])
def test_the_systems_debug_files(recorded_as, program, tmp_path, with_program):
    debug_file = by_id(tmp_path / "root/usr/lib/debug", program, ".debug")
    shell(f"objcopy --only-keep-debug {program} {debug_file}")
    if with_program:
        shell(f"strip {program} -o root/app")
    assert counts(recorded_as("/app"), "--symfs", "root") == NAMED


def test_checking_the_samples_does_not_hide_a_debug_file(built, data, tmp_path):
    """Without unwind tables, that check reads the few symbols that the stripped file has."""
    program = built("plain.c", "-g -fno-asynchronous-unwind-tables")
    shell(f"objcopy --only-keep-debug {program} app.debug && "
          f"objcopy --strip-all --add-gnu-debuglink=app.debug {program} app")
    recording = Recording()
    app = recording.start(100, "app", program, as_path=tmp_path / "app")
    recording.sample(100, app.stack("omega", "hidden"))
    assert counts(recording.write(data), "--no-inline") == NAMED


def test_symbols_embedded_in_gnu_debugdata(recorded_as, program, tmp_path):
    need("xz")
    shell(f"objcopy --only-keep-debug {program} mini && strip --strip-debug mini && xz mini && "
          f"objcopy --strip-all --add-section .gnu_debugdata=mini.xz {program} app")
    assert counts(recorded_as(tmp_path / "app")) == NAMED


def test_the_richest_file_wins(recorded_as, program, tmp_path):
    shell(f"strip {program} -o app && mkdir copies && strip --strip-debug {program} -o copies/a")
    put(program, tmp_path / "copies/b")
    (stack,) = counts(recorded_as(tmp_path / "app"), "--search", "copies", "--srcline")
    assert "hidden:plain.c:" in stack


def test_another_build_is_never_used(recorded_as, built, program, tmp_path):
    put(built("plain.c", "-g -Dhidden=secret"), tmp_path / "app")
    path = recorded_as(tmp_path / "app")
    assert counts(path, "--search", ".") == UNNAMED
    assert "a different build ID" in run("folded", path).err

    recording = Recording(build_ids=[(tmp_path / "app", Image(program).build_id, USER)])
    recording.sample(100, recording.start(100, "app", program, as_path=tmp_path / "app")
                     .stack("omega", "hidden"))
    assert counts(input=recording.as_file()) == counts(input=recording.as_pipe()) == UNNAMED


def test_a_deleted_file_is_not_the_one_now_at_its_path(recorded_as, program, tmp_path):
    put(program, tmp_path / "app")
    assert counts(recorded_as(f"{tmp_path}/app (deleted)")) == NAMED
    path = recorded_as(f"{tmp_path}/app (deleted)", with_id=False)
    assert gap_codes(path) == {"changed"}
    assert counts(path, "--search", ".") == NAMED


@pytest.mark.parametrize("replace", ["rm nest && cp {} nest", "cat {} > nest"])
def test_a_rebuild_is_noticed_without_a_build_id(record, built, nest, tmp_path, replace):
    put(nest, tmp_path / "nest")
    recording = record("-g -z", tmp_path / "nest", "leaf")
    assert share(folded(recording), ";middle;leaf") > 0.8
    renamed = built("nest.c", "-g -fno-omit-frame-pointer -Dmiddle=muddle")
    time.sleep(0.05)
    shell(replace.format(renamed))
    done = run("folded", recording)
    assert "muddle" not in done.out and "rebuilt or replaced" in done.err

    assert "muddle" not in run("folded", recording, "--search", ".", "--symfs", "/").out

    put(nest, tmp_path / "moved/deep/nest")
    assert share(folded(recording, "--search", "moved"), ";middle;leaf") > 0.8
    os.remove("nest")
    assert share(folded(shutil.copy(recording, "moved/deep")), ";middle;leaf") > 0.8


@pytest.mark.parametrize("options", ["", "-z"])
@pytest.mark.parametrize("then", ["rm nest; cp {} nest; ./nest leaf", "cat {} > nest"])
def test_a_rebuild_during_the_recording(record, built, nest, tmp_path, options, then):
    """perf reads build ids from their paths as it ends, so the one it lists is the new file's."""
    put(nest, tmp_path / "nest")
    renamed = built("nest.c", "-g -fno-omit-frame-pointer -Dmiddle=muddle")
    script = f"./nest {'plt ' * 30}; {then.format(renamed)}"
    done = run("folded", record(f"-g -N {options}", "sh", "-c", script))
    assert "calls_library" not in done.out and "rebuilt or replaced" in done.err
    assert ("muddle;leaf" in done.out) == ("leaf" in then)


def test_on_another_machine_only_the_size_of_the_mapping_can_tell(recorded_as, built, program,
                                                                  tmp_path):
    path = recorded_as(tmp_path / "app", with_id=False, inode=(8, 1, 12345, 6))
    put(program, tmp_path / "app")
    assert counts(path) == NAMED
    put(built("plain.c", "-static"), tmp_path / "app")
    assert counts(path) == UNNAMED and gap_codes(path) == {"changed"}


def test_this_systems_files_are_not_taken_for_another_systems(tmp_path):
    recording = Recording()
    entry = int.from_bytes(Path("/usr/bin/env").read_bytes()[24:32], "little")
    image = recording.start(100, "app", Path("/usr/bin/env"), inode=(8, 1, 12345, 6))
    recording.sample(100, [image.base + entry])
    path = recording.write(tmp_path / "perf.data")
    assert gap_codes(path) == {"other_system"}
    assert info(path, "--symfs", "/")["objects"][0]["symbols_from"] == "//usr/bin/env"


@pytest.mark.parametrize("script", [
    "mount -t tmpfs none inside && cp {} inside/nest && exec inside/nest leaf wait",
    "cp {} inside/nest && exec 3<inside/nest && rm inside/nest && exec /dev/fd/3 leaf wait"])
@pytest.mark.slow
def test_a_process_that_still_runs_shows_its_files(perf, unshare, nest, tmp_path, script):
    (tmp_path / "inside").mkdir()
    with subprocess.Popen([*unshare, "sh", "-c", "read go; " + script.format(nest)],
                          stdin=subprocess.PIPE, text=True) as target:
        recorder = subprocess.Popen(
            ["perf", "record", "-q", "-z", "-e", "cpu-clock", "-g", "-o", "perf.data", "-p",
             str(target.pid), "--", "sh", "-c", "echo started; sleep 1"], stdout=subprocess.PIPE)
        recorder.stdout.readline()
        print(file=target.stdin, flush=True)
        recorder.communicate()
        assert share(folded(), ";main;outer;middle;leaf") > 0.5
    assert share(folded(), ";leaf") == 0


def test_a_path_that_is_no_file_or_no_elf_is_answered_at_once(recorded_as, program, tmp_path):
    os.mkfifo("fifo")
    (tmp_path / "cut").write_bytes(program.read_bytes()[:2000])
    with open("huge", "wb") as huge:
        huge.truncate(2**36)
    for path, code in (("fifo", "not_found"), ("/dev/zero0", "no_jit_names"),
                       ("/dev/null", "not_found"),
                       ("home", "not_found"), ("cut", "corrupt"), ("huge", "corrupt")):
        assert gap_codes(recorded_as(tmp_path / path, with_id=False)) == {code}


@pytest.mark.parametrize("with_id", [True, False])
def test_symfs_leaves_the_host_s_debug_files_in_reach(recorded_as, program, tmp_path, with_id):
    (tmp_path / "root").mkdir()
    shell(f"strip {program} -o root/app")
    path = recorded_as("/app", with_id=with_id)
    assert counts(path, "--symfs", "root") != NAMED
    put(program, by_id(tmp_path / "home/.debug", program))
    assert counts(path, "--symfs", "root") == NAMED


@pytest.mark.parametrize("options, is_found", [("--buildid-mmap", True), ("", True), ("-B", False)])
def test_symfs_takes_the_host_s_binary_only_by_its_build_id(record, nest, plain, tmp_path, options,
                                                            is_found):
    (tmp_path / "root").mkdir()
    put(nest, tmp_path / "bin/nest")
    recording = record(f"-N {options}", tmp_path / "bin/nest", "leaf")
    # Newer releases of perf put build IDs in the mappings by default.
    is_found |= any(row["confirmed_by"] == "build_id" and row["path"].endswith("/nest")
                    for row in info(recording)["objects"])
    assert (share(folded(recording, "--symfs", "root"), "leaf") > 0.5) == is_found
    shutil.copy(plain, tmp_path / "bin/nest")
    assert "not_found" in gap_codes(recording, "--symfs", "root")


def test_frame_pointers_that_lead_nowhere_are_blamed_on_their_object(program, tmp_path):
    recording = Recording()
    recording.sample(100, [*recording.start(100, "app", program).stack("alpha"), 0x1234, 0x5678])
    done = run("folded", recording.write(tmp_path / "perf.data"))
    assert parse_folded(done.out) == {"app;[unknown];[unknown];alpha": 1000}
    assert f"{program}: probably has functions without frame pointers" in done.err


def test_a_missing_binary_is_not_said_to_lack_frame_pointers(program, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", program, as_path="/gone/app")
    recording.sample(100, [*app.stack("alpha"), 0x1234, 0x5678])
    assert gap_codes(recording.write(tmp_path / "perf.data")) == {"not_found"}


def test_debuginfod_is_asked_only_on_request(recorded_as, program, tmp_path, monkeypatch):
    put(program, tmp_path / "served/app")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    path = recorded_as("/gone/app")
    assert "DEBUGINFOD_URLS" in run("folded", path, "--debuginfod", status=2).err

    server = subprocess.Popen([need("debuginfod"), "-F", "-p", url.rsplit(":")[-1], "-d",
                               ":memory:", "served"], stderr=subprocess.DEVNULL)
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(200):
            try:
                direct.open(f"{url}/buildid/{Image(program).build_id.hex()}/executable").close()
                break
            except OSError:
                time.sleep(0.05)
        monkeypatch.setenv("DEBUGINFOD_URLS", url)
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert counts(path) == UNNAMED
        assert counts(path, "--debuginfod") == NAMED
    finally:
        server.kill()
        server.wait()


def test_the_demo_has_real_names():
    demo = TESTS / "fixtures/demo"
    done = run("folded", demo / "demo.data", "--kallsyms", demo / "kallsyms")
    assert done.err == ""
    assert share(parse_folded(done.out), "wordcount;_start;main;count_words;") > 0.3


def test_a_distributions_tree_of_links_by_build_id(recorded_as, program, tmp_path):
    shell(f"strip -o stripped {program} && objcopy --only-keep-debug {program} debug")
    root = tmp_path / "root/usr/lib/debug"
    by_id(root, program).symlink_to(tmp_path / "stripped")
    path = recorded_as("/gone/app")
    assert gap_codes(path, "--symfs", "root") == {"stripped"}
    by_id(root, program, ".debug").symlink_to(tmp_path / "debug")
    assert counts(path, "--symfs", "root") == NAMED


def test_one_build_under_two_paths_is_one_object(recorded_as, program, tmp_path):
    paths = [recorded_as(f"/{host}/app").rename(f"{host}.data") for host in ("one", "two")]
    put(program, tmp_path / "copies/app")
    objects = info(*paths, "--search", "copies")["objects"]
    assert [(each["path"], each["samples"]) for each in objects] == [("/one/app", 2)]
