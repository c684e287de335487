"""What the speed scripts share."""

import statistics
import time


def seconds(work, repeats=7):
    """The median, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
