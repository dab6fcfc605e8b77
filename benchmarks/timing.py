"""What every benchmark shares."""

import platform
import time

import numba
from llvmlite import binding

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
    features = (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()).split(",")
    vectors = next((f" with {name.upper()}" for name in ("avx512f", "avx2") if f"+{name}" in features), "")
    computer = f"{platform.system()} {platform.machine()}{vectors}"
    return f"{computer}, Python {platform.python_version()}, {thread_count()} threads"
