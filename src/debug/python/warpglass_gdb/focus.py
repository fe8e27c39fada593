"""Which CUDA thread gdb's virtual thread stands for."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import gdb

from . import stub

WARP_SIZE = 32
NO_FOCUS = "Focus is not set on any active CUDA kernel."
NO_CLUSTERS = "This kernel was not launched in clusters."


class Dim3(NamedTuple):
    x: int
    y: int
    z: int

    def __str__(self) -> str:
        return f"({self.x},{self.y},{self.z})"

    @property
    def volume(self) -> int:
        return self.x * self.y * self.z

    def place_of(self, rank: int) -> Dim3:
        return Dim3(rank % self.x, rank // self.x % self.y, rank // self.x // self.y)

    def rank_of(self, place: Dim3) -> int:
        return (place.z * self.y + place.y) * self.x + place.x


@dataclass(frozen=True)
class Focus:
    thread_id: int  # gdb's.
    kernel: int
    multiprocessors: int
    block: int  # Ranks.
    thread: int
    grid_size: Dim3
    block_size: Dim3
    resident_blocks: int  # How many the device holds at once.
    device: int
    cluster_size: Dim3 | None  # In blocks.
    invocation: str = ""  # What the thread stands for, if it is a shader's.

    @property
    def warps_in_block(self) -> int:
        return -(-self.block_size.volume // WARP_SIZE)

    def sm_of(self, block: int) -> int:
        return block % self.multiprocessors

    def first_warp_of(self, block: int) -> int:
        """A multiprocessor numbers the warps of all its blocks together."""
        return block % self.resident_blocks // self.multiprocessors * self.warps_in_block

    def cluster_of(self, block: int) -> Dim3 | None:
        if self.cluster_size is None:
            return None
        pairs = zip(self.grid_size.place_of(block), self.cluster_size, strict=True)
        return Dim3(*(at // size for at, size in pairs))

    def coordinates(self) -> dict[str, int | Dim3]:
        """In the order in which cuda-gdb prints them."""
        cluster = {"cluster": self.cluster_of(self.block), "clusterDim": self.cluster_size}
        return {
            "kernel": self.kernel,
            "grid": self.kernel + 1,
            **{name: at for name, at in cluster.items() if at is not None},
            "block": self.grid_size.place_of(self.block),
            "thread": self.block_size.place_of(self.thread),
            "device": self.device,
            "sm": self.sm_of(self.block),
            "warp": self.first_warp_of(self.block) + self.thread // WARP_SIZE,
            "lane": self.thread % WARP_SIZE,
        }

    def banner(self) -> str:
        if self.invocation:
            return f"[Switching focus to {self.invocation}]\n"
        return f"[Switching focus to CUDA {self.text(self.coordinates())}]\n"

    def text(self, names: Container[str]) -> str:
        parts = (f"{name} {at}" for name, at in self.coordinates().items() if name in names)
        return ", ".join(parts).replace("clusterDim", "cluster dim")

    def is_selected(self) -> bool:
        thread = gdb.selected_thread()
        return thread is not None and thread.ptid[1] == self.thread_id

    def select(self) -> None:
        """Makes gdb's selected thread the virtual one."""
        for each in gdb.selected_inferior().threads():
            if each.ptid[1] == self.thread_id:
                each.switch()


def current() -> Focus | None:
    """None unless a kernel is under way. gdb's selected thread may still be one of the host's."""
    if not stub.is_connected() or not (reply := stub.ask("focus")):
        return None
    invocation = reply.pop()[1:].decode() if reply[-1].startswith(b"=") else ""
    thread_id, kernel, multiprocessors, block, thread, *sizes = (int(n, 16) for n in reply)
    grid_size, block_size = Dim3(*sizes[:3]), Dim3(*sizes[3:6])
    return Focus(
        thread_id,
        kernel,
        multiprocessors,
        block,
        thread,
        grid_size,
        block_size,
        sizes[6],
        sizes[7],
        Dim3(*sizes[9:]) if sizes[8] else None,
        invocation,
    )


def selected() -> Focus | None:
    """None too while gdb's selected thread is one of the host's."""
    now = current()
    return now if now is not None and now.is_selected() else None


def required() -> Focus:
    if (now := selected()) is None:
        raise gdb.GdbError(NO_FOCUS)
    return now


def forget_cached_thread() -> None:
    """For when the virtual thread has come to stand for another."""
    for cache in ("register-cache", "dcache"):
        gdb.execute(f"maintenance flush {cache}", to_string=True)


def is_in_device_code() -> bool:
    thread = gdb.selected_thread()
    return thread is not None and thread.is_stopped() and gdb.newest_frame().pc() in stub.CODE
