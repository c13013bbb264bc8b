"""Which binary ran, when the kernel recorded no build ID: every kind of evidence has its say."""
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.elf import Image
from support.product import (PERFCONV, TESTS, counts, folded, gap_codes, info, parse_folded, run,
                             share)
from support.programs import need
from support.writer import KERNEL, USER, Recording

WITH = "-g -fno-omit-frame-pointer"
ELSEWHERE = (8, 1, 12345, 6)


def put(source, path):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    shutil.copy(source, path)


def confirmed_by(*arguments, **more):
    return {os.path.basename(each["path"]): each["confirmed_by"]
            for each in info(*arguments, **more)["objects"]}


@pytest.fixture
def renamed(built):
    """The same code as `nest`, so that no sample can tell them apart."""
    return built("nest.c", f"{WITH} -Dmiddle=muddle")


@pytest.fixture
def shifted(built):
    """Other code, in as many pages as `nest` has."""
    return built("nest.c", f"{WITH} -Dmiddle=muddle -O0")


@pytest.mark.parametrize("options", ["", "-z", "--call-graph dwarf -F 1000"])
def test_a_container_does_not_get_the_hosts_names(record, unshare, nest, renamed, tmp_path,
                                                  options):
    put(renamed, "app/nest")
    time.sleep(0.05)
    script = f"mount -t tmpfs none app && cp {nest} app/nest && exec {tmp_path}/app/nest leaf"
    recording = record(f"-g {options}", *unshare, "sh", "-c", script)
    for pointer in ([], ["--search", tmp_path], ["--symfs", "/"]):
        done = run("folded", recording, *pointer)
        assert "muddle" not in done.out and "probably in a container" in done.err

    put(nest, f"root{tmp_path}/app/nest")
    for remedy in ("--symfs", "--search"):
        done = run("folded", recording, remedy, "root")
        assert share(parse_folded(done.out), ";main;outer;middle;leaf") > 0.5
        assert "probably in a container" not in done.err


def test_a_container_with_the_hosts_build_gets_its_names(record, unshare, tmp_path):
    program = shutil.which("perf")
    script = (f"mount -t tmpfs none app && cp {program} app/perf && "
              f"for i in 1 2 3 4 5 6; do {tmp_path}/app/perf list; done")
    put(program, "app/perf")
    recording = record("-z -F 20000", *unshare, "sh", "-c", script)
    assert confirmed_by(recording)["perf"] == "samples"


def test_a_rebuild_on_overlayfs(perf, unshare, nest, renamed, tmp_path):
    script = f"""mkdir lower upper merged && mount -t tmpfs none upper && mkdir upper/u upper/w &&
        mount -t overlay o -o xino=off,lowerdir=lower,upperdir=upper/u,workdir=upper/w merged &&
        cp {nest} merged/nest && perf record -q -g -z -e cpu-clock -o perf.data merged/nest leaf &&
        {PERFCONV} info --format json > before && sleep 0.05 && rm merged/nest &&
        cp {renamed} merged/nest && {PERFCONV} folded"""
    done = subprocess.run([*unshare, "sh", "-c", script], check=True, capture_output=True,
                          text=True)
    before = (tmp_path / "before").read_text().partition('merged/nest", ')[2]
    assert '"confirmed_by": "inode"' in before[:200]
    assert "muddle" not in done.stdout and "rebuilt or replaced" in done.stderr


