"""The `info cuda` tables that go by the launch: kernels, clusters, blocks and threads."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import gdb

from . import census, focus, frames
from .census import Launch, Warp
from .coordinates import Wanted, allows
from .focus import Dim3, Focus
from .layout import CURRENT, Column, Row, Table, mark
from .physical_tables import pc_text, sms_mask

_KERNEL = Column("kernel", "Kernel")
_GROUP = replace(_KERNEL, is_printed=False)
_DEVICE, _GRID = Column("device", "Dev"), Column("grid", "Grid")
_STATUS, _COUNT, _SM = Column("status", "Status"), Column("count", "Count"), Column("sm", "SM")
_SHAPE = [
    Column("gridDim", "GridDim"),
    Column("blockDim", "BlockDim"),
    Column("invocation", "Invocation", "left"),
]
_AGGREGATES = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION, gdb.TYPE_CODE_ARRAY)


def _argument_text(symbol: gdb.Symbol, frame: gdb.Frame) -> str:
    if symbol.type.strip_typedefs().code in _AGGREGATES:
        return "..."
    try:
        return str(symbol.value(frame))
    except gdb.error:
        return "<unavailable>"


def _invocation(launch: Launch, now: Focus) -> str:
    with census.looking_around(now) as look_at:
        try:
            look_at(launch.at.kernel, launch.at.block, launch.at.thread)
        except gdb.GdbError:  # That thread has ended, and its arguments with it.
            symbol = gdb.execute(f"info symbol {launch.entry}", to_string=True)
            return re.sub(r"(\(| in section ).*", "(...)", symbol.strip())
        *_, frame = frames.outwards(gdb.newest_frame())
        symbols = gdb.block_for_pc(launch.entry) if frame.function() else None
        texts = [f"{s.name}={_argument_text(s, frame)}" for s in symbols or () if s.is_argument]
        return f"{frame.name()}({', '.join(texts)})"


def _kernel_rows(wanted: Wanted) -> list[Row]:
    now = focus.current()
    return [
        {
            "current": mark(now.is_selected() and now.kernel == launch.at.kernel),
            "kernel": str(launch.at.kernel),
            "level": "0",
            "parent": "-" if launch.parent is None else str(launch.parent),
            "device": str(launch.at.device),
            "grid": str(launch.at.coordinates()["grid"]),
            "status": "Active",
            "sms_mask": sms_mask([launch], launch.at.multiprocessors),
            "gridDim": str(launch.at.grid_size),
            "blockDim": str(launch.at.block_size),
            "invocation": _invocation(launch, now),
        }
        for launch in census.launches(wanted)
        if now
    ]


def kernels(wanted: Wanted) -> Table:
    parent, mask = Column("parent", "Parent"), Column("sms_mask", "SMs Mask")
    columns = [CURRENT, _KERNEL, parent, _DEVICE, _GRID, _STATUS, mask, *_SHAPE]
    return Table("InfoCudaKernelsTable", columns, _kernel_rows(wanted), "No CUDA kernels.")


def launch_trace(wanted: Wanted) -> Table:
    """A child runs once its parent's threads have ended, so a trace is the kernel alone."""
    columns = [CURRENT, Column("level", "Lvl"), _KERNEL, _DEVICE, _GRID, _STATUS, *_SHAPE]
    return Table("InfoCudaLaunchTraceTable", columns, _kernel_rows(wanted), "No CUDA kernels.")


def launch_children(wanted: Wanted) -> Table:
    columns = [CURRENT, _KERNEL, _DEVICE, _GRID, _STATUS, *_SHAPE]
    parents = {str(launch.at.kernel) for launch in census.launches(wanted)}
    rows = [row for row in _kernel_rows({}) if row["parent"] in parents]
    return Table("InfoCudaLaunchChildrenTable", columns, rows, "No CUDA kernels.")


def _block_runs(at: Focus, wanted: Wanted, coalescing: bool) -> list[range]:
    runs: list[range] = []
    for block in sorted(census.blocks(at, wanted)):
        first_warp = at.first_warp_of(block)
        if not any(allows(wanted, "warp", first_warp + n) for n in range(at.warps_in_block)):
            continue
        first = runs.pop().start if coalescing and runs and runs[-1].stop == block else block
        runs.append(range(first, block + 1))
    return runs


def blocks(wanted: Wanted, coalescing: bool) -> Table:
    now = focus.selected()
    rows = [
        {
            # As in cuda-gdb, a block is stood for by its first thread.
            "current": mark(now == at and at.block in run and at.thread == 0),
            "kernel": str(at.kernel),
            "blockIdx": str(at.grid_size.place_of(run[0])),
            "from": str(at.grid_size.place_of(run[0])),
            "to": str(at.grid_size.place_of(run[-1])),
            "count": str(len(run)),
            "state": "running",
            "device": str(at.device),
            "sm": str(at.sm_of(run[0])),
        }
        for at, *_ in census.launches(wanted)
        for run in _block_runs(at, wanted, coalescing)
    ]
    state = Column("state", "State")
    if coalescing:
        name = "CoalescedInfoCudaBlocksTable"
        columns = [Column("from", "BlockIdx"), Column("to", "To BlockIdx"), _COUNT, state]
    else:
        name = "UncoalescedInfoCudaBlocksTable"
        columns = [Column("blockIdx", "BlockIdx"), state, _DEVICE, _SM]
    return Table(name, [CURRENT, _GROUP, *columns], rows, "No CUDA blocks.", "Kernel {kernel}")


