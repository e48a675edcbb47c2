from pathlib import Path

import pytest

from undrift.model.folders import cache_dir, state_dir, write_private


@pytest.mark.parametrize(
    ("folder", "word", "usual"),
    [(cache_dir, "CACHE", ".cache"), (state_dir, "STATE", ".local/state")],
)
def test_the_own_variable_wins_over_xdg_and_home(monkeypatch, tmp_path, folder, word, usual):
    monkeypatch.delenv(f"UNDRIFT_{word}_DIR", raising=False)
    monkeypatch.setenv(f"XDG_{word}_HOME", "relative")
    assert folder() == Path.home() / usual / "undrift"
    monkeypatch.setenv(f"XDG_{word}_HOME", str(tmp_path))
    assert folder() == tmp_path / "undrift"
    monkeypatch.setenv(f"UNDRIFT_{word}_DIR", str(tmp_path / "own"))
    assert folder() == tmp_path / "own"
    assert list(tmp_path.iterdir()) == []


def test_files_and_their_new_folders_are_private(tmp_path):
    path = tmp_path / "a" / "b" / "file"
    for data in (b"first", b"second"):
        write_private(path, data)
    assert path.read_bytes() == b"second"
    assert [p.stat().st_mode & 0o777 for p in sorted(tmp_path.rglob("*"))] == [0o700, 0o700, 0o600]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_private(tmp_path / "folder", b"data")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
