import json
import logging
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lowdim
from lowdim._cli.terminal import Terminal

RESULT = {"reduced.csv", "model.lowdim", "summary.json", "report.html"}


def files(folder):
    return {path.name for path in Path(folder).iterdir()}


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text(), parse_constant=pytest.fail)


def test_reduce_writes_four_files_and_ends_with_the_report(cli):
    shown = cli("reduce wine.csv --target grape")
    assert files("lowdim-out") == RESULT
    assert shown.out.split()[-1] == str(Path("lowdim-out", "report.html"))
    assert "Standardised" in shown.err
    assert "Standardised" not in shown.out
    found = summary("lowdim-out")
    assert found["input"] == json.loads(cli("inspect wine.csv --target grape --json").out)
    assert found["command"] == "lowdim reduce wine.csv --target grape"
    assert found["noise_test"]["real_components"] == 3
    assert {"read", "prepare", "reduce", "quality", "report"} <= set(found["seconds"])


def test_apply_reproduces_the_table_and_rebuilds_the_columns(cli, wine):
    cli("reduce wine.csv --target grape -k 13 -o out --no-report")
    wine.select(reversed(wine.columns)).with_columns(extra=1).write_csv("next.csv", separator=";")
    assert cli("apply out/model.lowdim next.csv -o again.csv --quiet").err == ""
    assert Path("again.csv").read_text() == Path("out/reduced.csv").read_text()
    cli("apply out/model.lowdim next.csv -o rebuilt.parquet --reconstruct")
    rebuilt = pl.read_parquet("rebuilt.parquet")
    assert rebuilt["id"].to_list() == wine["id"].to_list()
    np.testing.assert_allclose(rebuilt["proline"], wine["proline"])


def test_apply_reads_as_the_training_file_was_read(cli, wine):
    gappy = wine.drop("grape").with_columns(pl.col("hue").replace(1.04, -999))
    gappy.transpose(include_header=True, column_names="id").write_csv("wide.csv")
    cli("reduce wide.csv --transpose --na -999 -o out --no-report")
    cli("apply out/model.lowdim wide.csv -o again.csv")
    assert summary("out")["input"]["missing_cells"] == 8
    assert Path("again.csv").read_text() == Path("out/reduced.csv").read_text()


def test_apply_warns_of_other_units_even_when_quiet(cli, wine):
    cli("reduce wine.csv -o out --no-report")
    wine.with_columns(pl.col("magnesium") * 1000).write_csv("next.csv")
    assert "magnesium" in cli("apply out/model.lowdim next.csv -o next.npy --quiet").err
    assert np.load("next.npy").shape == (178, 8)


def test_compare_writes_a_model_a_summary_and_a_report(cli):
    shown = cli("compare wine.csv --target grape -m pca,lda -k 2 -o out")
    assert files("out") == {"model.lowdim", "summary.json", "report.html"}
    assert {candidate["method"] for candidate in summary("out")["candidates"]} == {"pca", "lda"}
    assert shown.out.split()[-1] == str(Path("out", "report.html"))


def test_a_picked_model_adds_predictions_and_probabilities(cli, wine):
    compared = cli("compare wine.csv --target grape -m lda --pick corr:3:trees -o out --no-report")
    assert "your pick, correlation selection to 3 columns and boosted trees" in compared.out
    kept = summary("out")["saved"]["columns"]
    assert all(name in compared.out for name in kept)

    wine.drop("grape").write_csv("new.csv")
    assert "held-out balanced accuracy" in cli("apply out/model.lowdim new.csv -o next.csv").err
    rows, classes = pl.read_csv("next.csv"), sorted(set(wine["grape"]))
    assert set(rows.columns[1:4]) == set(kept)
    assert rows.columns[4:] == ["prediction", *(f"probability_{name}" for name in classes)]
    assert (rows["prediction"] == wine["grape"]).mean() > 0.9
    assert [classes[at] for at in rows[:, 5:].to_numpy().argmax(axis=1)] == list(rows["prediction"])
    assert "NPY" in cli("apply out/model.lowdim new.csv -o next.npy", status=2).err


def test_no_model_outlives_the_comparison_that_recommended_it(cli, wine):
    wine.with_columns(pl.col("grape").shuffle(0)).write_csv("noise.csv")
    options = "--target grape -m pca -k 2 -o out --no-report --force"
    cli(f"compare wine.csv {options}")
    assert "Nothing predicts" in cli(f"compare noise.csv {options}").out
    assert files("out") == {"summary.json"}
    cli(f"reduce wine.csv {options}")
    cli(f"compare noise.csv {options}")
    assert files("out") == {"summary.json", "model.lowdim", "reduced.csv"}


