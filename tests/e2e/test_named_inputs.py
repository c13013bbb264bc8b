"""Folded text and pprof profiles as inputs."""
import gzip
import random
import subprocess

import pytest

from support.product import TESTS, folded, info, run, stats
from support.programs import need
from support.protobuf import message


def refolded(text, *options, **more):
    return run("folded", *options, input=text if isinstance(text, bytes) else text.encode(), **more)


@pytest.mark.parametrize("text", [
    b"a;b 2\na;step 7 3\n", b"a;b 2\r\n\r\na;step 7 3",
    b"\xef\xbb\xbfa;b\t2  \n# made in 2020\na;step 7   3\n",
    "a;b 1\na;step 7 3\na;b 1.0\n".encode("utf-16"),
    gzip.compress(b"a;b 2e0\ra;step 7 3\r", mtime=0)])
def test_one_count(text):
    done = refolded(text)
    assert (done.out, done.err) == ("a;b 2\na;step 7 3\n", "")


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_tree_is_written_whole_and_in_order(threads):
    """Large enough to be cut into shares, of which some have too much text to be held at once."""
    rng = random.Random(1)
    names = ["f", "f.cold", "f g", "fg", "long" * 300]
    stacks = {";".join(rng.choices(names, k=rng.randint(1, 12))) for _ in range(12000)}
    lines = [f"{stack} {rng.randint(1, 99)}\n" for stack in sorted(stacks)]
    rng.shuffle(lines)
    assert refolded("".join(lines), "-j", threads).out == "".join(sorted(lines))


@pytest.mark.slow
def test_the_most_repetitive_profile_that_is_written_is_not_taken_for_a_bomb():
    text = "".join(f"{'r;' * depth}r 1\n" for depth in range(4000, 10000))
    packed = run("pprof", input=text.encode()).stdout
    assert len(gzip.decompress(packed)) > max(32 << 20, 150 * len(packed))
    assert stats(input=packed)["rows"][0]["total"] == 6000


def test_two_counts_or_names_that_all_end_in_numbers():
    done = refolded("a;b 1 2\na;gone 5 0\n")
    assert done.out == "a;b 1 2\na;gone 5 0\n" and "--counts 1" in done.err
    assert stats(input=b"a;b 1 2\n")["rows"][0]["function"] == "b"
    assert stats("--counts", "1", input=b"a;b 1 2\n")["rows"][0]["function"] == "b 1"
    assert refolded("a;b 1 2\n", "--event", "baseline").out == "a;b 1\n"


def test_a_second_count_that_is_all_zeros_is_not_replaced_by_the_first():
    assert "no samples" in refolded("a;b 5 0\n", status=1).err


def test_fractions_are_added_exactly(tmp_path):
    (tmp_path / "whole").write_text("a 1\nb 9007199254740993\n")
    (tmp_path / "parts").write_text("a 0.1\na .2\nc 1.25e-1\n")
    assert run("folded", "whole").out == "a 1\nb 9007199254740993\n"
    expected = "a 1.3\nb 9007199254740993\nc 0.125\n"
    assert run("folded", "whole", "parts").out == run("folded", "parts", "whole").out == expected
    run("pprof", "parts", "whole", "-o", "out.pb.gz")
    assert run("folded", "out.pb.gz").out == expected


def test_bad_lines_are_reported_by_number():
    done = refolded("a;b 2\nno count\na;c -1\n\na;d 1,5\na;e 4\n", status=3)
    assert done.out == "a;b 2\na;e 4\n"
    assert [line.split()[4] for line in done.err.splitlines()] == ["2", "3", "5"]
    assert "2^63" in refolded("a 1e30\n", status=1).err


def test_marks_are_kept_but_are_no_part_of_a_name():
    text = "app;f_[j];g_[i];read_[k] 1\n"
    assert refolded(text).out == text
    assert {row["function"] for row in stats(input=text.encode())["rows"]} == {"app", "f", "g",
                                                                               "read"}


def test_our_own_outputs_read_back_the_same(record, nest):
    path = record("-g", nest, "family", "deep", "kernel", events="-e cpu-clock -e page-faults")
    run("pprof", path, "-o", "out.pb.gz")
    for options in ("", "--tid --all --srcline --addrs", "--weight samples", "--event page-faults",
                    "--no-inline --comms odd_name"):
        text = run("folded", path, *options.split()).out
        assert run("folded", "out.pb.gz", *options.split()).out == text
        assert refolded(text).out == text
    assert info("out.pb.gz")["truncated_percent"] == info(path)["truncated_percent"] > 0


