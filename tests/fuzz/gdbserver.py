#!/usr/bin/python3
"""Stands in for gdbserver, with no process: it agrees to everything, and does nothing."""

import os
import re

ANSWERS = {b"g": b"00" * 560, b"qXfer:threads": b"l<threads></threads>", b"qfThreadInfo": b"l"}

unread = b""
while more := os.read(0, 1 << 16):
    unread += more
    while packet := re.search(rb"\$([^#]*)#..", unread):
        unread = unread[packet.end() :]
        known = (answer for start, answer in ANSWERS.items() if packet[1].startswith(start))
        os.write(1, b"$" + next(known, b"OK") + b"#00")
