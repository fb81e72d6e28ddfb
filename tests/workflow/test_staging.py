import stat
from pathlib import Path

import pytest

from lowdim import InputError
from lowdim._api.staging import staged
from lowdim._cli.app import run


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(folder, text, **options):
    with staged(folder, ["a", "b"], **options) as staging:
        for name in "ab":
            (staging / name).write_text(text)


def test_an_interrupted_run_leaves_nothing(tmp_path):
    with (
        pytest.raises(KeyboardInterrupt),
        staged(tmp_path / "x" / "y", ["a"], force=False) as staging,
    ):
        (staging / "a").write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_a_failure_while_publishing_restores_the_earlier_result(tmp_path, monkeypatch):
    write(tmp_path, "old", force=False)
    rename = Path.rename

    def fail_on_the_last(origin, place):
        if place == tmp_path / "b" and origin.read_text() == "new":
            raise OSError("disk full")
        return rename(origin, place)

    monkeypatch.setattr(Path, "rename", fail_on_the_last)
    with pytest.raises(OSError, match="disk full"):
        write(tmp_path, "new", force=True)
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_a_result_that_appears_meanwhile_is_kept(tmp_path):
    with (
        pytest.raises(InputError, match="--force"),
        staged(tmp_path, ["a"], force=False) as staging,
    ):
        (staging / "a").write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


@pytest.mark.parametrize("source", ["a", "link", "[ab]", "."])
def test_force_spares_the_input_under_any_name(source, tmp_path):
    (tmp_path / "a").write_text("input")
    (tmp_path / "link").symlink_to(tmp_path / "a")
    with pytest.raises(InputError, match="is an input"):
        write(tmp_path, "new", force=True, inputs=[str(tmp_path / source)])


def test_force_replaces_a_folder_of_parts_but_no_other_folder(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "part-0.parquet").touch()
    (tmp_path / "a" / "thesis.txt").touch()
    with pytest.raises(InputError, match="in the way"):
        write(tmp_path, "new", force=True)
    (tmp_path / "a" / "thesis.txt").unlink()
    write(tmp_path, "new", force=True)
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_a_comparison_between_two_reductions_leaves_no_stale_table(tmp_path):
    where = ["sample:wine", "-m", "pca", "-o", str(tmp_path), "--force", "--no-report"]
    assert run(["reduce", *where]) == 0
    assert run(["compare", *where]) == 0
    assert run(["reduce", *where, "--format", "parquet"]) == 0
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["model.lowdim", "reduced.parquet", "summary.json"]


def test_other_users_can_reach_a_staging_folder_but_not_list_its_name(tmp_path):
    with staged(tmp_path, ["a"], force=False) as staging:
        assert all(path.stat().st_mode & stat.S_IXOTH for path in (staging, staging.parent))
        assert not staging.parent.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH)