def test_a_profile_that_pprof_has_rewritten(simple, pprof):
    run("pprof", simple, "-o", "out.pb.gz")
    pprof("-proto", "-output", "merged.pb.gz", "out.pb.gz", "out.pb.gz")
    assert folded("merged.pb.gz") == folded(simple, simple)


def test_profiles_from_gos_runtime(pprof):
    subprocess.run([need("go"), "run", TESTS / "programs/profiled.go"], check=True)
    assert folded("heap.pb.gz", "--event", "alloc_objects").most_common(1)[0][1] >= 1000
    for name, unit in (("cpu", "nanoseconds"), ("heap", "bytes")):
        ours = stats(f"{name}.pb.gz")
        top = pprof("-top", f"-unit={unit}", f"{name}.pb.gz")
        assert ours["unit"] == unit and f"of {ours['total']}" in top
        assert ours["rows"][0]["function"] == top.split("cum%\n")[1].split()[5]


def test_a_profile_that_is_cut_or_corrupt(simple):
    whole = gzip.decompress(run("pprof", simple).stdout)
    assert "truncated" in refolded(whole[:-3], status=1).err
    stray = b"\x12\x07\x0a\x01\x63\x12\x02\x01\x01"  # a sample at location 99
    done = refolded(whole + stray, status=3)
    assert done.out == run("folded", simple).out and "location that does not exist" in done.err
    for place in range(0, len(whole), 7):
        refolded(whole[:place] + b"\xff" + whole[place + 1:], status=(0, 1, 3))


def test_text_that_is_cut_within_its_compression_keeps_its_whole_lines():
    text = b"a;b 12\na;c 345\n"
    done = refolded(gzip.compress(text, compresslevel=0)[:-len(b"5\n") - 8], status=3)
    assert done.out == "a;b 12\n" and "the compressed file is truncated" in done.err


@pytest.mark.parametrize("text, options, reason", [
    ("# a comment\n\n", "", "only blank lines and comments"),
    ("a;b 0\n", "", "every count in the input is 0"),
    ("a;b 1\n", "--pids 1", "no PIDs, TIDs, CPUs or timestamps")])
def test_text_that_cannot_give_what_is_asked(text, options, reason):
    assert reason in refolded(text, *options.split(), status=1).err


def test_fractions_give_way_to_counts_that_are_too_large_for_them(tmp_path):
    assert refolded("a 4000000000000000000\nb 1.5\nc 1.4\n").out == (
        "a 4000000000000000000\nb 2\nc 1\n")
    (tmp_path / "large").write_text("a 4000000000000000000\n")
    (tmp_path / "fine").write_text("a 0.001\n")
    assert "too many decimal places" in run("folded", "large", "fine", status=1).err


def unsymbolized(*samples):
    """A profile with one location in a library and one outside any. A sample is (value, ids)."""
    strings = [b"", b"hits", b"count", b"/lib/libfoo.so", b"lost-samples:3"]
    return message(
        (1, message((1, 1), (2, 2))),
        *((2, message(*((1, each) for each in ids), (2, value))) for value, ids in samples),
        (3, message((1, 1), (2, 0x1000), (3, 0x2000), (5, 3))),
        (4, message((1, 1), (2, 1), (3, 0x1010))), (4, message((1, 2), (3, 0x9000))),
        *((6, text) for text in strings), (13, 4))


def test_a_profile_without_names(pprof, tmp_path):
    (tmp_path / "in.pb").write_bytes(unsymbolized((5, [1, 2]), (2, [])))
    assert "of 7 total" in pprof("-top", "-symbolize=none", "in.pb")
    done = run("folded", "in.pb")
    assert done.out == "[unknown] 2\n[unknown];[libfoo.so] 5\n"
    assert "use the perf.data that it was made from" in done.err
    assert info("in.pb")["inputs"][0]["lost"] == 3
    assert "has no timestamps" in run("folded", "in.pb", "--time", "1,2", status=1).err


def test_negative_values_are_left_out_and_counted():
    done = refolded(unsymbolized((5, [1]), *[(-1, [1])] * 11), status=3)
    assert done.out == "[libfoo.so] 5\n"
    assert done.err.count("a negative value") == 8 and "and 3 more corrupt parts" in done.err
