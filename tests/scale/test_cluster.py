"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys

import polars as pl
import pytest
from distributed import Client, versions
from frames import assert_frame_close
from polars.testing import assert_frame_equal

from lowdim._blocks import cluster as cluster_module
from lowdim._cli.app import run
from lowdim._tables.pieces import passes, settle


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            self.address = client.scheduler.address

    def start(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def keep_two_workers(self):
        for _ in range(2 - len(self.workers())):
            self.start("worker", self.address, "--no-nanny", "--nthreads", "1")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(scheduler):
    scheduler.keep_two_workers()
    return scheduler


def test_a_scheduler_without_workers_is_explained(
    scheduler, frame, save_parts, tmp_path, capsys, monkeypatch
):
    for worker in scheduler.workers():
        worker.kill()
        worker.wait()
    monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 0.3)
    command = ["reduce", str(save_parts(frame)), "-o", str(tmp_path / "out")]
    assert run([*command, "--scheduler", scheduler.address]) == 2
    assert "dask worker" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    ["-k 3", "-m lda --target kind", "-m corr --target amount -k 2", "-m tsne --max-iter 250"],
)
def test_workers_write_the_single_machine_result(
    cluster, frame, save_parts, reduce, tmp_path, options
):
    source = save_parts(frame[::6])
    expected, _ = reduce("memory", source, *options.split())
    rows, _ = reduce("cluster", source, *options.split(), "--scheduler", cluster.address)
    assert len(list((tmp_path / "cluster/reduced.parquet").glob("part-*.parquet"))) > 1
    assert_frame_close(rows, expected)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_apply_runs_on_the_workers(cluster, frame, save_parts, reduce, tmp_path, format):
    source, output = save_parts(frame), tmp_path / f"applied.{format}"
    expected, _ = reduce("model", source)
    command = ["apply", str(tmp_path / "model/model.lowdim"), str(source), "-o", str(output)]
    assert run([*command, "--scheduler", cluster.address]) == 0
    assert output.is_dir() == (format == "parquet")
    assert_frame_equal(getattr(pl, f"read_{format}")(output), expected)


def test_a_cluster_with_another_version_is_refused(
    cluster, frame, save_parts, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("lowdim.__version__", "99.0")
    command = ["reduce", str(save_parts(frame)), "-o", str(tmp_path / "out")]
    assert run([*command, "--scheduler", cluster.address]) == 2
    assert "same version" in capsys.readouterr().err


def test_a_cluster_with_another_python_is_refused_before_any_code_is_sent(
    cluster, frame, save_parts, tmp_path, capsys, monkeypatch
):
    here = versions.get_system_info() | {"python": "3.99.0.final.0"}
    monkeypatch.setattr(versions, "get_system_info", lambda: here)
    monkeypatch.delattr(Client, "run_on_scheduler")
    command = ["reduce", str(save_parts(frame)), "-o", str(tmp_path / "out")]
    assert run([*command, "--scheduler", cluster.address]) == 2
    theirs = f"{sys.version_info.major}.{sys.version_info.minor}"
    assert f"3.99 here, and at {theirs} on the scheduler" in capsys.readouterr().err


def test_parts_whose_types_differ_are_written_under_one_schema(cluster, frame, reduce, tmp_path):
    (source := tmp_path / "input").mkdir()
    numbered = frame[::10].with_columns(id=pl.int_range(300), kind=pl.int_range(300) % 3)
    parts = list(numbered.iter_slices(100))
    parts[2] = parts[2].with_columns(id=pl.format("A{}", "id"), kind=pl.col("kind") * 1.0)
    for number, part in enumerate(parts):
        part.write_parquet(source / f"{number}.parquet")
    options = ["-m", "lda", "--target", "kind"]
    expected, in_memory = reduce("memory", source, *options)
    rows, summary = reduce("cluster", source, *options, "--scheduler", cluster.address)
    written = list((tmp_path / "cluster/reduced.parquet").iterdir())
    assert [pl.read_parquet_schema(part) for part in written] == [expected.schema] * 3
    assert_frame_close(rows, expected)
    assert set(rows["kind"]) == {0, 1, 2} and rows["id"][199:201].to_list() == ["199", "A200"]
    assert summary["notes"] == in_memory["notes"]


def test_a_workers_complaint_reaches_the_user(cluster, frame, save_parts, tmp_path, capsys):
    source = save_parts(frame.with_columns(pl.col("height") - 1e6))
    command = ["reduce", str(source), "--scale", "counts", "-o", str(tmp_path / "out")]
    assert run([*command, "--scheduler", cluster.address]) == 2
    assert "negative" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["input"]


@pytest.mark.parametrize("stage", ["moments", "writing"])
def test_a_killed_worker_changes_nothing(
    cluster, frame, save_parts, reduce, large, tmp_path, monkeypatch, stage
):
    source, marker, client = save_parts(frame), tmp_path / "killed", os.getpid()
    large()
    expected, _ = reduce("threads", source)

    def die_once(piece):
        assert os.getpid() != client
        if piece.first_row == 2000 and not marker.exists():
            marker.touch()
            for folder in tmp_path.glob(".lowdim-*/*/reduced.parquet"):
                (folder / "half-written.draft").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    module, name = (passes, "_read_for") if stage == "writing" else (settle, "_look")
    work = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: die_once(given[-1]) or work(*given))
    rows, _ = reduce("cluster", source, "--scheduler", cluster.address)
    assert len(cluster.workers()) == 1
    assert_frame_equal(rows, expected, check_exact=True)
    assert all(path.match("part-*") for path in (tmp_path / "cluster/reduced.parquet").iterdir())


@pytest.mark.parametrize("accepts", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_scheduler_is_explained(
    accepts, frame, save_parts, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if accepts:
            deaf.listen()
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        command = ["reduce", str(save_parts(frame)), "-o", str(tmp_path / "out")]
        assert run([*command, "--scheduler", address]) == 2
    assert f"Cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


def test_a_local_cluster_gives_the_same_rows(frame, save_parts, reduce):
    source = save_parts(frame)
    rows, _ = reduce("cluster", source, "--scheduler", "local", "--jobs", "1")
    assert_frame_close(rows, reduce("memory", source)[0])
