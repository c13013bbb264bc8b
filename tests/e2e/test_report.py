"""What `report` writes. tests/browser has what the page makes of it."""
import base64
import gzip
import json
import os
import random
import re
import subprocess

import pytest

from support.product import TESTS, run, stats
from support.pt import BUSY
from support.service import FUNCTIONS, write_service
from support.writer import Event, Recording


@pytest.fixture
def service(built, tmp_path):
    return write_service(built("plain.c", "-g"), tmp_path / "service.data")


def packs(*arguments, **more):
    """The JSON of the index, and then of each job."""
    found = re.findall(r'<script type="text/plain" class="\w+">(.*?)</script>',
                       run("report", *arguments, **more).out)
    return [json.loads(gzip.decompress(base64.b64decode(text)).split(b"\0")[0]) for text in found]


@pytest.mark.parametrize("options", [[], ["--limit", 30]])
def test_the_file_does_not_depend_on_the_number_of_threads(record, nest, options):
    recording = record("-g -F 20000", nest, "leaf", "deep", "thread")
    assert len({run("report", recording, "-j", count, *options).out for count in (1, 4)}) == 1


@pytest.mark.parametrize("limit", [1_000_000, 1000])
def test_nor_does_that_of_a_trace_or_of_branch_stacks(traced, built, plain, tmp_path, limit):
    traced(built("flows.c", "-static -g"), "recursion", "threads").encode(
        tmp_path / "trace", cpus=2, timing="cyc", **BUSY)
    recording = Recording([Event("cycles", 0, fields="ip tid time period branches", branch_type=8)])
    app = recording.start(100, "app", plain)
    for number in range(30_000):
        ends = [app.start(FUNCTIONS[number % prime % 5]) for prime in (7, 11, 13, 17)]
        recording.sample(100, tid=100 + number % 3, ip=ends[0], branches=list(zip(ends, ends[1:])))
    recording.write(tmp_path / "branches")
    assert len({run("report", "trace", "branches", "-j", count, "--limit", limit).out
                for count in (1, 4)}) == 1


def test_a_tree_with_many_leaves_under_each_caller_is_pruned_to_the_limit():
    draw = random.Random(1).randrange
    stacks = {tuple(f"f{draw(4)}" for _ in range(6)) + (f"leaf{draw(50)}",): 1 + draw(9)
              for _ in range(30_000)}
    text = "".join(f"{';'.join(stack)} {count}\n" for stack, count in stacks.items()).encode()
    one, many = (packs("-", "--limit", 3000, "-j", count, input=text)[1] for count in (1, 4))
    assert one == many
    (_, nodes), (_, frames) = one["tree"]["frame"], one["frames"]["function"]
    assert 1000 < nodes <= 3000 + 2 * (frames + 1) + 1

    chains = one["events"][0]["chains"]["function"]
    assert {group["name"]: group["containing"] for group in chains["groups"]} == {
        name: sum(count for stack, count in stacks.items() if name in stack)
        for name in set().union(*stacks)}
    assert [chain["count"] for chain in chains["frequent"]] == sorted(stacks.values())[:-41:-1]


