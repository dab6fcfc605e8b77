"""What every benchmark shares."""

import platform
import time

from earmark.parallel import thread_count


def best_time(work, budget=0.5, at_least=3):
    """The fastest of several runs after a warm-up, in seconds, and the warm-up's result."""
    began = time.perf_counter()
    result = work()
    times, slow = [], time.perf_counter() - began > 4 * budget
    deadline = time.perf_counter() + budget
    while len(times) < (1 if slow else at_least) or time.perf_counter() < deadline:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times), result


def machine():
    return f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, {thread_count()} threads"
