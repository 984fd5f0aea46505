import os
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from surveys import contents

import burstcal
from burstcal.reading import loading


@pytest.fixture
def files(survey, tmp_path, monkeypatch):
    """Three files that split every burst, and blocks of about one site."""
    monkeypatch.setattr(loading, "IMAGES_IN_A_BLOCK", 700)
    for part in range(3):
        survey.scores.gather_every(3, part).write_csv(tmp_path / f"part{part}.csv")
    return str(tmp_path / "part*.csv")


def outputs(files, survey, folder, **options):
    burstcal.run(files, survey.labels_path, folder, **options)
    return {name: data for name, data in contents(folder).items() if name != "summary.json"}


def test_blocks_and_local_cores_change_nothing(files, result, survey, tmp_path):
    assert outputs(files, survey, tmp_path / "two", jobs=2) == outputs(
        files, survey, tmp_path / "one"
    )
    blocked = burstcal.run(files, survey.labels).probabilities.sort("sequence", "class")
    whole = result.probabilities.sort("sequence", "class")
    assert blocked.drop("probability").equals(whole.drop("probability"))
    assert blocked["probability"].to_numpy() == pytest.approx(
        whole["probability"].to_numpy(), abs=1e-9
    )


def killer(marker):
    class KillsOneWorker(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing" and key.startswith("predict") and not os.path.exists(marker):  # noqa: PTH110
                Path(marker).touch()
                os._exit(1)

    return KillsOneWorker()


def test_dask_gives_the_same_also_when_a_worker_is_killed(files, survey, tmp_path):
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(**settings, local_directory=tmp_path / "dask") as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(killer(str(tmp_path / "killed")))
        options = {"scheduler": cluster.scheduler_address, "scratch": tmp_path / "scratch"}
        shared_out = outputs(files, survey, tmp_path / "dask-out", **options)
    assert (tmp_path / "killed").exists()
    assert shared_out == outputs(files, survey, tmp_path / "one")