def test_the_page_names_nothing_to_fetch(service):
    text = run("report", service).out
    assert set(re.findall(r"\w+://[^\s\"]*", text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r"^import |@import url|url\(|<link| src=", text, re.M)


def test_the_reference_is_the_first_input_or_the_base(service, simple):
    for arguments, names, reference in [
        ([service, simple], [service, simple], 0),
        ([service, simple, "--base", simple], [service, simple], 1),
        ([service, "--base", simple], [simple, service], 0),
    ]:
        index, *jobs = packs(*arguments)
        assert [job["input"]["name"] for job in jobs] == list(map(str, names))
        assert index["reference"] == reference
    assert "just one --base" in run("report", service, "--base", simple, "--base", simple,
                                    status=2).err


def test_it_opens_on_the_chosen_events(service):
    _, job = packs(service, "--event", "page-faults", "--per", "cpu-clock", "--weight", "samples")
    assert [event["name"] for event in job["events"]] == ["page-faults", "cpu-clock"]
    assert job["opensOnRatio"] and sum(event["total"] for event in job["events"]) == 900


def test_a_damaged_job_is_shown_and_a_missing_one_leaves_no_file(service, simple, tmp_path):
    simple.write_bytes(service.read_bytes()[:20_000])
    _, whole, cut = packs(service, simple, status=3)
    assert (whole["input"]["faults"], cut["input"]["faults"] > 0) == (0, True)
    run("report", service, "absent.data", "-o", "report.html", status=1)
    assert not (tmp_path / "report.html").exists()


def test_source_is_embedded_only_on_request_and_only_once(service):
    assert packs(service)[0]["sources"] == []
    text, = packs(service, service, "--source")[0]["sources"]
    used = {int(row["line"].rsplit(":")[-1]) for row in stats(service, "--by", "line")["rows"]}
    lines = (TESTS / "programs/plain.c").read_text().splitlines()
    assert text.splitlines() == [line if used & set(range(number - 3, number + 4)) else ""
                                 for number, line in enumerate(lines, 1)] != lines


@pytest.fixture
def built_elsewhere(tmp_path):
    subprocess.run(["gcc", "-g", f"-fdebug-prefix-map={TESTS}=/nonexistent/tree",
                    TESTS / "programs/plain.c", "-o", "app"], check=True)
    return write_service(tmp_path / "app", tmp_path / "app.data")


def test_a_source_map_changes_whole_names(built_elsewhere):
    done = run("report", built_elsewhere, "--source-map", f"/nonexistent/tr={TESTS}")
    assert "/nonexistent/tree/programs/plain.c: it was not found; if they have moved" in done.err
    for rule in f"/nonexistent/tree={TESTS}", f"/nonexistent/tree/={TESTS}/":
        index, _ = packs(built_elsewhere, "--source-map", "/other=/", "--source-map", rule)
        assert "void omega" in index["sources"][0]
    assert "FROM=TO" in run("report", built_elsewhere, "--source-map", "src", status=2).err


@pytest.mark.parametrize("make, fault", [
    (os.mkfifo, "it is not a regular file"),
    (lambda path: path.write_bytes(b"a\0b"), "it is not text"),
    (lambda path: path.write_bytes(b"\n" * (4 * 2**20 + 1)), "it is too large"),
], ids=range(3))
def test_only_regular_files_of_text_are_read(built_elsewhere, tmp_path, make, fault):
    make(tmp_path / "plain.c")
    index, job = packs(built_elsewhere, "--source-map", f"/nonexistent/tree/programs={tmp_path}")
    assert (index["sources"], job["sources"][0]["fault"]) == ([], fault)


def faults(*arguments):
    index, job = packs(*arguments)
    assert "hunter2" not in str(index)
    return {source["fault"] for source in job["sources"]}


@pytest.mark.parametrize("name", ["id_key", ".env", "notes.txt", "link.c"])
def test_debug_information_cannot_name_what_is_no_source(tmp_path, name):
    (tmp_path / "app.c").write_text(f'#line 1 "{tmp_path / name}"\n' + "".join(
        f"void {function}(void) {{}} " for function in [*FUNCTIONS, "main"]))
    subprocess.run(["gcc", "-g", "-w", "app.c", "-o", "app"], check=True)
    for secret in "id_key", ".env", "notes.txt":
        (tmp_path / secret).write_text("hunter2\n")
    (tmp_path / "link.c").symlink_to("id_key")
    recording = write_service(tmp_path / "app", tmp_path / "app.data")
    assert faults(recording, "--source") == {"its name does not look like that of a source file"}


def test_a_pprof_profile_has_source_only_from_where_the_map_says(service):
    run("pprof", service, "-o", "kept.pb.gz")
    assert faults("kept.pb.gz", "--source") == {"no debug information refers to it"}
    assert faults("kept.pb.gz", "--source-map", f"{TESTS}={TESTS}") == {None}


def test_a_database_has_source_only_from_within_itself(tmp_path):
    (tmp_path / "db/src").mkdir(parents=True)
    (tmp_path / "tree").mkdir()
    (tmp_path / "db/src/own.c").write_text("int own;\n")
    (tmp_path / "secret.c").write_text("hunter2\n")
    (tmp_path / "db/src/link.c").symlink_to(tmp_path / "secret.c")
    refused = {"it is not in the database"}
    for name, wanted in [("./src/own.c", {None}), ("./src/link.c", refused),
                         ("./src/../../secret.c", refused), (tmp_path / "secret.c", refused),
                         ("/build/../secret.c", refused), ("/absent.c", refused)]:
        (tmp_path / "db/experiment.xml").write_text(
            '<?xml version="1.0"?><HPCToolkitExperiment version="2.2"><SecCallPathProfile>'
            '<SecHeader><MetricTable><Metric i="0" n="WORK (I)"/></MetricTable></SecHeader>'
            f'<SecCallPathProfileData><PF n="main" f="{name}" l="1"><M n="0" v="1"/><S l="1">'
            '<M n="0" v="1"/></S></PF></SecCallPathProfileData></SecCallPathProfile>'
            '</HPCToolkitExperiment>')
        assert faults("db", "--source-map", "/build=tree") == wanted, name


def test_jobs_of_any_format_have_only_what_that_knows(service, plain, traced, tmp_path):
    trace = tmp_path / "trace.data"
    traced(plain, from_entry=True, status=1 + len(str(plain))).encode(trace)
    run("pprof", service, "-o", "kept.pb.gz")
    _, *jobs = packs(service, trace, "kept.pb.gz", "-", "--limit", 200, input=b"main;work 3\n")
    has = [(job["moments"]["row"][1] > 0, job["spots"]["high"][1] > 0, "traced" in job)
           for job in jobs]
    assert has == [(True, True, False), (True, True, True), (False, True, False),
                   (False, False, False)]
