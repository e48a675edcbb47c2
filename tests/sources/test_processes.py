import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.plane import eventually
from undrift.model.errors import RenderError
from undrift.tools.process import Limits, run, stop_all


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def test_input_larger_than_a_pipe_comes_back_whole():
    assert run("cat", ["cat"], Limits(), stdin=b"x" * 1_000_000) == b"x" * 1_000_000


def test_a_slow_tool_is_killed_with_its_children(tmp_path):
    with pytest.raises(RenderError, match="the tool was stopped after 1 s"):
        run("the tool", ["sh", "-c", "sleep 600 & echo $! > pid; wait"], Limits(1), cwd=tmp_path)
    eventually(lambda: is_gone((tmp_path / "pid").read_text().strip()))


def test_a_child_that_is_left_behind_neither_blocks_nor_survives():
    pid = run("the tool", ["sh", "-c", "sleep 600 & echo $!"], Limits()).decode().strip()
    eventually(lambda: is_gone(pid))


def test_an_interrupt_ends_the_tools_of_other_threads():
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, "the tool", ["sleep", "600"], Limits())
        eventually(lambda: stop_all() or running.done())
    assert str(running.exception()) == "the tool was killed"


def test_endless_output_is_cut_off():
    with pytest.raises(RenderError, match="printed more than 1000 bytes"):
        run("yes", ["yes"], Limits(output_bytes=1000))


def test_a_failure_gives_the_end_of_what_the_tool_said():
    script = "yes noise | head -100000 >&2; echo cause >&2; exit 3"
    with pytest.raises(RenderError, match=r"^the tool failed: \.\.\. .{1,1500} cause$"):
        run("the tool", ["sh", "-c", script], Limits())
