import os
import shutil
import time

import psutil
import pytest

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, small_patches
from ufldl_core import progress
from ufldl_core.errors import UfldlError
from ufldl_core.sweep import run_files, run_sweep

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(
    distributed.metrics.time is not time.time and len({time.time() for _ in range(100)}) > 20,
    reason="Dask waits for Windows' coarse clock to repeat itself, which Wine's never does.",
)

SMALL = {"features": 9, "max_iterations": 8}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two worker processes, whose working folder is not the sweep's."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=str(tmp_path_factory.mktemp("dask")),
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def one_step_per_message(monkeypatch):
    monkeypatch.setattr("ufldl_core.sweep.cluster.CHECKPOINT_SECONDS", 0)


@pytest.mark.slow
def test_workers_need_none_of_the_files(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()

    def remove_the_data(stage, fraction):
        if stage == "Training on the cluster":
            shutil.rmtree("data", ignore_errors=True)

    with progress.watching(remove_the_data):
        outcomes = run_sweep(
            save_patches("data/a.npy"),
            "ica",
            out="runs",
            scheduler=client.scheduler.address,
            features=[4, 17, 6],
            max_iterations=5,
        )
    assert [outcome.status for outcome in outcomes] == ["trained", "failed", "trained"]
    assert "only 16 dimensions" in outcomes[1].reason
    alone = ufldl_core.train(small_patches(), "ica", features=6, max_iterations=5)
    assert_same_run(ufldl_core.open_run(outcomes[2].job.path), alone)


@pytest.mark.slow
def test_killed_workers_cost_no_run(client, tmp_path):
    victims = list(client.run(os.getpid).values())

    def kill_after_a_checkpoint(stage, fraction):
        while victims and run_files(tmp_path):
            psutil.Process(victims.pop()).kill()

    with progress.watching(kill_after_a_checkpoint):
        outcomes = run_sweep(
            small_patches(), out=tmp_path, scheduler=client.scheduler.address, seed=[0, 1], **SMALL
        )
    assert not victims
    for seed, outcome in enumerate(outcomes):
        assert outcome.status == "trained", outcome.reason
        alone = ufldl_core.train(small_patches(), seed=seed, **SMALL)
        assert_same_run(ufldl_core.open_run(outcome.job.path), alone)


@pytest.mark.slow
def test_a_malformed_address_is_refused(tmp_path):
    with pytest.raises(UfldlError, match="Cannot reach the scheduler"):
        run_sweep(small_patches(), out=tmp_path, scheduler="nonsense://127.0.0.1", **SMALL)
