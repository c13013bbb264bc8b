"""Every form that a recording comes in gives the same stacks."""
import gzip
import lzma
import subprocess

import pytest

from support.perf import script_stacks
from support.product import counts, folded, info, run
from support.programs import need
from support.writer import COMPRESSED, COMPRESSED2, TEXT, USER, Event, Recording

EXPECTED = {"app;main;alpha": 200, "app;main;omega;beta": 100}
EVERY_FIELD = ("identifier ip tid time addr id stream_id cpu period callchain raw branches regs "
               "stack weight data_src transaction regs_intr phys_addr cgroup data_page code_page")


def recorded(plain, *events, with_id=True, **form):
    recording = Recording(list(events) or [Event()], **form)
    app = recording.start(100, "app", plain, with_id=with_id)
    for index in range(300):
        names = ("main", "alpha") if index % 3 else ("main", "omega", "beta")
        recording.sample(100, app.stack(*names), period=index + 1, raw=b"payload")
    return recording


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("form, how", [
    ({}, {}), ({"endian": ">"}, {}), ({"endian": ">", "long_size": 4}, {}), ({"long_size": 4}, {}),
    ({"attr_size": 64}, {}), ({"attr_size": 96}, {}), ({}, {"compress": COMPRESSED})])
def test_forms_that_perf_reads_too(plain, tmp_path, form, how, pipe):
    path = recorded(plain, **form).write(tmp_path / "perf.data", pipe, **how)
    assert counts(path) == EXPECTED
    assert info(path)["inputs"][0]["host"] == "testhost"
    # perf 6.1 cannot swap the features in a pipe, nor find the ids after a short attr there.
    if not pipe or not ("endian" in form or "attr_size" in form):
        need("perf")
        assert script_stacks(path) == folded(path)


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("form, how", [
    ({"attr_size": 136}, {}), ({"attr_size": 400}, {}), ({}, {"compress": COMPRESSED, "piece": 90}),
    ({}, {"compress": COMPRESSED2, "piece": 61}), ({"endian": ">"}, {"compress": COMPRESSED2})])
def test_forms_of_newer_perfs(plain, tmp_path, form, how, pipe):
    recording = recorded(plain, Event(), Event("dummy", config=9), **form)
    assert counts(recording.write(tmp_path / "perf.data", pipe, **how)) == EXPECTED


@pytest.mark.parametrize("endian", "<>")
def test_every_field_at_once(plain, tmp_path, endian):
    recording = recorded(plain, Event(fields=EVERY_FIELD, branch_type=1 << 17), endian=endian)
    assert counts(recording.write(tmp_path / "perf.data")) == EXPECTED


def zstd(data):
    return subprocess.run([need("zstd")], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("pack", [
    bytes, gzip.compress, lzma.compress, zstd,
    lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:])])
def test_whole_files_compressed_and_through_standard_input(plain, tmp_path, pack, pipe):
    recording = recorded(plain)
    path = tmp_path / "any name"
    path.write_bytes(pack(recording.as_pipe() if pipe else recording.as_file()))
    assert counts(path) == counts(input=path.read_bytes()) == EXPECTED
    with path.open() as redirected:
        assert counts("-", stdin=redirected) == EXPECTED


def test_a_directory_has_mappings_in_one_file_and_their_samples_in_another(plain, tmp_path):
    recording = recorded(plain, more_features={24: (1).to_bytes(8, "little")})
    side_band, samples, recording.records = recording.records[:2], recording.records[2:], []
    directory = tmp_path / "perf.data"
    directory.mkdir()
    recording.write(directory / "data")
    for number, part in enumerate([samples[::2], [], samples[1::2], side_band]):
        (directory / f"data.{number}").write_bytes(b"".join(part))
    assert counts() == counts(directory / "data") == EXPECTED
    assert "name the directory" in run("folded", input=recording.as_file(), status=1).err
    run("folded", directory, "-o", directory / "data.2", status=2)


def test_a_kcore_directory_brings_its_kernels_symbols(tmp_path):
    directory = tmp_path / "perf.data"
    (directory / "kcore_dir").mkdir(parents=True)
    (directory / "kcore_dir/kallsyms").write_text(
        f"{TEXT:x} T _text\n{TEXT + 0x100:x} T kept_with_it\n{TEXT + 0x200:x} T _etext\n")
    recording = Recording()
    recording.kernel()
    recording.sample(0, kernel=[TEXT + 0x110])
    recording.write(directory / "data")
    assert counts(directory) == counts(directory / "data") == {"swapper;kept_with_it": 1}
    need("perf")
    assert script_stacks(directory) == folded(directory)


@pytest.mark.parametrize("pipe", [False, True])
def test_unknown_records_and_features_are_skipped_and_counted(plain, tmp_path, pipe):
    recording = recorded(plain, more_features={77: b"from the future!"})
    recording.records.insert(5, recording.record(45, b"a kernel's record 24 long"[:24]))
    recording.records.insert(9, recording.record(200, b"odd size"[:5]))
    path = recording.write(tmp_path / "perf.data", pipe)
    assert counts(path) == EXPECTED
    described = info(path)["inputs"][0]
    assert (described["unknown_records"], described["unknown_features"]) == (2, 1)


def test_unknown_sample_fields_are_refused_by_name(plain, tmp_path):
    recording = recorded(plain, Event(fields="ip tid future"))
    for data in (recording.as_file(), recording.as_pipe()):
        assert "sample_type" in run("folded", input=data, status=1).err


def test_a_build_id_table_with_the_stray_padding_of_perf_6_12(plain, tmp_path):
    recording = recorded(plain, with_id=False)
    recording.build_ids = [("/first", b"\1" * 20, USER)]
    table = recording.build_id_records(0) + bytes(36)
    recording.build_ids = [(plain, b"\2" * 20, USER)]
    recording.more_features[2] = table + recording.build_id_records(0) + bytes(36)
    recording.build_ids = []
    assert info(recording.write(tmp_path / "perf.data"))["objects"][0]["build_id"] == "02" * 20
