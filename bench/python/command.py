"""Times a whole process. Linux counts a parent's memory in its child's peak, and this one is small."""

import json
import resource
import subprocess


def run(trial, argv):
    with trial.timed() as span:
        output = subprocess.check_output(argv)
        span["peakBytes"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    return [json.loads(line) for line in output.splitlines()]
