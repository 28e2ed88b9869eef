"""Runs the functions that the harness asks for. channel.ts describes the messages."""

import contextlib
import importlib
import json
import os
import socket
import time
from dataclasses import dataclass

CHANNEL_DESCRIPTOR = 3
harness = socket.socket(fileno=CHANNEL_DESCRIPTOR).makefile("rw")


def send(message):
    print(json.dumps(message, default=str), file=harness, flush=True)


@dataclass
class Trial:
    folder: str
    size: int
    index: int = 0

    def path(self, name):
        return f"{self.folder}/{name}"

    @contextlib.contextmanager
    def timed(self):
        """Yields the span that it will report, in which the work may say whose memory counts."""
        send(None)
        harness.readline()
        span = {"pid": os.getpid(), "start": time.monotonic()}
        yield span
        send({**span, "end": time.monotonic()})
        harness.readline()


while line := harness.readline():
    request = json.loads(line)
    module, function = request.pop("python").split(".")
    args = request.pop("args")
    send(getattr(importlib.import_module(module), function)(Trial(**request), **args))
# The threads of delta-rs can abort the interpreter during a normal exit.
os._exit(0)
