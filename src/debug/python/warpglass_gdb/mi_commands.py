"""cuda-gdb's MI commands: -cuda-focus-query, -cuda-focus-switch and -cuda-info-TOPIC."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import gdb

from . import commands, coordinates, focus, mi_stops, tables, thread_name

Result = dict[str, object]

ALIGNMENTS = {"left": -1, "centre": 0, "right": 1}


def _query(text: str) -> Result:
    """As in cuda-gdb, a host thread has no focus, and that is no error."""
    now = focus.selected()
    if any(coordinates.parse(text, now).values()):
        raise gdb.GdbError("-cuda-focus-query takes no numbers.  Use -cuda-focus-switch.")
    return {"CudaFocus": mi_stops.fields_of(now)} if now else {}


def _frame() -> Result:
    frame = gdb.newest_frame()
    fields: Result = {"level": 0, "addr": f"{frame.pc():#018x}", "func": frame.name() or "??"}
    if (place := frame.find_sal()).symtab:
        file = place.symtab
        fields |= {"file": file.filename, "fullname": file.fullname(), "line": place.line}
    return fields


def _switch(text: str) -> Result:
    """No stop is reported: the IDE that asks for this reads its views again by itself."""
    if not any(coordinates.parse(text, focus.current()).values()):
        raise gdb.GdbError("-cuda-focus-switch needs coordinates, such as `block 1 thread 7`.")
    if commands.switch_quietly(text):
        focus.forget_cached_thread()
        gdb.newest_frame().select()
        thread_name.update()
    return {"CudaFocus": mi_stops.fields_of(focus.required()), "frame": _frame()}


def _info(topic: str, text: str) -> Result:
    table = tables.get(topic, text)
    rows = [{**row, "filename": row.get("fullname", row.get("filename", ""))} for row in table.rows]
    header = [
        {
            "width": max([len(column.title), *(len(row[column.key]) for row in rows)]),
            "alignment": ALIGNMENTS[column.align],
            "col_name": column.key,
            "colhdr": column.title,
        }
        for column in table.columns
    ]
    body = [{column.key: row[column.key] for column in table.columns} for row in rows]
    return {table.name: {"nr_rows": len(body), "nr_cols": len(header), "hdr": header, "body": body}}


class _Command(gdb.MICommand):  # type: ignore[misc]
    def __init__(self, name: str, action: Callable[[str], Result]) -> None:
        super().__init__(name)
        self._action = action

    def invoke(self, words: list[str]) -> Result:
        return self._action(" ".join(words))


def install() -> None:
    _Command("-cuda-focus-query", _query)
    _Command("-cuda-focus-switch", _switch)
    for topic in tables.TOPICS:
        _Command(f"-cuda-info-{topic.replace(' ', '-')}", partial(_info, topic))
