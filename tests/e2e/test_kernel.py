"""The kernel, its modules and BPF programs."""
import gzip
import lzma
import os
import re
import struct
import subprocess
import time

import pytest

from support.elf import Image
from support.perf import script_stacks
from support.product import PERFCONV, TESTS, counts, folded, gap_codes, info, run, share
from support.programs import need
from support.writer import KERNEL, TEXT, Event, Recording

MODULE = 0xffffffffc0010000
MODULE_PATH = "/lib/modules/6.1.0-test/my-driver.ko"
SLIDE = 0x2a00000


def kallsyms(text=TEXT, module=MODULE):
    symbols = [(0, "T _text"), (0x100, "t first_alias"), (0x100, "T read"),
               (0x1f0, "t __pfx_write"),
               (0x200, "T write"), (0x300, "T _etext"), (0x200000, "t init_code"),
               (0x200100, "D data")]
    return "".join(f"{text + offset:016x} {rest}\n" for offset, rest in symbols) + \
        f"{module + 0x40:x} t probe\t[my_driver]\n{module:x} t open_it\t[my_driver]\n"


def recorded(tmp_path, *frames, text=TEXT, module_path=MODULE_PATH, **form):
    recording = Recording(**form)
    recording.kernel(text)
    recording.mmap(-1, MODULE, 0x4000, module_path, mode=KERNEL, time=0)
    recording.sample(0, kernel=frames)
    return recording.write(tmp_path / "perf.data")


def test_a_list_that_is_given(tmp_path):
    (tmp_path / "symbols").write_text(kallsyms())
    path = recorded(tmp_path, MODULE + 0x44, TEXT + 0x210, TEXT + 0x110, TEXT + 0x200010)
    assert counts(path, "--kallsyms", "symbols") == {"swapper;init_code;read;write;probe": 1}
    assert counts(path, "--kallsyms", "symbols", "--kernel") == {
        "swapper;init_code_[k];read_[k];write_[k];probe_[k]": 1}
    need("perf")
    path = recorded(tmp_path, TEXT + 0x210, TEXT + 0x110, TEXT + 0x200010)
    assert script_stacks(path, "--kallsyms", "symbols") == folded(path, "--kallsyms", "symbols")


def test_addresses_that_no_symbol_covers_stay_unnamed(tmp_path):
    (tmp_path / "symbols").write_text(kallsyms())
    path = recorded(tmp_path, TEXT + 0x310, TEXT + 0x200110, TEXT + 0x9000000)
    assert counts(path, "--kallsyms", "symbols") == {
        "swapper;[unknown];[unknown];[kernel.kallsyms]": 1}


def test_a_function_interrupted_at_its_first_byte_is_not_its_padding(tmp_path):
    (tmp_path / "symbols").write_text(kallsyms())
    path = recorded(tmp_path, TEXT + 0x110, TEXT + 0x200)
    assert counts(path, "--kallsyms", "symbols") == {"swapper;write;read": 1}


def test_a_list_from_another_boot_is_moved_but_not_used_for_modules(tmp_path):
    (tmp_path / "symbols").write_text(kallsyms(module=MODULE + 0x20))
    path = recorded(tmp_path, MODULE + 0x44, TEXT + SLIDE + 0x210, text=TEXT + SLIDE)
    assert counts(path, "--kallsyms", "symbols") == {"swapper;write;[my_driver]": 1}


@pytest.mark.parametrize("spell", [
    lambda text: text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("utf-16"), lambda text: ("\n" + text.rstrip()).encode()])
def test_a_list_that_has_been_through_an_editor(tmp_path, spell):
    (tmp_path / "symbols").write_bytes(spell(kallsyms()))
    path = recorded(tmp_path, MODULE + 4, TEXT + 0x110)
    assert counts(path, "--kallsyms", "symbols") == {"swapper;read;open_it": 1}


