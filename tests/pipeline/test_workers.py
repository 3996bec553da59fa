import subprocess
import sys

import pandas as pd
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

from tests.project import Project, day, events

DAYS = 24


def faulty():
    frame = events(days=DAYS, per_day=400)
    frame.loc[frame.day >= 20, "income"] += 1
    twins = frame[frame.day == 16].head(20)  # each at another time of day, so that no one slice holds both
    return pd.concat([frame, twins.assign(scored_at=twins.scored_at.to_numpy()[::-1], age=0.0)])


def stored(project):
    digests = project.sql("SELECT window_start, stage, digest FROM runs WHERE model = 'credit' ORDER BY 1, 2")
    return project.findings().reset_index(drop=True), digests


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("serial")).load(faulty())
    assert project.run(DAYS).exit_status == 3
    return stored(project)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found[0], expected[0], rtol=1e-12)
    assert found[1] == expected[1]


def test_processes_on_one_machine_find_what_one_does_for_each_model(cli, project, serial):
    text = project.load(faulty()).config.read_text()
    project.config.write_text(text + text.replace("models.credit", "models.other"))
    assert cli("run", "--config", project.config, "--as-of", day(DAYS), "--workers", 2).exit_code == 3
    assert_same(stored(project), serial)
    assert project.sql("SELECT count(DISTINCT n) FROM (SELECT count(*) AS n FROM findings GROUP BY model)") == [(1,)]


def test_a_cluster_that_loses_a_worker_midway_finds_the_same(project, serial):
    with (
        LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", host="127.0.0.1") as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--no-dashboard"]
        victim, survivor = (subprocess.Popen([*command, "--nthreads=1"], stderr=subprocess.DEVNULL) for _ in range(2))
        try:
            client.wait_for_workers(2, timeout=120)
            cluster.scheduler.add_plugin(Assassin(victim))
            project.load(faulty()).configure(rest=f'[workers]\nscheduler = "{address}"')
            assert project.run(DAYS).exit_status == 3
            assert victim.wait(10) == -9
        finally:
            for worker in (victim, survivor):
                worker.kill()
                worker.wait()
    assert_same(stored(project), serial)


class Assassin(SchedulerPlugin):
    """Kills a worker as the eighth slice is handed out, when both workers have one in hand."""

    def __init__(self, victim):
        self.victim, self.handed_out = victim, 0

    def transition(self, key, start, finish, *_, **__):
        self.handed_out += finish == "processing"
        if self.handed_out == 8:
            self.victim.kill()


def test_an_address_that_is_no_schedulers_is_named(cli, project):
    result = cli("run", "--config", project.load(events()).config, "--scheduler", "nonsense://here")
    assert result.exit_code == 1
    assert "No Dask scheduler answers at nonsense://here" in result.stderr