def test_inspect_shows_roles_and_statistics(cli):
    shown = cli("inspect wine.csv --target grape").out
    lines = {line.split()[0]: line.split() for line in shown.splitlines() if line.strip()}
    assert lines["grape"][1] == "target"
    assert lines["proline"][1] == "feature"
    assert {"278", "746.9", "1680"} <= set(lines["proline"])


def test_method_options_reach_the_estimator(cli):
    options = "--threshold -0.5,0.55 --corr-method spearman"
    cli(f"reduce wine.csv -m corr --target hue {options} --no-report")
    found = summary("lowdim-out")
    assert found["parameters"]["threshold"] == [-0.5, 0.55]
    assert found["parameters"]["method"] == "spearman"
    assert {v["name"] for v in found["selection"]["features"] if v["kept"]} == set(found["columns"])


def test_force_replaces_an_earlier_result_and_nothing_else(cli):
    cli("reduce wine.csv -o out")
    for name in ("notes.txt", "reduced.npy"):
        Path("out", name).write_text("mine")
    assert "Reading" not in cli("reduce wine.csv -o out", status=2).err
    assert "is an input" in cli("reduce out/reduced.csv -o out --force", status=2).err
    cli("reduce wine.csv -o out --force --format parquet --no-report")
    assert files("out") == {
        "reduced.parquet",
        "model.lowdim",
        "summary.json",
        "notes.txt",
        "reduced.npy",
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("reduce absent.csv", "absent.csv"),
        ("reduce wine.csv --perplexity 5", "-m tsne"),
        ("reduce wine.csv -m svd --device cuda", "--device"),
        ("reduce wine.csv -m kpca --degree 2", "--kernel poly"),
        ("reduce wine.csv --task regress", "--task applies"),
        ("reduce wine.csv -m tsne -k 0.5", "-m pca"),
        ("reduce wine.csv -k 2.5", "whole number"),
        ("reduce wine.csv -k 99", "13"),
        ("reduce wine.csv -m pacmap", "'umap'"),
        ("reduce wine.csv -m lda", "--target"),
        ("reduce wine.csv -m lda --target hue", "--task classify"),
        ("reduce wine.csv -m corr --threshold high", "--threshold"),
        ("reduce wine.csv --seed -1", "--seed"),
        ("reduce wine.csv --jobs 0", "jobs"),
        ("reduce wine.csv --sample 1", "at least 2"),
        ("reduce wine.csv --colour red", "--colour"),
        ("reduce wine.csv -o wine.csv/out", "another -o"),
        ("compare wine.csv", "--target"),
        ("compare wine.csv --target grape -k two", "whole numbers"),
        ("apply wine.csv wine.csv -o new.csv", "not a lowdim model"),
        ("apply absent wine.csv -o new.xlsx", ".parquet"),
        ("apply absent wine.csv -o wine.csv --force", "is an input"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_nothing(cli, line, words):
    shown = cli(f"{line} --quiet", status=2)
    assert shown.out == ""
    assert shown.err.count("\n") == 1
    assert words in shown.err
    assert files(".") == {"wine.csv"}


def test_only_a_projection_reconstructs(cli):
    cli("reduce wine.csv -m corr -k 2 -o out --no-report")
    assert "pca" in cli("apply out/model.lowdim wine.csv -o x.csv --reconstruct", status=2).err


@pytest.mark.parametrize("command", ["inspect", "reduce --no-report", "reduce --target nothing"])
def test_names_are_neither_markup_nor_escapes(cli, wine, command):
    wine.rename({"grape": "[/b]\x1b[2J:dog:"}).select(pl.nth(-1, 1, 2, 3)).write_csv("odd.csv")
    shown = cli(f"{command} odd.csv", status=2 if "nothing" in command else 0)
    assert "\x1b" not in shown.out + shown.err
    assert "[/b]\\x1b[2J:dog:" in shown.out + shown.err


def test_compiling_is_said_once(capsys):
    with Terminal().working():
        for _ in range(3):
            logging.getLogger("lowdim.compile").info("compiling")
    assert capsys.readouterr().err.count("Compiling") == 1


def test_help_and_version(cli):
    assert cli("--version").out == f"lowdim {lowdim.__version__}\n"
    assert "not yet run on a GPU" in " ".join(cli("reduce --help").out.split())
    assert all(name in cli("").out for name in ("reduce", "apply", "compare", "inspect"))
