"""Dask, on a cluster of this machine's loopback that the test starts."""

import os
import signal
import socket

import pytest

from ransac_explorer.study import cluster
from ransac_explorer.study.cluster import cluster_run
from ransac_explorer.study.running import run_study
from tests.study.test_running import quick, untimed

distributed = pytest.importorskip("distributed")


def local_cluster(n_workers):
    return distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=n_workers,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    )


def test_a_worker_lost_midway_changes_no_result():
    study, kept = quick(3), []
    with local_cluster(2) as workers:
        victim = workers.workers[0]
        process = victim.pid

        def keep(record):
            kept.append(record)
            if len(kept) == 30:
                os.kill(process, signal.SIGTERM)

        with cluster_run(workers.scheduler_address) as run:
            results = run_study(study, run, keep=keep)
        assert victim.pid != process
    assert len(kept) == 99
    assert untimed(results) == untimed(run_study(study))


def test_a_scheduler_with_no_workers_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with (
        local_cluster(0) as empty,
        pytest.raises(ValueError, match="no workers"),
        cluster_run(empty.scheduler_address),
    ):
        pass


def test_a_closed_port_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # bound, so that nothing else can be listening on it
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ValueError, match="nothing answered"), cluster_run(address):
            pass


@pytest.mark.parametrize("address", ["", "pigeon://127.0.0.1:1", "tcp://127.0.0.1:port", "127.0.0.1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(ValueError, match="that is no address"), cluster_run(address):
        pass
