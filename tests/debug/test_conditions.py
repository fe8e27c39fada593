"""The stub's own evaluation of conditions agrees with gdb's."""

import re

from debugger import Debugger, at, focus, value

CONDITIONS = [
    "own.ratio > 5.5f",
    "own.ratio != own.ratio",
    "!(own.ratio <= 8) && id != 60",
    "own.weight < -2.75 || samples[63 - id].weight * 2 >= 6.4",
    "(samples + id)->levels[1] / 3.0 == -4",
    "(int) (own.ratio * 7.f) % 16 == 3 && id != 40",
    "own.ratio == 1.f / 7",
    "own.ratio == 1. / 7",
    "id + bias > 4e9",
    "-own.weight * gain > 5 + (own.flag >> 7)",
    "(id & 1 ? own.weight : 0.5) > 2.95",
    "(float) threadIdx.x / 2 == 16.5",
]


def test_conditions_hold_where_gdb_says(history: Debugger) -> None:
    """With a `$variable` in it, a condition is left to gdb."""
    commands = ["set $zero = 0", f"break {at('grade')} if 0"]
    for number, condition in enumerate(CONDITIONS):
        compile_it = (
            f"conditions.compiled({condition!r}, gdb.breakpoints()[0].locations[0].address)"
        )
        commands.append(f"python from warpglass_gdb import conditions; print(bool({compile_it}))")
        commands.append(f'dprintf {at("grade")},"<%d>",id')
        commands.append(f"condition {number + 2} {{before}}({condition})")

    def hits(before):
        found = []
        # One at a time, since the stub reports a thread for which any breakpoint there holds.
        runs = [("disable", f"enable {n + 2}", "run grade") for n in range(len(CONDITIONS))]
        filled = [each.replace("{before}", before) for each in commands]
        outputs = history(*filled, *(command for run in runs for command in run))
        assert [each.strip() for each in outputs[2 : len(commands) : 3]] == ["True"] * len(runs)
        for output in outputs[len(commands) + 2 :: 3]:
            found.append([int(each) for each in re.findall(r"<(\d+)>", output)])
        return found

    ours = hits("")
    assert ours == hits("$zero || ")
    assert ours[1] == [40] and ours[6] == [1] and ours[7] == [] and ours[8] == [0, 1, 2, 3, 4]
    assert sum(map(bool, ours)) == len(CONDITIONS) - 1


def test_a_long_ignore_count_is_exact(lesson: Debugger) -> None:
    *_, hit, index, _, left, _ = lesson(
        *("break 8 if a[i] >= 100.0", "ignore 1 600", "run", "print i"),
        *("python gdb.execute('ignore 1 150'); gdb.execute('tbreak 8 if i == 800')", "c", "c"),
    )
    assert focus(hit) == "(2,0,0) (188,0,0)" and value(index) == "700"
    assert focus(left) == "(3,0,0) (32,0,0)"


def test_what_is_left_of_it_comes_back(lesson: Debugger) -> None:
    *_, table = lesson("break 8", "ignore 1 900", "break 7 if i == 512", "run", "info break")
    assert "ignore next 388 hits" in table


def test_break_and_hbreak_at_one_line_are_two_breakpoints(history: Debugger) -> None:
    *_, first, _, _, second = history(
        f"break {at('grade')} if id == 35",
        f"hbreak {at('grade')} if id == 3",
        "run grade",
        "print id",
        "delete 2",
        "continue",
        "print id",
    )
    assert (value(first), value(second)) == ("3", "35")
