"""The kernels, blocks and warps that are on the device, as hardware would hold them."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import gdb

from . import focus, frames, stub
from .coordinates import Wanted, allows
from .focus import WARP_SIZE, Dim3, Focus


class State(enum.Enum):
    """As engine::ThreadView::State."""

    READY = 0
    AT_BARRIER = 1
    AT_WARP_SYNC = 2


class Device(NamedTuple):
    architecture: int
    multiprocessors: int
    warps_in_each: int
    has_context: int
    name: str


class Launch(NamedTuple):
    at: Focus  # The thread that was last shown of it.
    entry: int  # The kernel's address.
    exception: str  # Empty unless that thread has had one.
    parent: int | None  # The kernel that launched it.


class Lanes(NamedTuple):
    """Lanes of one warp that stand together."""

    mask: int
    pc: int
    state: State


@dataclass
class Warp:
    launch: Launch
    block: int
    index: int  # In its block.
    chosen: int  # The lanes that the filter allows, live or not.
    groups: list[Lanes] = field(default_factory=list)

    @property
    def sm(self) -> int:
        return self.launch.at.sm_of(self.block)

    @property
    def number(self) -> int:
        """In its multiprocessor."""
        return self.launch.at.first_warp_of(self.block) + self.index

    @property
    def live(self) -> int:
        return sum(group.mask for group in self.groups)

    def lane_of(self, thread: Focus | None) -> int | None:
        """None if the thread is not in this warp."""
        here = (self.launch.at.kernel, self.block, self.index)
        if thread is None or (thread.kernel, thread.block, thread.thread // WARP_SIZE) != here:
            return None
        return thread.thread % WARP_SIZE

    def group_of(self, lane: int | None) -> Lanes | None:
        return next((g for g in self.groups if lane is not None and g.mask >> lane & 1), None)

    def active(self) -> Lanes:
        """The lanes that would run next."""
        ready = (group for group in self.groups if group.state == State.READY)
        shown = self.group_of(self.lane_of(self.launch.at))
        return next(ready, self.groups[0]) if shown is None else shown

    def thread(self, lane: int) -> int:
        return self.index * WARP_SIZE + lane

    def place(self, lane: int) -> Dim3:
        return self.launch.at.block_size.place_of(self.thread(lane))


def lanes_in(mask: int) -> list[int]:
    return [lane for lane in range(WARP_SIZE) if mask >> lane & 1]


def device() -> Device:
    (((architecture, multiprocessors, warps_in_each, has_context), name),) = stub.ask_rows(
        "device", 4
    )
    return Device(architecture, multiprocessors, warps_in_each, has_context, name)


def buses() -> list[int]:
    """The PCI bus of each device that the program sees."""
    return [bus for (bus,), _ in stub.ask_rows("buses", 1)]


def launches(wanted: Wanted) -> list[Launch]:
    now = focus.current()
    found = []
    for numbers, exception in stub.ask_rows("launches", 18) if now else ():
        assert now
        kernel, entry, _, resident, *sizes, block, thread, on_device, parent = numbers[:14]
        has_clusters, *cluster = numbers[14:]
        at = replace(
            now,
            kernel=kernel,
            block=block,
            thread=thread,
            grid_size=Dim3(*sizes[:3]),
            block_size=Dim3(*sizes[3:]),
            resident_blocks=resident,
            device=on_device,
            cluster_size=Dim3(*cluster) if has_clusters else None,
        )
        if all(
            allows(wanted, name, at.coordinates()[name]) for name in ("device", "kernel", "grid")
        ):
            found.append(Launch(at, entry, exception, parent - 1 if parent else None))
    return found


def blocks(at: Focus, wanted: Wanted) -> list[int]:
    """Their ranks, those of the shown thread's wave first. This runs nothing."""
    return [
        block
        for (block,), _ in stub.ask_rows("blocks", 1, at.kernel)
        if allows(wanted, "block", at.grid_size.place_of(block))
        and allows(wanted, "sm", at.sm_of(block))
        and allows(wanted, "cluster", at.cluster_of(block))
        and allows(wanted, "clusterDim", at.cluster_size)
    ]


def _chosen_lanes(at: Focus, wanted: Wanted) -> list[int]:
    """A mask for each warp of a block."""
    masks = [0] * at.warps_in_block
    for thread in range(at.block_size.volume):
        warp, lane = divmod(thread, WARP_SIZE)
        if allows(wanted, "lane", lane) and allows(
            wanted, "thread", at.block_size.place_of(thread)
        ):
            masks[warp] |= 1 << lane
    return masks


def _warps_of(launch: Launch, wanted: Wanted) -> list[Warp]:
    at = launch.at
    chosen = _chosen_lanes(at, wanted)
    ranks = [
        block
        for block in blocks(at, wanted)
        if any(allows(wanted, "warp", at.first_warp_of(block) + n) for n in range(len(chosen)))
    ]
    # The stub brings up only so many blocks, in the order given.
    ranks.sort(key=lambda block: block != at.block)
    found: dict[tuple[int, int], Warp] = {}
    for (block, index, mask, pc, state), _ in stub.ask_rows("lanes", 5, at.kernel, *ranks):
        warp = found.setdefault((block, index), Warp(launch, block, index, chosen[index]))
        warp.groups.append(Lanes(mask, pc, State(state)))
    in_order = (found[key] for key in sorted(found))
    return [w for w in in_order if w.chosen & w.live and allows(wanted, "warp", w.number)]


def warps(wanted: Wanted) -> list[Warp]:
    """In order of kernel and block. Those that lag are first run up to the last breakpoint."""
    return [warp for launch in launches(wanted) for warp in _warps_of(launch, wanted)]


def own_block(now: Focus) -> Wanted:
    return {"kernel": [now.kernel], "block": list(now.grid_size.place_of(now.block))}


@contextmanager
def looking_around(now: Focus) -> Iterator[Callable[[int, int, int], bool]]:
    """Gives a function of kernel, block and thread that has gdb see that thread for the time.

    That function returns False for a thread that has not got its arguments yet.
    """
    selected, level = gdb.selected_thread(), gdb.selected_frame().level()
    home = shown = (now.kernel, now.block, now.thread)

    def look_at(kernel: int, block: int, thread: int) -> bool:
        nonlocal shown
        if shown == (kernel, block, thread):
            return True
        shown = (kernel, block, thread)
        (((has_started,), _),) = stub.ask_rows("peek", 1, *shown)
        focus.forget_cached_thread()
        return has_started != 0

    now.select()
    try:
        yield look_at
    finally:
        look_at(*home)
        selected.switch()
        for frame in frames.outwards(gdb.newest_frame()):
            if frame.level() == level:
                frame.select()
                break


def file_name(place: gdb.Symtab_and_line) -> str:
    """As gdb shows it. Empty for code with no lines."""
    if place.symtab is None:
        return ""
    if gdb.parameter("filename-display") == "basename":
        return os.path.basename(str(place.symtab.filename))
    return str(place.symtab.filename)
