"""gdb, as the page drives it."""

import os
import signal
from pathlib import Path

import pytest

from harness.processes import wait_until
from ui.client import ACTOR, Refused, line_of


def place(debug):
    focus = debug["focus"]
    return debug["frame"]["line"], focus["block"], focus["thread"]


def test_a_session(server):
    server.break_at("FILL", condition="blockIdx.x == 1 && t == 37")
    debug = server.debug()
    assert place(debug) == (line_of("FILL"), 1, 37) and debug["frame"]["file"] == str(ACTOR)
    assert (debug["focus"]["kernel"], debug["focus"]["gridSize"]) == ("reverse", [3, 1, 1])
    assert debug["stop"]["reason"] == "breakpoint-hit"
    assert place(server.move("next")) == (line_of("BARRIER"), 1, 37)
    assert server.value("tile[t]") == "371"
    assert place(server.move("reverse-next")) == (line_of("FILL"), 1, 37)
    assert place(server.act("focus", block=1, thread=40))[1:] == (1, 40)
    assert server.value("t") == "40"

    before = server.state
    assert server.reload() == before and before["breakpoints"][0]["number"] == 1
    server.call("move", move="continue")
    assert server.finish()["status"] == 0 and server.output() == "first 631\n"
    assert server.state["debug"] is None and server.state["breakpoints"][0]["number"] is None


def test_with_no_breakpoint_the_first_kernel_stops(server):
    assert place(server.debug()) == (line_of("FIRST"), 0, 0)
    with pytest.raises(Refused, match="^400: .*outermost frame"):
        server.call("move", move="finish")
    with pytest.raises(Refused, match="^400: `thread` has to be"):
        server.call("focus", block=0, thread=64)


def test_the_console_shares_the_breakpoints(server):
    server.break_at("FILL")
    server.debug()
    assert server.call("console", command='print "é\\t"')["text"] == '$1 = "é\\t"\n'
    assert "No symbol" in server.call("console", command="print nothing")["error"]
    assert "several lines" in server.call("console", command="define x")["error"]
    server.call("console", command="delete 1")
    server.call("console", command=f"break actor.cu:{line_of('ODD')} if t == 5")
    (known,) = server.reload()["breakpoints"]
    assert (known["line"], known["condition"]) == (line_of("ODD"), "t == 5")
    assert place(server.act("console", command="continue")) == (line_of("ODD"), 0, 5)
    assert place(server.act("console", command="cuda thread 7")) == (line_of("ODD"), 0, 7)
    assert server.output("gdb").count("No symbol") == 1
    server.call("console", command="kill")
    assert server.finish()["outcome"] == "stopped"


def test_a_bad_condition_is_told_at_its_breakpoint(server):
    server.debug()
    server.break_at("FILL", condition="nothing == 1")
    assert "No symbol" in server.reload()["breakpoints"][0]["error"]
    with pytest.raises(Refused, match="one line"):
        server.break_at("FILL", condition="1\n-gdb-exit")


def test_a_running_program_takes_breakpoints_and_pauses(server):
    server.break_at("READ")
    server.start("debug", "spin")
    server.see("spinning")
    with pytest.raises(Refused, match="^409: The program is running"):
        server.call("mi", commands=["-stack-list-frames"])
    server.break_at("SPIN")
    debug = server.await_stop()
    assert (debug["stop"]["reason"], debug["frame"]["line"]) == ("breakpoint-hit", line_of("SPIN"))
    server.break_at()
    server.call("move", move="continue")
    assert server.move("pause")["focus"]["kernel"] == "spin"


def test_a_pause_may_cross_a_stop(server):
    server.break_at("SPIN")
    epoch = server.debug("spin")["epoch"]
    for move in ["continue", "next", "reverse-next"] * 15:
        server.call("move", move=move)
        server.call("move", move="pause")
        epoch = server.await_stop(epoch)["epoch"]
        assert server.value("blockDim.x") == "32"


def test_a_pause_on_the_host_shows_the_users_code(server):
    server.start("debug", "echo ready")
    server.see("[ready]")
    frame = server.move("pause")["frame"]
    assert (frame["function"], frame["line"]) == ("main", line_of("READ"))


@pytest.mark.parametrize(("kind", "word"), [("race", "RACE"), ("leak", "LEAK")])
def test_debugging_at_a_finding(server, kind, word):
    debug = server.debug("stray", until={"kind": kind, "file": str(ACTOR), "line": line_of(word)})
    assert debug["frame"]["line"] == line_of(word) and debug["checks"]
    assert ("error[race]" in debug["text"]) == (kind == "race")


def test_a_stop_inside_an_atomic_shows_its_call(server):
    until = {"kind": "race", "file": str(ACTOR), "line": line_of("TALLY")}
    stops = [server.debug("tally", until=until), server.move("other-access")]
    assert {(each["frame"]["file"], each["frame"]["line"]) for each in stops} == {
        (str(ACTOR), line_of(word)) for word in ("TALLY", "TOTAL")
    }


@pytest.mark.parametrize("is_running", [False, True])
def test_gdb_dying(server, is_running):
    server.debug("spin")
    if is_running:
        server.call("move", move="continue")
    (gdb,) = (p for p in server.processes() if Path(f"/proc/{p}/comm").read_text() == "gdb\n")
    os.kill(gdb, signal.SIGKILL)
    job = server.finish()
    assert job["outcome"] == "failed" and "gdb has ended unexpectedly" in job["message"]
    assert server.state["debug"] is None
    with pytest.raises(Refused, match="^409"):
        server.call("move", move="next")
    wait_until(lambda: server.processes() == [server.process.pid])
    assert place(server.debug("reverse")) == (line_of("FIRST"), 0, 0)
