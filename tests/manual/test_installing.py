"""The tarball, `make install` and the Debian package, each used once its source is gone."""
import os
import re
import shutil
import subprocess

from support.product import TESTS, run
from support.programs import need

TOP = TESTS.parent
PROGRAMS = {"bin/perfconv", "bin/perf_to_profile", "share/bash-completion/completions/perfconv"}
MANUAL = {f"share/doc/perfconv/{page.name}" for page in (TOP / "docs").iterdir()}


def output_of(*command, **more):
    """Without the flags of the make that runs these tests."""
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("MAKEFLAGS", "MAKELEVEL", "BUILD", "PREFIX", "DESTDIR")}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                          env=environment, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def make_tarball(source, build):
    output_of("make", "-C", source, "dist", f"BUILD={build}")
    version = run("--version").out.split()[1]
    return build / f"perfconv-{version}.tar.gz"


def unpack(tarball, folder):
    output_of("tar", "-xzf", tarball, "-C", folder)
    return folder / tarball.name.removesuffix(".tar.gz")


def test_a_tarball_makes_the_same_tarball(tmp_path):
    tarball = make_tarball(TOP, tmp_path / "first")
    source = unpack(tarball, tmp_path)
    assert {"Makefile", ".ci/run", "tests/fixtures/demo/demo.data"} <= files_in(source)
    assert not (source / "build").exists() and not (source / ".git").exists()
    (source / "perf.data").write_text("left by a user")
    assert make_tarball(source, source / "build").read_bytes() == tarball.read_bytes()


def check_converts(prefix, simple, pprof):
    for command in ("folded", "flamegraph"):
        assert run(command, simple, program=prefix / "bin/perfconv").out == run(command, simple).out
    run("-f", "-i", simple, "-o", "out.pb.gz", program=prefix / "bin/perf_to_profile")
    assert re.search(r"75\.00%.* alpha\n", pprof("-top", "out.pb.gz"))


def check_package(package, unpacked):
    output_of("dpkg-deb", "-x", package, unpacked)
    assert files_in(unpacked / "usr") == PROGRAMS | MANUAL | {
        "share/man/man1/perfconv.1.gz", "share/man/man1/perf_to_profile.1.gz",
        "share/doc/perfconv/changelog.gz", "share/doc/perfconv/copyright"}
    assert all(path.exists() for path in unpacked.rglob("*"))  # no link dangles
    assert output_of("dpkg-deb", "-f", package, "Recommends") == "libdebuginfod1\n"

    depends = re.sub(r" \(.*?\)", "", output_of("dpkg-deb", "-f", package, "Depends"))
    provided = output_of("dpkg", "-L", *depends.strip().split(", "))
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", unpacked / "usr/bin/perfconv"))
    assert "libdw.so.1" in needed and all(f"/{library}\n" in provided for library in needed)
    assert not any(re.search("Zydis|capstone|deflate", library) for library in needed)


def test_installing_from_the_tarball(tmp_path, simple, pprof, traced, built):
    """A build is slow, so this one also stands for those without the optional libraries."""
    need("dpkg-shlibdeps")
    source = unpack(make_tarball(TOP, tmp_path), tmp_path)
    prefix, staged = tmp_path / "a prefix", tmp_path / "staged"
    make = ["make", "-C", source, f"-j{os.cpu_count()}", "CFLAGS=-O0 -Werror",
            "WITHOUT=ZYDIS CAPSTONE LIBDEFLATE ISAL"]
    output_of(*make, "install", f"PREFIX={prefix}")
    assert files_in(prefix) == PROGRAMS | MANUAL | {"share/man/man1/perfconv.1",
                                                    "share/man/man1/perf_to_profile.1"}

    output_of(*make, "install", f"DESTDIR={staged}")
    assert files_in(staged / "usr/local") == files_in(prefix)
    (staged / "usr/local/bin/perf_to_profile").unlink()
    (staged / "usr/local/bin/perf_to_profile").write_text("the original")
    output_of(*make, "uninstall", f"DESTDIR={staged}")
    assert files_in(staged) == {"usr/local/bin/perf_to_profile"}

    output_of(*make, "deb")
    (package,) = source.glob("build/*.deb")
    check_package(package, tmp_path / "unpacked")

    shutil.copytree(prefix, tmp_path / "copy", symlinks=True)
    output_of(*make, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == set()
    shutil.rmtree(source)
    check_converts(tmp_path / "copy", simple, pprof)
    check_converts(tmp_path / "unpacked/usr", simple, pprof)

    trace = traced(built("flows.c", "-static"), "recursion").encode(tmp_path / "trace").path
    assert "without Zydis" in run("stats", trace, program="copy/bin/perfconv", status=1).err
    assert "PSB" in run("trace", "--packets", trace, program="copy/bin/perfconv").out
