"""Python's side of show. The window's side is in tests/ui/test_sharing.cpp."""

import os
import signal
import sys
from pathlib import Path

import netwright
import numpy as np
import pytest
from netwright import window

# It hands back what it was lent, as the window does, after the user's work on the journal.
STAND_IN = """#!{python}
import json, os, shutil, sys
folder = sys.argv[2]
shutil.copytree(folder + "/lent", folder + "/draft")
journal = json.load(open(folder + "/draft/journal.json"))
{work}
json.dump(journal, open(folder + "/draft/journal.json", "w"))
os.rename(folder + "/draft", folder + "/returned")
"""
SOFTMAX = """
journal["entries"].append({"title": "", "files": [], "steps": [{"edit": "insert", "after": "logits", "op": "Softmax"}]})
journal["position"] += 1
"""


def let_the_user(work: str, monkeypatch: pytest.MonkeyPatch) -> None:
    program = Path("window").absolute()
    program.write_text(STAND_IN.format(python=sys.executable, work=work))
    program.chmod(0o755)
    monkeypatch.setattr(window, "PROGRAM", program)


def test_edits_come_back_after_those_made_in_python(resnet: netwright.Model, monkeypatch: pytest.MonkeyPatch) -> None:
    let_the_user(SOFTMAX, monkeypatch)
    for start in (resnet, netwright.load(resnet.to_bytes())):
        lent = start.set_tensor("fc.bias", np.arange(100.0), verify=False).simplify(verify=False)
        returned = netwright.show(lent)
        assert [step["edit"] for step in returned.recipe] == ["set_tensor", "simplify", "insert"]
        assert returned.to_bytes() == lent.insert("logits", "Softmax", verify=False).to_bytes()


def test_an_edit_whose_file_has_changed_is_not_made_again(
    resnet: netwright.Model, monkeypatch: pytest.MonkeyPatch
) -> None:
    let_the_user(SOFTMAX, monkeypatch)
    np.save("bias.npy", np.ones(100))
    lent = resnet.set_tensor("fc.bias", "bias.npy", verify=False)
    os.remove("bias.npy")
    returned = netwright.show(lent)
    assert len(returned.recipe) == 2 and returned.value("fc.bias").numpy().tolist() == [1] * 100


def test_looking_changes_nothing_and_undoing_counts(resnet: netwright.Model, monkeypatch: pytest.MonkeyPatch) -> None:
    lent = resnet.simplify(verify=False)
    let_the_user("", monkeypatch)
    assert netwright.show(lent) is lent
    let_the_user('journal["position"] = 0', monkeypatch)
    undone = netwright.show(lent)
    assert undone.recipe == [] and len(undone.nodes) == 175


def test_the_real_window_takes_the_model_up(resnet: netwright.Model) -> None:
    lent = resnet.simplify(verify=False)
    assert netwright.show(lent, wait=False) is lent
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    (started,) = [child for child in children if "--lent" in Path(f"/proc/{child}/cmdline").read_text()]
    os.kill(int(started), signal.SIGKILL)


def test_no_display_is_an_error(resnet: netwright.Model, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(netwright.Error, match="no display"):
        netwright.show(resnet)