@pytest.mark.parametrize("stacks", ["", "-g", "--call-graph dwarf -F 1000"])
@pytest.mark.parametrize("through", ["copy", "pipe"])
@pytest.mark.slow
def test_the_samples_catch_a_rebuild_when_dates_cannot(record, nest, shifted, stacks, through):
    put(nest, "nest")
    if through == "pipe":
        command = f"perf record -q -e cpu-clock {stacks} -o - ./nest leaf leaf"
        piped = subprocess.run(command.split(), check=True, capture_output=True).stdout
    else:
        record(f"-z {stacks}", "./nest", "leaf", "leaf")
    before = os.stat("nest")
    shutil.copyfile(shifted, "nest")
    os.utime("nest", ns=(before.st_atime_ns, before.st_mtime_ns))

    def convert(*options):
        if through == "pipe":
            return run("folded", "-", *options, input=piped)
        if os.path.exists("copy.data"):  # written again later, it would look like a recording
            os.unlink("copy.data")
        return run("folded", shutil.copy("perf.data", "copy.data"), *options)
    done = convert()
    assert "does not match the sampled addresses" in done.err
    stacks_found = parse_folded(done.out)
    assert share(stacks_found, "[nest]") > 0.8
    assert "muddle" not in done.out and "leaf" not in done.out
    if "dwarf" in stacks:
        assert share(stacks_found, "nest;[truncated];[nest]") == share(stacks_found, "[nest]")

    put(nest, "kept/nest")
    if "dwarf" in stacks and through == "pipe":
        assert "save the recording to a file" in convert("--search", "kept").err
    else:
        done = convert("--search", "kept")
        assert share(parse_folded(done.out), ";middle;leaf" if stacks else ";leaf") > 0.8
        assert "does not match" not in done.err


@pytest.mark.parametrize("stacks", ["-g", "--call-graph dwarf -F 1000"])
@pytest.mark.parametrize("right, wrong", ["ab", "ba"])
def test_the_samples_choose_among_builds(record, nest, shifted, stacks, right, wrong):
    put(nest, "nest")
    recording = record(f"-z {stacks}", "./nest", "leaf", "leaf")
    os.remove("nest")
    put(nest, f"builds/{right}/nest")
    put(shifted, f"builds/{wrong}/nest")
    assert share(folded(recording, "--search", "builds"), ";main;outer;middle;leaf") > 0.8


def recorded(program, path, stack=("outer", "middle", "leaf"), arch="x86_64", **more):
    recording = Recording(arch=arch)
    app = recording.start(100, "app", program, as_path=path, **{"with_id": False, **more})
    recording.sample(100, app.stack(*stack))
    return recording, app


def test_builds_that_no_sample_tells_apart_are_not_guessed_at(nest, renamed, data):
    recorded(nest, "/gone/nest")[0].write(data)
    put(nest, "builds/a/nest")
    put(nest, "builds/b/nest")
    assert "middle" in run("folded", "--search", "builds").out
    put(renamed, "builds/c/nest")
    done = run("folded", "--search", "builds")
    assert "ddle" not in done.out and "several builds match" in done.err
    done = run("folded", "--search", "builds/a")
    assert "middle" in done.out and "several builds match" not in done.err


def test_return_addresses_testify_on_arm64(built, data):
    right, wrong = (built("nest.c", f"{WITH} {flags}", "aarch64-linux-gnu-gcc")
                    for flags in ("", "-Dmiddle=muddle -fpatchable-function-entry=3"))
    functions = ("main", "deep", "recurse", "outer", "middle", "leaf")
    recorded(right, "/gone/nest", functions, "aarch64")[0].write(data)
    put(wrong, "builds/a/nest")
    assert gap_codes("--search", "builds") == {"changed"}
    put(right, "builds/b/nest")
    assert ";outer;middle;" in run("folded", "--search", "builds").out


def test_junk_in_call_chains_refutes_nothing(nest, data):
    recording, app = recorded(nest, nest)
    for junk in range(2, 40):
        recording.sample(100, [*app.stack("outer", "middle", "leaf"), app.start("main") + junk])
    assert share(folded(recording.write(data)), ";outer;middle;leaf") == 1


@pytest.mark.parametrize("arch, compiler, other", [
    ("aarch64", "aarch64-linux-gnu-gcc", "gcc"), ("x86_64", "gcc", "i686-linux-gnu-gcc"),
    ("x86_64", "gcc", "aarch64-linux-gnu-gcc")])