def clusters(wanted: Wanted, coalescing: bool) -> Table:
    now = focus.selected()
    rows = []
    for at, *_ in census.launches(wanted):
        members: dict[int | Dim3 | None, list[int]] = {}
        for block in sorted(census.blocks(at, wanted)) if at.cluster_size else ():
            members.setdefault(at.cluster_of(block) if coalescing else block, []).append(block)
        rows += [
            {
                "current": mark(now == at and at.block in run),
                "kernel": str(at.kernel),
                "clusterDim": str(at.cluster_size),
                "clusterIdx": str(at.cluster_of(run[0])),
                "blockIdx": str(at.grid_size.place_of(run[0])),
                "from": str(at.grid_size.place_of(run[0])),
                "to": str(at.grid_size.place_of(run[-1])),
                "count": str(len(run)),
            }
            for run in members.values()
        ]
    size = Column("clusterDim", "ClusterDim", is_printed=False)
    columns = [CURRENT, _GROUP, size, Column("clusterIdx", "ClusterIdx")]
    # cuda-gdb gives these the names of the tables of blocks.
    if coalescing:
        name = "CoalescedInfoCudaBlocksTable"
        columns += [Column("from", "BlockIdx"), Column("to", "To BlockIdx"), _COUNT]
    else:
        name = "UncoalescedInfoCudaBlocksTable"
        columns += [Column("blockIdx", "BlockIdx")]
    heading = "Kernel {kernel}\nClusterDim {clusterDim}"
    return Table(name, columns, rows, "No CUDA clusters.", heading)


@dataclass
class _Run:
    """Threads that follow one another and have the same pc, by their ranks in the whole grid."""

    launch: Launch
    pc: int
    first: int
    count: int

    def focus_at(self, rank: int) -> Focus:
        block, thread = divmod(rank, self.launch.at.block_size.volume)
        return replace(self.launch.at, block=block, thread=thread)

    def holds(self, now: Focus | None) -> bool:
        if now is None or now.kernel != self.launch.at.kernel:
            return False
        return 0 <= now.block * now.block_size.volume + now.thread - self.first < self.count


def _runs_in(warp: Warp, coalescing: bool) -> Iterator[_Run]:
    first = warp.block * warp.launch.at.block_size.volume + warp.thread(0)
    if coalescing and warp.groups[0].mask & warp.chosen == (1 << focus.WARP_SIZE) - 1:
        yield _Run(warp.launch, warp.groups[0].pc, first, focus.WARP_SIZE)
        return
    for lane in census.lanes_in(warp.chosen):
        if group := warp.group_of(lane):
            yield _Run(warp.launch, group.pc, first + lane, 1)


def _breakpoint_addresses(number: int | None) -> set[int]:
    chosen = [each for each in gdb.breakpoints() if number in (None, each.number)]
    if number is not None and not chosen:
        raise gdb.GdbError(f"No breakpoint number {number}.")
    return {at.address for each in chosen if each.enabled for at in each.locations if at.enabled}


def _thread_runs(wanted: Wanted, coalescing: bool) -> list[_Run]:
    only = _breakpoint_addresses(wanted["breakpoint"][0]) if "breakpoint" in wanted else None
    runs: list[_Run] = []
    for run in itertools.chain(*(_runs_in(warp, coalescing) for warp in census.warps(wanted))):
        if only is not None and run.pc not in only:
            continue
        last = runs[-1] if coalescing and runs else None
        if last and (last.launch, last.pc, last.first + last.count) == (
            run.launch,
            run.pc,
            run.first,
        ):
            last.count += run.count
        else:
            runs.append(run)
    return runs


def threads(wanted: Wanted, coalescing: bool) -> Table:
    coalescing = coalescing and "breakpoint" not in wanted
    now = focus.selected()

    @functools.cache
    def source_of(pc: int) -> Row:
        place = gdb.find_pc_line(pc)
        return {
            "virtual_pc": pc_text(pc),
            "filename": census.file_name(place) or "n/a",
            "fullname": place.symtab.fullname() if place.symtab else "",
            "line": str(place.line),
        }

    rows = []
    for run in _thread_runs(wanted, coalescing):
        first = {name: str(at) for name, at in run.focus_at(run.first).coordinates().items()}
        last = run.focus_at(run.first + run.count - 1).coordinates()
        rows.append(
            {
                "current": mark(run.holds(now)),
                **first,
                "blockIdx": first["block"],
                "threadIdx": first["thread"],
                "from_blockIdx": first["block"],
                "from_threadIdx": first["thread"],
                "to_blockIdx": str(last["block"]),
                "to_threadIdx": str(last["thread"]),
                "count": str(run.count),
                **source_of(run.pc),
            }
        )
    pc = Column("virtual_pc", "PC")
    if coalescing:
        name = "CoalescedInfoCudaThreadsTable"
        columns = [
            *(Column("from_blockIdx", "BlockIdx"), Column("from_threadIdx", "ThreadIdx")),
            *(Column("to_blockIdx", "To BlockIdx"), Column("to_threadIdx", "ThreadIdx")),
            *(_COUNT, pc),
        ]
    else:
        name = "UncoalescedInfoCudaThreadsTable"
        columns = [
            *(Column("blockIdx", "BlockIdx"), Column("threadIdx", "ThreadIdx"), pc),
            *(_DEVICE, _SM, Column("warp", "Wp"), Column("lane", "Ln")),
        ]
    source = [Column("filename", "Filename"), Column("line", "Line", least_width=5)]
    columns = [CURRENT, _GROUP, *columns, *source]
    return Table(name, columns, rows, "No CUDA threads.", "Kernel {kernel}")
