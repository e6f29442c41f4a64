"""Output that nobody reads gives the exit status 141: never 1, which means "nothing is due"."""

import json
import os
from pathlib import Path

import pytest

DESCRIPTORS = {"stdin": 0, "stdout": 1, "stderr": 2}
GENERATE = "generate crawl/crawldb crawl/segments"
NOTHING_DUE = f"{GENERATE} -D generate.min.score=5"

pytestmark = pytest.mark.usefixtures("one_url_injected")


def run(nutchpy, line, broken="", closed=""):
    """The exit status, and what the streams that work were given."""

    def close():
        for name in closed.split():
            os.close(DESCRIPTORS[name])

    reader, writer = os.pipe()
    os.close(reader)
    streams = dict.fromkeys(broken.split(), writer)
    with nutchpy.start(*line.split(), preexec_fn=close, **streams) as process:
        os.close(writer)
        said = "".join(filter(None, process.communicate()))
    assert "Traceback" not in said and "internal error" not in said, said
    return process.returncode, said


@pytest.mark.slow
@pytest.mark.parametrize("how", ["broken", "closed"])
@pytest.mark.parametrize(
    "line",
    [
        GENERATE,
        NOTHING_DUE,
        "status",
        "sql select(1)",  # writes nothing until the last flush
        "-help",  # printed by click
    ],
)
def test_lost_results(nutchpy, line, how):
    assert run(nutchpy, line, **{how: "stdout"})[0] == 141


@pytest.mark.slow
@pytest.mark.parametrize("how", ["broken", "closed"])
def test_lost_progress_lines_do_not_stop_the_work(nutchpy, how):
    status, said = run(nutchpy, GENERATE, **{how: "stderr"})
    assert status == 141
    assert f"Generator: segment: {nutchpy.segments()[0]}" in said
    assert run(nutchpy, NOTHING_DUE, **{how: "stderr"})[0] == 141


@pytest.mark.slow
@pytest.mark.parametrize("how", ["broken", "closed"])
@pytest.mark.parametrize("line", ["", "genrate", "generate nowhere segments"])
def test_a_failure_that_cannot_be_told_is_still_a_failure(nutchpy, line, how):
    assert run(nutchpy, line, **{how: "stdout stderr"})[0] == 255


def test_a_quiet_step_needs_no_streams(nutchpy):
    assert run(nutchpy, f"{GENERATE} -quiet", closed="stdin stdout stderr")[0] == 0
    assert len(nutchpy.segments()) == 1


def test_closed_input_is_empty(nutchpy):
    status, said = run(nutchpy, "filterchecker -stdin", closed="stdin")
    assert (status, len(said.splitlines())) == (0, 1)


def test_the_report_gives_the_same_status(nutchpy):
    run(nutchpy, f"{GENERATE} -report report.json", broken="stdout")
    assert json.loads(nutchpy.read("report.json"))["exit_status"] == 141


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="no /dev/full")
def test_output_to_a_full_disk_is_a_failure(nutchpy):
    with Path("/dev/full").open("w") as full, nutchpy.start("status", stdout=full) as process:
        _, errors = process.communicate()
    assert process.returncode == 255
    assert errors == "nutchpy: standard output: No space left on device\n"
