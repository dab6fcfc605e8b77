"""A real cluster of worker processes must give what one process gives."""

import os
import signal

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

import earmark
from earmark import hmm, studies
from earmark.cli.demo import CORPUS
from earmark.cluster import spread_map
from earmark.hmm.engine import scores

from .hmm import naive
from .hmm.test_robustness import example, unfitted


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def both(client, work):
    """The results here and on the cluster, which must have had work."""
    with get_task_stream(client) as tasks, earmark.on_cluster(client):
        remote = work()
    assert tasks.data
    return work(), remote


def assert_same(first, second):
    assert first.monitor_.history == second.monitor_.history
    for name, value in naive.parameters(first).items():
        assert_array_equal(getattr(second, name), value)


@pytest.mark.parametrize("family", ["categorical", "gaussian full"])
@pytest.mark.parametrize("chunk_numbers", [200, scores.CHUNK_NUMBERS], ids=["shards", "restarts"])
def test_fitting(client, family, chunk_numbers, monkeypatch):
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", chunk_numbers)
    X, weights = example(family).sample(20, 0, n_sequences=300)[0], np.arange(300) % 3
    assert_same(*both(client, lambda: unfitted(family, n_init=2, n_iter=4).fit(X, [20] * 300, weights=weights)))


def test_sequences_are_sent_once_and_a_killed_worker_changes_nothing(client, monkeypatch):
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 800)
    parts, sent, scatter = np.split(example().sample(20, 0, n_sequences=600)[0], 600), [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda *given, **options: sent.append(1) or scatter(*given, **options))

    class Killing(hmm.ConvergenceMonitor):
        def report(self, log_prob):
            super().report(log_prob)
            if self.iter == 3:
                assert len(sent) == 6
                busiest = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
                os.kill(client.run(os.getpid)[busiest], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    remote = unfitted("categorical", n_iter=6, tol=-np.inf)
    remote.monitor_ = Killing(-np.inf, 6)
    with earmark.on_cluster(client):
        remote.fit(lambda: iter(parts))
    assert len(sent) > 6
    assert_same(remote, unfitted("categorical", n_iter=6, tol=-np.inf).fit(parts))
    client.wait_for_workers(2)


def test_an_error_on_a_worker_names_the_place(client, monkeypatch):
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 60)
    with earmark.on_cluster(client), pytest.raises(ValueError, match=r"X\[2002\] \(sequence 100, frame 2\)"):
        example().fit([[0] * 20] * 100 + [[0, 0, -1]])


def test_selection_cross_validation_and_studies(client):
    X = example(spread=4.0).sample(300, 0)[0]
    for work in (
        lambda: hmm.select_n_states(unfitted("categorical"), X, candidates=[1, 2], criterion="held-out").scores,
        lambda: earmark.cross_validate(CORPUS / "train", 2, effort=0.02).trials,
        lambda: studies.teacher_student(sizes=[2], runs=2, test_length=200).curves.test.tolist(),
        lambda: [run.distance for run in studies.convergence(lengths=[50], repeats=1, iterations=3).runs],
        lambda: [each.best.tolist() for each in studies.robustness(CORPUS / "train", None, [12], [16]).settings],
    ):
        here, there = both(client, work)
        assert here == there


def test_tuning_from_the_command(client, run, tmp_path):
    command = "train", CORPUS / "test", "--tune", "-o"
    with get_task_stream(client) as tasks:
        assert run(*command, tmp_path / "there", "--scheduler", client.scheduler.address)[0] == 0
    assert tasks.data
    run(*command, tmp_path / "here")
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    status, _, err = run(*command, tmp_path / "nowhere", "--scheduler", "nonsense://")
    assert status == 1
    assert "no Dask scheduler answers" in err


def test_a_scikit_learn_search_on_joblibs_backend(client):
    X = example("gaussian diag", spread=4.0).sample(300, 0)[0]
    search = GridSearchCV(hmm.GaussianHMM(random_state=0), {"n_components": [1, 3]}, cv=2, n_jobs=2)
    with joblib.parallel_config("dask", client=client), get_task_stream(client) as tasks:
        there = search.fit(X).cv_results_["mean_test_score"]
    assert tasks.data
    assert_array_equal(search.set_params(n_jobs=1).fit(X).cv_results_["mean_test_score"], there)


def test_a_cluster_that_scales_from_zero_and_then_goes_away():
    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False, timeout=2) as client,
        earmark.on_cluster(client),
    ):
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        assert list(spread_map(abs, [-1, -2])) == [1, 2]
        cluster.close()
        with pytest.raises(earmark.EarmarkError, match="scheduler has stopped answering"):
            list(spread_map(abs, [-1, -2]))
