"""The `cuda` command, which shows and moves the focus."""

from __future__ import annotations

import dataclasses

import gdb

from . import census, coordinates, focus, mi_stops, stops, stub
from .coordinates import CLUSTER_NAMES, NAMES, Wanted, allows
from .focus import WARP_SIZE, Dim3, Focus
from .interpreters import IS_UNDER_IDE


def _invalid(why: str) -> gdb.GdbError:
    return gdb.GdbError(f"Invalid coordinates requested: {why}. CUDA focus unchanged.")


def _number(wanted: Wanted, name: str) -> int | None:
    return next(iter(wanted.get(name, ())), None)


def _rank_in(size: Dim3, numbers: list[int | None], now: int, whole: str) -> int:
    old = size.place_of(now)
    given = [old[axis] if number is None else number for axis, number in enumerate(numbers)]
    place = Dim3(*given, *[0] * (3 - len(given)))
    if place.x >= size.x or place.y >= size.y or place.z >= size.z:
        raise _invalid(f"{place} is outside the {whole} of {size}")
    return size.rank_of(place)


def _kernel_of(wanted: Wanted, now: Focus) -> Focus:
    names = ("device", "kernel", "grid")
    if all(allows(wanted, name, now.coordinates()[name]) for name in names):
        return now
    others = census.launches({name: wanted.get(name, []) for name in names})
    if not others and (wanted.get("kernel") or wanted.get("grid")):
        raise _invalid('no such kernel is under way; see "info cuda kernels"')
    return others[0].at if others else now


def _first_of_cluster(numbers: list[int | None], now: Focus, size: Dim3) -> int:
    clusters = Dim3(*(whole // part for whole, part in zip(now.grid_size, size, strict=True)))
    own = clusters.rank_of(now.cluster_of(now.block) or Dim3(0, 0, 0))
    rank = _rank_in(clusters, numbers, own, "grid's clusters")
    if rank == own:
        return now.block
    first = (at * part for at, part in zip(clusters.place_of(rank), size, strict=True))
    return now.grid_size.rank_of(Dim3(*first))


def _block_of(wanted: Wanted, now: Focus) -> int:
    if wanted.get("block"):
        return _rank_in(now.grid_size, wanted["block"], now.block, "grid")
    if wanted.get("cluster") and now.cluster_size:
        return _first_of_cluster(wanted["cluster"], now, now.cluster_size)
    sm, warp = _number(wanted, "sm"), _number(wanted, "warp")
    if sm is None and warp is None:
        return now.block
    sm = now.sm_of(now.block) if sm is None else sm
    blocks = census.blocks(now, {"sm": [sm]})
    if not blocks:
        raise _invalid(f'sm {sm} has no block of this kernel; see "info cuda sms"')
    first = now.first_warp_of(now.block) if warp is None else warp - warp % now.warps_in_block
    return next((block for block in blocks if now.first_warp_of(block) == first), blocks[0])


def _thread_of(wanted: Wanted, now: Focus, block: int) -> int:
    if wanted.get("thread"):
        return _rank_in(now.block_size, wanted["thread"], now.thread, "block")
    first = now.first_warp_of(block)
    warp, lane = _number(wanted, "warp"), _number(wanted, "lane")
    warp = first + now.thread // WARP_SIZE if warp is None else warp
    start, end = (warp - first) * WARP_SIZE, now.block_size.volume
    if lane is None:
        lane = now.thread % WARP_SIZE
        if start < end <= start + lane:  # The block's last warp is short.
            lane = end - start - 1
    if lane >= WARP_SIZE or not 0 <= start + lane < end:
        raise _invalid(f"a block of {now.block_size} has no lane {lane} in warp {warp}")
    return start + lane


def _require_clusters(wanted: Wanted, now: Focus) -> None:
    if now.cluster_size is None and not wanted.keys().isdisjoint(CLUSTER_NAMES):
        raise gdb.GdbError(focus.NO_CLUSTERS)


def _target_of(wanted: Wanted, now: Focus) -> Focus:
    """What is not given stays as it is."""
    now = _kernel_of(wanted, now)
    _require_clusters(wanted, now)
    block = _block_of(wanted, now)
    target = dataclasses.replace(now, block=block, thread=_thread_of(wanted, now, block))
    for name, at in target.coordinates().items():
        if not allows(wanted, name, at):
            raise _invalid(f"that thread's {name} is {at}")
    return target


def switch_quietly(text: str) -> bool:
    """Moves the focus as `cuda TEXT` does, but prints nothing. False if it was there already."""
    now = focus.current()
    wanted = coordinates.parse(text, now)
    if now is None:
        raise gdb.GdbError(focus.NO_FOCUS)
    target = _target_of(wanted, now)
    if target == now and now.is_selected():
        return False
    try:
        stub.ask("focus-on", target.kernel, target.block, target.thread)
    except gdb.GdbError as error:
        raise gdb.GdbError(f"{error} CUDA focus unchanged.") from None
    if not now.is_selected():
        stops.announce(None)
        now.select()
    if not IS_UNDER_IDE:
        focus.forget_cached_thread()
    return True


def move_focus(text: str) -> None:
    if not switch_quietly(text):
        gdb.write("CUDA focus unchanged.\n")
    elif IS_UNDER_IDE:
        stub.ask("stay")
        with mi_stops.records_together():
            gdb.execute("stepi")
    else:
        stops.announce(focus.current())
        stops.print_source_line()
        gdb.execute("display")


def _show_or_move(text: str) -> None:
    wanted = coordinates.parse(text, focus.current())
    if any(wanted.values()):
        move_focus(text)
        return
    now = focus.required()
    _require_clusters(wanted, now)
    gdb.write(now.text(wanted or NAMES) + "\n")


class _Cuda(gdb.Command):  # type: ignore[misc]
    """Show or change which CUDA thread has the focus, or look at many at once.
    Usage: cuda [kernel [K]] [grid [G]] [cluster [C]] [block [B]] [thread [T]]
           cuda [device [D]] [sm [S]] [warp [W]] [lane [L]]

    C, B and T are X, (X,Y) or (X,Y,Z).  With numbers the focus moves there, and what
    is not given stays as it is.  Without them, those coordinates are printed."""

    def __init__(self, name: str = "") -> None:
        if name:
            self.__doc__ = f'Show or change the focus\'s {name}.\nSee "help cuda".'
        super().__init__(f"cuda {name}".strip(), gdb.COMMAND_RUNNING, prefix=not name)
        self._name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _show_or_move(f"{self._name} {argument}")

    def complete(self, text: str, word: str | None) -> list[str]:
        return [name for name in NAMES if name.startswith(word or "")]


def install() -> None:
    for name in ("", *NAMES):
        _Cuda(name)
