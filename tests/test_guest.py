"""Inside other programs, and on other people's computers."""

import os
import signal
import socket
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
import soundfile
from numba.core import caching, codegen, cpu
from packaging.requirements import Requirement
from threadpoolctl import threadpool_info

from earmark import EarmarkError, parallel
from earmark.cli.demo import CORPUS

from .test_hard_conditions import MODEL, TAKE, finish

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and sends signals")
FORKING = """
import os, sys, threading, earmark, threadpoolctl
threads = lambda: {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}
model, take = earmark.load(sys.argv[1]), sys.argv[2]
expected = model.recognize(take).best
before = threads()
for _ in range(5):
    (other := threading.Thread(target=list, args=[model.recognize_files([take] * 600)])).start()
    next(answers := model.recognize_files([take] * 200))
    if not (child := os.fork()):
        is_right = threads() == before and model.recognize(take).best == expected
        os._exit(0 if is_right and [answer.best for answer in answers] == [expected] * 199 else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert len(list(answers)) == 199
    other.join()
"""


def test_a_child_that_is_forked_in_the_middle_of_a_batch_can_go_on(tmp_path):
    soundfile.write(tmp_path / "a.wav", *soundfile.read(TAKE))
    command = [sys.executable, "-c", FORKING, MODEL, tmp_path / "a.wav"]
    subprocess.run(command, env=os.environ | {"EARMARK_THREADS": "3"}, check=True, timeout=120)


def test_blas_has_one_thread_for_the_work_and_its_own_number_in_between():
    def threads(_=None):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def on_another_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(list, parallel.map_in_rounds(threads, range(3))).result()

    parallel.set_threads(2)
    before, results = threads(), parallel.map_in_rounds(threads, range(50))
    assert (next(results), threads()) == ({1}, before)
    assert (on_another_thread(), threads()) == ([{1}] * 3, before)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: on_another_thread(), range(12)))
    assert (list(results), threads()) == ([{1}] * 49, before)


def test_the_number_of_threads_may_be_auto_and_nonsense_is_explained(monkeypatch):
    for value, count in ("auto", len(os.sched_getaffinity(0))), ("0", len(os.sched_getaffinity(0))), (" 7", 7):
        monkeypatch.setenv("EARMARK_THREADS", value)
        assert parallel.thread_count() == count
    monkeypatch.setenv("EARMARK_THREADS", "-2")
    with pytest.raises(EarmarkError, match="EARMARK_THREADS must be"):
        parallel.thread_count()


def test_a_cache_that_a_power_cut_emptied_is_made_again(tmp_path):
    first = finish("recognize", MODEL, TAKE, NUMBA_CACHE_DIR=str(tmp_path))
    for number, index in enumerate(sorted(tmp_path.rglob("*.nbi"))):
        for path in [index] if number % 2 else index.parent.glob(f"{index.stem}*.nbc"):
            path.write_bytes(bytes(number // 2 % 2 * 100))
    second, third = (finish("recognize", MODEL, TAKE, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stdout == second.stdout == third.stdout
    assert (b"Compiling" in second.stderr, third.stderr) == (True, b"")


def test_the_private_parts_of_numba_that_the_kernels_use_are_there_and_its_version_is_bounded():
    """Raise the bound in pyproject.toml once this, and the tests of the kernels, pass on a new release."""
    listed = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["dependencies"]
    allowed = next(each.specifier for each in map(Requirement, listed) if each.name == "numba")
    assert numba.__version__ in allowed
    assert "99" not in allowed
    assert {"_nrt", "no_cfunc_wrapper", "no_cpython_wrapper", "forceinline"} <= set(dir(cpu.CPUTargetOptions))
    assert {"load_overload", "save_overload", "flush"} <= set(dir(caching.FunctionCache))
    overridden = {"_optimize_functions", "_optimize_final_module", "_finalize_final_module"}
    assert overridden <= set(dir(codegen.JITCodeLibrary))
    assert isinstance(numba.njit(cache=True)(lambda: 0)._cache, caching.FunctionCache)


def test_wildcards_are_filled_in_for_a_shell_that_leaves_them(run):
    status, out, _ = run("recognize", MODEL, CORPUS / "test" / "stop" / "*.ogg", "--json")
    assert (status, out.count('"best": "stop"')) == (0, 2)


@pytest.mark.parametrize("options", [(), ("--rate", "8000")])
def test_a_file_on_standard_input_is_read_by_its_header(options):
    command = [sys.executable, "-m", "earmark", "listen", MODEL.with_name("standard-3.earmark"), "-", *options]
    assert (
        b"stop" in subprocess.run(command, input=MODEL.with_name("stop.wav").read_bytes(), capture_output=True).stdout
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_service_quietly_while_a_client_is_connected(stop):
    command = [sys.executable, "-m", "earmark", "serve", MODEL, "--wyoming", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        port = next(line for line in service.stderr if "Serving" in line).rpartition(":")[2]
        with socket.create_connection(("127.0.0.1", int(port))) as client:
            client.sendall(b'{"type": "ping"}\n')
            assert b"pong" in client.recv(1000)
            service.send_signal(stop)
            assert (service.communicate(timeout=60)[1], service.returncode) == ("", 0)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_shared_tasks_come_back_in_order_and_the_first_error_wins(threads):
    parallel.set_threads(threads)
    assert parallel.map_together(lambda n: time.sleep(n % 3 / 1000) or n * n, range(40)) == [n * n for n in range(40)]

    def fail(number):
        time.sleep(0.05 * (number == 3))
        if number >= 3:
            raise ValueError(number)

    with pytest.raises(ValueError, match=r"^3$"):
        parallel.map_together(fail, range(40))