def test_bad_lists_are_reported(tmp_path):
    path = recorded(tmp_path, TEXT + 0x110)
    assert "missing: cannot read it" in run("folded", path, "--kallsyms", "missing", status=1).err
    (tmp_path / "symbols").write_text("0000000000000000 T _text\n0000000000000000 T read\n")
    assert "kptr_restrict" in run("folded", path, "--kallsyms", "symbols").err
    (tmp_path / "symbols").write_text(kallsyms() + "nonsense\n")
    assert "line 11 of symbols" in run("folded", path, "--kallsyms", "symbols").err


def test_a_recording_made_with_hidden_addresses(tmp_path):
    recording = Recording()
    recording.kernel(text=0, size=0)
    recording.sample(0, kernel=[TEXT + 0x110])
    done = run("folded", recording.write(tmp_path / "perf.data"))
    assert done.out == "swapper;[kernel.kallsyms] 1000\n" and "kptr_restrict" in done.err


def test_the_cached_list_is_found_by_build_id(tmp_path):
    cached = tmp_path / "home/.debug/[kernel.kallsyms]" / ("ab" * 20) / "kallsyms"
    cached.parent.mkdir(parents=True)
    cached.write_text(kallsyms())
    listed = [("/boot/vmlinux", b"\xab" * 20, KERNEL)]
    path = recorded(tmp_path, TEXT + SLIDE + 0x110, text=TEXT + SLIDE, build_ids=listed)
    assert counts(path) == {"swapper;read": 1}


def test_the_running_kernel_is_used_only_if_it_is_the_recorded_one(record, nest, tmp_path):
    for options in ("-N", "-z"):  # by build id, and by release and address
        assert share(folded(record(f"-g {options}", nest, "kernel")), "do_syscall_64") > 0.01
    with open("/proc/kallsyms") as live:
        text = next(int(line.split()[0], 16) for line in live if line.endswith(" _text\n"))
    release = os.uname().release
    assert gap_codes(recorded(tmp_path, text + 0x1000, text=text, release=release)) == set()
    for form in ({"text": text}, {"text": text + SLIDE, "release": release},
                 {"text": text, "release": release,
                  "build_ids": [("[kernel.kallsyms]", b"\1" * 20, KERNEL)]}):
        path = recorded(tmp_path, form["text"] + 0x1000, **form)
        assert gap_codes(path) == {"other_kernel"}


def test_vmlinux_gives_lines_wherever_the_kernel_was_loaded(tmp_path):
    (tmp_path / "start.c").write_text(
        "void _text(void) {}\nstatic inline void poke(void) { *(volatile int *)8 = 1; }\n"
        "void work(void) { poke(); }\n")
    subprocess.run(["gcc", "-O1", "-g", "-nostdlib", "-static", "-mcmodel=kernel", "-fno-pie",
                    f"-Wl,-Ttext={TEXT:#x},-e,_text,--build-id", "start.c", "-o", "image"],
                   check=True)
    image = Image(tmp_path / "image")
    text, ip = image.start("_text") + SLIDE, image.start("work") + SLIDE
    listed = [("[kernel.kallsyms]", image.build_id, KERNEL)]
    expected = {"swapper;work:start.c:3;poke:start.c:2": 1}
    assert counts(recorded(tmp_path, ip, text=text), "--vmlinux", "image", "--srcline") == expected
    path = recorded(tmp_path, ip, text=text, build_ids=listed)
    assert counts(path, "--search", ".", "--srcline") == expected

    path = recorded(tmp_path, ip, text=text, build_ids=[("[kernel.kallsyms]", b"\1" * 20, KERNEL)])
    done = run("folded", path, "--vmlinux", "image")
    assert "work" not in done.out and "image is not used: a different build" in done.err


@pytest.mark.parametrize("suffix, pack", [
    ("", bytes), (".gz", gzip.compress), (".xz", lzma.compress),
    (".zst", lambda data: subprocess.run(need("zstd"), input=data, capture_output=True).stdout)])
