"""Absurd options, a full disk and bytes that are no text end in a result or a true message."""

import errno
import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import lowdim
from lowdim._cli.app import run
from lowdim._methods import METHODS, MethodChoice

NUMERIC = [
    pytest.param(name, option, id=f"{name}{option.flag}")
    for name, method in METHODS.items()
    for option in method.options
    if option.type in (int, float)
]


class FullDisk(io.StringIO):
    def write(self, text):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(("method", "option"), NUMERIC)
@pytest.mark.parametrize("value", [-1, np.nan, "many"])
def test_a_bad_value_is_refused_under_its_flag(method, option, value):
    needed = {option.only_with[0].name: option.only_with[1][0]} if option.only_with else {}
    arguments = {"method": method, option.name: value, **needed}
    with pytest.raises(lowdim.InputError, match=f"^{option.flag} .* number"):
        MethodChoice.of(arguments).estimators((100, 10), 0, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"-m tsne --max-iter {10**20}", "Give a whole number from 1 up to 10,000,000."),
        ("-m tsne --perplexity 0", "--perplexity cannot be 0.0. Give a number above 0."),
        (f"-m kpca --kernel poly --degree {10**400}", "Give a number from 0 up to 1,000,000."),
        ("-m corr --threshold 0.5,0.7", "(--threshold)"),
        ("-m tsne -k 4", "(-k)"),
        ("--na donn\udce9es", "'--na': 'donn\\udce9es' is not text"),
    ],
    ids=["max-iter", "perplexity", "degree", "threshold", "size", "bytes"],
)
def test_an_absurd_value_is_told_the_range(cli, options, message):
    assert message in cli(f"reduce wine.csv --target grape {options}", status=2).err


def test_a_size_beyond_any_float_is_refused():
    with pytest.raises(lowdim.InputError, match="-k cannot be"):
        lowdim.reduce(np.eye(3), k=10**400)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a file's name must be Unicode")
def test_a_file_name_that_is_not_utf8_is_spelled_out(cli, wine):
    name = os.fsdecode(b"donn\xe9es")
    Path(f"{name}.csv").write_text(wine[::4].drop("grape").write_csv())
    Path(f"{name}.txt").write_text("\n".join(wine["grape"][::4]))
    cli(f"reduce {name}.csv --labels {name}.txt -o {name}")
    assert "donn\\udce9es.csv" in Path(name, "report.html").read_text("utf-8")
    assert "donn\\udce9es.csv" in json.loads(Path(name, "summary.json").read_bytes())["command"]


def test_a_full_disk_is_reported_truly_before_and_after_the_result_is_written(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", FullDisk())
        message = cli("reduce wine.csv -k 2 -o out --no-report -q", status=2).err
    assert f"was written in {Path('out').absolute()}" in message
    before = Path("out/reduced.csv").read_text()

    monkeypatch.setattr("lowdim._api.folder.write_model", lambda *_: FullDisk().write(""))
    message = cli("reduce wine.csv -k 3 -o out --no-report -q --force", status=2).err
    assert "No space left on device. Nothing was written." in message
    assert Path("out/reduced.csv").read_text() == before


def test_the_status_tells_of_a_failure_that_cannot_be_shown(wine, monkeypatch):
    monkeypatch.setattr(sys, "stderr", FullDisk())
    assert run(["reduce", "absent.csv", "-q"]) == 2
