"""All that is sound is converted, the rest is reported, and the status is 3."""
import gzip
import random
import struct
import subprocess

import pytest

from support import writer
from support.product import info, parse_folded, run
from support.programs import need
from support.writer import Event, Recording


@pytest.fixture
def hundred(plain):
    recording = Recording([Event(), Event("dummy", config=9)])
    app = recording.start(100, "app", plain)
    for _ in range(100):
        recording.sample(100, app.stack("main", "alpha"), period=1)
    return recording


def salvage(data):
    done = run("folded", input=data, status=3)
    return parse_folded(done.out)["app;main;alpha"], done.err


def offset_of(data, recording, sample):
    return data.index(recording.records[2 + sample])


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_a_file_cut_within_a_record(hundred, form):
    data = form(hundred)
    offset = offset_of(data, hundred, 60)
    samples, message = salvage(data[:offset + 20])
    assert samples == 60
    assert (f"truncated; used everything before offset {offset} and ignored the last 20 bytes"
            in message)
    assert info(input=data[:offset + 20], status=3)["damage"][0]["offset"] == offset


def test_a_file_cut_between_records_or_after_them(hundred):
    data = hundred.as_file()
    assert salvage(data[:offset_of(data, hundred, 60)])[0] == 60
    assert salvage(data[:-10])[0] == 100


def test_a_file_that_was_never_finished(hundred):
    samples, message = salvage(hundred.as_file(finished=False))
    assert samples == 100 and "never finished" in message


def test_a_compressed_file_that_is_cut(hundred):
    for data in (hundred.as_file(), hundred.as_pipe()):
        samples, message = salvage(gzip.compress(data, 0)[:offset_of(data, hundred, 70)])
        assert 60 < samples < 70 and "is truncated" in message
    assert salvage(gzip.compress(hundred.as_file())[:-4])[0] == 100


@pytest.mark.parametrize("header", [bytes(8), b"\x09\0\0\0\0\0\4\0", b"\xff" * 8])
def test_a_corrupt_header_costs_only_its_sample(hundred, header):
    data = hundred.as_file()
    offset = offset_of(data, hundred, 40)
    samples, message = salvage(data[:offset] + header + data[offset + 8:])
    assert samples == 99
    assert f"skipped {len(hundred.records[-1])} bytes at offset {offset}" in message


@pytest.mark.parametrize("place, cause",
                         [(56, "too short for its fields"), (8, "none of the recording's events")])
def test_a_corrupt_sample_costs_only_itself(hundred, place, cause):
    sample = hundred.records[50]
    hundred.records[50] = sample[:place] + struct.pack("<Q", 2**61) + sample[place + 8:]
    samples, message = salvage(hundred.as_file())
    assert samples == 99 and cause in message


def test_text_between_records_is_stepped_over(hundred):
    hundred.records.insert(50, b"[ perf record: Woken up 1 times to write data ]\n")
    assert salvage(hundred.as_pipe())[0] == 100


def test_corrupt_compressed_data_keeps_what_came_before(hundred):
    data = hundred.as_pipe(compress=writer.COMPRESSED)
    samples, message = salvage(data + hundred.record(writer.COMPRESSED, b"not zstd"))
    assert samples == 100 and "zstd" in message


@pytest.mark.parametrize("place", [16, 24, 32, 40])
def test_sizes_in_the_header_are_not_trusted(hundred, place):
    data = bytearray(hundred.as_file())
    data[place:place + 8] = struct.pack("<Q", 2**63 + 2**40)
    assert "corrupt" in run("folded", input=bytes(data), status=1).err


def test_a_condition_outranks_damage(hundred):
    data = hundred.as_file(finished=False)
    run("folded", "--fail-if", "unnamed>=0%", input=data, status=4)
    run("folded", "--fail-if", "unnamed>0%", input=data, status=3)


def test_a_size_that_swallows_other_records_is_noticed(hundred):
    sample = hundred.records[10]
    hundred.records[10] = sample[:6] + struct.pack("<H", 40 * len(sample)) + sample[8:]
    samples, message = salvage(hundred.as_file())
    assert samples == 100 and "size of a sample" in message


@pytest.mark.parametrize("text", [b"ok\n", b"one\ntwo\r\n"])
def test_text_before_a_record_whose_type_is_a_newline(hundred, text):
    hundred.records.insert(1, text)
    samples, message = salvage(hundred.as_pipe())
    assert samples == 100 and f"skipped {len(text)} bytes" in message


def test_a_simpleperf_file_is_named_and_is_not_damaged(hundred):
    hundred.more_features[129] = b"simpleperf_version\0" b"1.build\0"
    hundred.records.insert(0, hundred.record(32769, hundred.string("ffff0000 T _text\n")))
    done = run("folded", input=hundred.as_file())
    assert done.out == "app;main;alpha 100\n"
    assert "simpleperf" in done.err and "pprof_proto_generator.py" in done.err
    assert info(input=hundred.as_file())["inputs"][0]["recorder"] == "simpleperf"
    assert "simpleperf" not in run("folded", "--symfs", "/", input=hundred.as_file()).err


def test_the_first_simpleperf_is_known_by_its_command_line(hundred):
    for words, recorder in (("/bin/simpleperf record", "simpleperf"),
                            ("perf record simpleperf record", "perf")):
        hundred.more_features[11] = hundred.pack("I", len(words.split())) + b"".join(
            map(hundred.string, words.split()))
        assert info(input=hundred.as_file())["inputs"][0]["recorder"] == recorder


def test_a_hiperf_file_is_named_and_is_not_damaged(hundred):
    hundred.more_features = {11: hundred.string("hiperf record -d 1"), 192: bytes(4)}
    done = run("folded", input=hundred.as_file())
    assert done.out == "app;main;alpha 100\n" and "OpenHarmony's hiperf" in done.err
    assert "hiperf" not in run("folded", "--symfs", "/", input=hundred.as_file()).err
    described = info(input=hundred.as_file())["inputs"][0]
    assert (described["recorder"], described["command_line"]) == ("hiperf", "hiperf record -d 1")

    hundred.records[50] = hundred.record(writer.SAMPLE, hundred.records[50][8:-8])
    message = run("folded", "-q", input=hundred.as_file(), status=3).err
    assert "hiperf wrote part" in message and "corrupt" not in message


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_an_end_that_perf_left_in_zstd_is_not_damage(hundred, plain, form):
    """perf stops once a compressed record is full and zstd has taken all of its input."""
    chance = random.Random(1)
    app = hundred.start(200, "other", plain)
    for _ in range(20000):
        hundred.sample(200, app.stack("main", "beta"), period=chance.getrandbits(40))
    packed = subprocess.run([need("zstd"), "-1", "--no-check"], input=b"".join(hundred.records),
                            capture_output=True, check=True).stdout

    def ending_after(size):
        hundred.records = [hundred.record(writer.COMPRESSED, packed[:size])]
        return form(hundred)

    done = run("folded", input=ending_after(65527))
    assert parse_folded(done.out)["app;main;alpha"] == 100
    assert "perf did not write the end of its compressed data" in done.err
    assert ("ends in the middle of a record"
            in run("folded", input=ending_after(60000), status=3).err)