def test_modules_from_their_files(tmp_path, suffix, pack):
    subprocess.run(["gcc", "-O2", "-g", "-r", "-Wl,--build-id", TESTS / "programs/plain.c", "-o",
                    "built.ko"], check=True)
    module = Image(tmp_path / "built.ko")
    place = tmp_path / f"root{MODULE_PATH}{suffix}"
    place.parent.mkdir(parents=True)
    place.write_bytes(pack((tmp_path / "built.ko").read_bytes()))

    def with_id(build_id):
        frames = [MODULE + address for address in module.stack("omega", "beta")]
        return counts(recorded(tmp_path, *frames, module_path=MODULE_PATH + suffix,
                               build_ids=[(MODULE_PATH + suffix, build_id, KERNEL)]),
                      "--symfs", "root")
    assert with_id(module.build_id) == {"swapper;omega;beta": 1}
    assert with_id(b"\1" * 20) == {"swapper;[my_driver];[my_driver]": 1}


def test_bpf_programs_come_and_go_at_one_address(tmp_path):
    recording = Recording([Event(), Event("dummy", config=9, fields="identifier ip tid time")])
    recording.kernel()
    for name in ("bpf_prog_1_first", "bpf_prog_2_second"):
        recording.kernel_code(MODULE, 0x100, name, event=1, junk=b"\x77" * 16)
        recording.sample(0, kernel=[MODULE + 8])
        recording.kernel_code(MODULE, 0x100, name, removed=True)
    recording.sample(0, kernel=[MODULE + 8])
    path = recording.write(tmp_path / "perf.data")
    assert counts(path) == {"swapper;bpf_prog_1_first": 1, "swapper;bpf_prog_2_second": 1,
                            "swapper;[unknown]": 1}
    assert info(path)["damage"] == []


@pytest.fixture
def with_settings(unshare, tmp_path):
    """Runs perfconv where kptr_restrict reads as given, and /proc/kallsyms is hidden or not."""
    def convert(path, kptr_restrict, is_hidden):
        (tmp_path / "setting").write_text(f"{kptr_restrict}\n")
        (tmp_path / "live").write_text(
            re.sub(r"(?m)^\w+", "0" * 16, kallsyms()) if is_hidden else kallsyms())
        script = ("mount --bind setting /proc/sys/kernel/kptr_restrict && "
                  'mount --bind live /proc/kallsyms && exec "$@"')
        return run(*unshare[1:], "sh", "-c", script, "sh", PERFCONV, "folded", path,
                   program=unshare[0])
    return convert


@pytest.mark.parametrize("kptr_restrict, cause", [
    (0, "perf_event_paranoid"), (1, "kptr_restrict"), (2, "kptr_restrict")])
def test_the_setting_that_hides_the_addresses_is_named(with_settings, tmp_path, kptr_restrict,
                                                       cause):
    path = recorded(tmp_path, MODULE + 4, TEXT + 0x110, release=os.uname().release)
    done = with_settings(path, kptr_restrict, is_hidden=True)
    assert re.findall(r"hidden by (\w+)", done.err) == [cause] and "not found" not in done.err
    assert kptr_restrict or "kptr_restrict" not in done.err
    done = with_settings(path, 0, is_hidden=False)
    assert (done.out, done.err) == ("swapper;read;open_it 1000\n", "")


def test_addresses_that_were_hidden_from_perf_need_a_list_of_the_same_boot(with_settings, tmp_path):
    def recorded_after_boot(seconds_earlier):
        boot = time.time_ns() - time.monotonic_ns() - seconds_earlier * 10**9
        recording = Recording(host=os.uname().nodename, release=os.uname().release,
                              more_features={29: struct.pack("<2I2Q", 1, 1, boot, 0)})
        recording.sample(0, kernel=[TEXT + 0x110])
        return recording.write(tmp_path / "perf.data")

    path = recorded_after_boot(0)
    assert "hidden by perf_event_paranoid" in with_settings(path, 0, is_hidden=True).err
    assert with_settings(path, 0, is_hidden=False).out == "swapper;read 1000\n"

    path = recorded_after_boot(600)
    done = with_settings(path, 0, is_hidden=False)
    assert "read" not in done.out and "were hidden when the recording" in done.err
    done = run("folded", path, "--kallsyms", "live")
    assert (done.out, done.err) == ("swapper;read 1000\n", "")
