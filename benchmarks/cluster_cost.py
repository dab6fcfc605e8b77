"""What a Dask cluster costs: two local worker processes beside two threads, so any difference is overhead."""

import time

import numpy as np
from distributed import Client, LocalCluster
from timing import machine

import earmark
from earmark import hmm, studies


class Stopwatch(hmm.ConvergenceMonitor):
    def report(self, log_prob):
        super().report(time.perf_counter())  # so that `history` holds times


def fit_costs(X):
    """Seconds to get started, and for each iteration."""
    model = hmm.GaussianHMM(10, n_iter=12, tol=-np.inf, random_state=0).fit(X[:5000]).set_params(init_params="")
    model.monitor_, began = Stopwatch(0, 0), time.perf_counter()
    each = np.median(np.diff(model.fit(X, [100] * (len(X) // 100)).monitor_.history))
    return time.perf_counter() - began - model.n_iter * each, each


def study_time():
    began = time.perf_counter()
    studies.teacher_student()
    return time.perf_counter() - began


def main(client):
    print(f"{machine()}. Milliseconds; 10 states, 39 features, sequences of 100 frames.\n")
    print("| Frames | An iteration here | On the cluster | Sending the data, once |\n|---|---|---|---|")
    for frames in 30_000, 300_000, 3_000_000:
        X = np.random.default_rng(0).standard_normal((frames, 39))
        here = fit_costs(X)
        with earmark.on_cluster(client):
            there = fit_costs(X)
        print(
            f"| {frames:,} | {1e3 * here[1]:.1f} | {1e3 * there[1]:.1f} | {1e3 * (there[0] - here[0]):.0f} |",
            flush=True,
        )
    with earmark.on_cluster(client):
        there = min(study_time(), study_time())
    here = min(study_time(), study_time())
    print(f"\nThe teacher-student study takes {here:.1f} s here, and {there:.1f} s on the cluster.")


if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        main(client)
