from pathlib import Path

import netwright
import pytest
from support import EXAMPLES


@pytest.fixture(autouse=True)
def own_folders(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / ".home"))


@pytest.fixture(scope="session")
def resnet() -> netwright.Model:
    return netwright.load(EXAMPLES / "resnet50.onnx")
