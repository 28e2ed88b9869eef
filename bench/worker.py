"""Runs one Python contender, and prints its measurements as JSON."""

import contextlib
import json
import os
import resource
import runpy
import sys
import time

name, folder, scale = sys.argv[1:]
module, function = name.split(".")
measured = {"seconds": 0, "peakBytes": 0}


@contextlib.contextmanager
def timed():
    start = time.perf_counter()
    yield
    measured["seconds"] = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    measured["peakBytes"] = peak if sys.platform == "darwin" else peak * 1024


sys.path.insert(0, os.path.join(os.path.dirname(__file__), "workloads"))
answer = runpy.run_module(module)[function](folder, float(scale), timed)
print(json.dumps({**measured, "answer": answer}, default=str), flush=True)
# The worker threads of delta-rs can abort the interpreter during a normal exit.
os._exit(0)