def test_a_file_for_another_architecture(built, data, arch, compiler, other):
    right = built("plain.c", "", compiler)
    recorded(right, "/gone/app", ["alpha"], arch)[0].write(data)
    put(built("plain.c", "", other), "copies/app")
    done = run("folded", "--search", "copies")
    assert done.out == "app;[app] 1000\n" and "for a different architecture" in done.err
    put(right, "copies/right/app")
    assert counts("--search", "copies") == {"app;alpha": 1}


def test_a_file_that_nothing_confirms_is_used_and_said_to_be(nest, data):
    recording, app = recorded(nest, nest, inode=ELSEWHERE)
    done = run("folded", recording.write(data))
    assert "middle" in done.out and done.err.count("\n") == 1
    assert f"symbols were read from {nest}, but perfconv cannot confirm" in done.err
    assert confirmed_by() == {"nest": "nothing"} and "nothing" in run("info").out

    recording.build_ids = [(nest, app.build_id, USER)]
    assert confirmed_by(recording.write(data)) == {"nest": "listed_build_id"}
    assert run("folded").err == ""
    assert confirmed_by(recorded(nest, nest, with_id=True)[0].write(data)) == {"nest": "build_id"}
    assert run("folded").err == ""


def test_samples_all_over_a_file_confirm_it(built, data):
    program = built("nest.c", f"{WITH} -static")
    recording, app = recorded(program, program, inode=ELSEWHERE)
    for name in "malloc free qsort getenv fork execl signal read abort exit".split():
        recording.sample(100, [app.instructions(name)[-1][0]])
    assert confirmed_by(recording.write(data)) == {"nest": "samples"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("inodes", [[(0, 40, 7, 1), (8, 1, 9, 1)], [(0, 0, 0, 0)] * 2])
def test_two_ids_listed_for_one_path(built, nest, data, order, inodes):
    builds = [nest, built("nest.c", f"{WITH} -Dmiddle=muddle -falign-functions=1024")]
    listed = [("/bin/app", Image(each).build_id, USER) for each in builds]
    recording = Recording(build_ids=listed[::order])
    for pid, (program, inode, name) in enumerate(zip(builds, inodes, ("middle", "muddle")), 100):
        app = recording.start(pid, name[:2], program, as_path="/bin/app", with_id=False,
                              inode=inode)
        recording.sample(pid, app.stack("outer", name, "leaf"))
        put(program, f"copies/{pid}")
    assert counts(recording.write(data), "--search", "copies", "--no-inline") == {
        "mi;outer;middle;leaf": 1, "mu;outer;muddle;leaf": 1}


def test_one_id_listed_for_two_files_names_neither_on_trust(nest, renamed, data):
    recording = Recording(build_ids=[("/bin/app", Image(renamed).build_id, USER)])
    for pid, inode in ((100, (0, 40, 7, 1)), (101, (8, 1, 9, 1))):
        app = recording.start(pid, "app", nest, as_path="/bin/app", with_id=False, inode=inode)
        recording.sample(pid, app.stack("outer", "middle", "leaf"))
    put(renamed, "copies/cached")
    assert "muddle" not in run("folded", recording.write(data), "--search", "copies").out


def test_a_later_build_beneath_search_is_named_as_such(nest, shifted, data):
    recording, app = recorded(nest, "/gone/nest")
    recording.build_ids = [("/gone/nest", app.build_id, USER)]
    put(shifted, "checkout/build/nest")
    for each in (recording, recorded(nest, "/gone/nest", with_id=True)[0]):
        assert gap_codes(each.write(data), "--search", "checkout") == {"other_build_id"}


def test_a_copy_that_was_not_stripped_serves_without_any_id(built, tmp_path, data):
    program = built("nest.c", f"{WITH} -Wl,--build-id=none")
    subprocess.run(["strip", program, "-o", "nest"], check=True)
    status = os.stat("nest")
    inode = (os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 0)
    recording = recorded(program, tmp_path / "nest", inode=inode)[0]
    recording.host = os.uname().nodename
    put(program, "copies/nest")
    assert ";outer;middle;leaf" in run("folded", recording.write(data), "--search", "copies").out


def test_what_perf_inject_wrote_for_a_jit(record, tmp_path):
    record("-k mono -g", need("node"), "--perf-prof", TESTS / "programs/spin.js")
    subprocess.run("perf inject --jit -i perf.data -o injected".split(), check=True)
    for path in tmp_path.glob("jitted-*.so"):  # as if perf inject had taken a minute
        os.utime(path, (time.time() + 60,) * 2)
    assert "changed" not in gap_codes("injected")
    assert share(folded("injected"), "spin") > 0.2


@pytest.mark.parametrize("is_shared", [True, False])
def test_one_id_on_differently_named_modules(data, is_shared):
    for name in ("first", "second"):
        subprocess.run([need("gcc"), "-xc", "-", "-nostdlib", "-r", "-Wl,--build-id", "-o",
                        f"{name}.bin"],
                       input=f"int in_{name}(void) {{ return 1; }}", text=True, check=True)
        put(f"{name}.bin", f"cached/{name}.bin")
    ids = [Image(Path(f"{name}.bin")).build_id
           for name in ("first", "first" if is_shared else "second")]
    recording = Recording()
    recording.kernel()
    recording.comm(100, "app")
    for place, (name, build_id) in enumerate(zip(("first", "second"), ids)):
        start = 0xffffffffc0000000 + place * 0x1000
        recording.mmap(-1, start, 0x1000, f"/lib/modules/{name}.ko", mode=KERNEL, build_id=build_id)
        recording.sample(100, kernel=[start + 1])
    assert set(counts(recording.write(data), "--search", "cached")) == (
        {"app;[first]", "app;[second]"} if is_shared else {"app;in_first", "app;in_second"})


@pytest.mark.parametrize("flags, path", [("", "/bin/app"), ("-shared -fPIC", "/lib/app.so")])
def test_code_moved_to_anonymous_memory_keeps_its_names(built, data, flags, path):
    program = built("plain.c", flags)
    put(program, f"copies/{os.path.basename(path)}")
    recording, app = recorded(program, path, ["omega", "alpha"], with_id=True)
    (start, size, _), = app.code_mappings()
    recording.mmap(100, start, size, "/anon_hugepage (deleted)")
    recording.sample(100, app.stack("omega", "alpha"))
    assert counts(recording.write(data), "--search", "copies") == {"app;omega;alpha": 2}


@pytest.mark.parametrize("has_map", [True, False])
def test_generated_code_where_a_library_was_is_not_the_librarys(built, tmp_path, data, has_map):
    library = shutil.copy(built("plain.c", "-shared -fPIC"), tmp_path / "closed.so")
    recording, app = recorded(library, library, ["alpha"], with_id=True)
    (start, size, _), = app.code_mappings()
    recording.mmap(100, start, size, "//anon")
    recording.sample(100, [app.inside("alpha") - (0 if has_map else 2)])
    recording.write(data)
    if has_map:
        (tmp_path / "perf-100.map").write_text(f"{start:x} {size:x} jitted\n")
    assert counts() == {"app;alpha": 1, "app;jitted" if has_map else "app;[anon]": 1}


def test_huge_pages_in_a_process_that_was_running_already(built, data):
    program = built("plain.c", "-falign-functions=4096")
    recording = Recording()
    recording.comm(100, "app", time=0)
    app = Image(program, 0x7f0000000000)
    (start, size, offset), = app.code_mappings()
    moved = app.start("alpha")
    recording.mmap(100, start, moved - start, program, offset, time=0)
    recording.mmap(100, moved, 4096, "//anon", time=0)
    recording.mmap(100, moved + 4096, start + size - moved - 4096, program,
                   offset + moved + 4096 - start, time=0)
    recording.sample(100, app.stack("omega", "alpha"))
    assert counts(recording.write(data)) == {"app;omega;alpha": 1}
