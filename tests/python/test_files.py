import os
import re
import shutil
import stat
from pathlib import Path

import netwright
import numpy as np
import onnx
import pytest
import torch
from support import EXAMPLES, ROOT, in_new_process


def test_a_model_passes_whole_through_each_form(resnet: netwright.Model) -> None:
    source = onnx.load(EXAMPLES / "resnet50.onnx")
    assert (
        resnet.to_proto() == netwright.load(source).to_proto() == netwright.load(resnet.to_bytes()).to_proto() == source
    )
    resnet.save("apart.onnx", weights="external")
    assert Path("apart.onnx").stat().st_size < 200_000 and netwright.load("apart.onnx").diff(resnet).same


def test_an_exported_program_runs_and_converts() -> None:
    torch.manual_seed(0)
    module, x = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU()).eval(), torch.randn(2, 4)
    model = netwright.load(torch.export.export(module, (x,)))
    for version in (model, model.to_onnx().simplify(), netwright.load(model.to_proto())):
        np.testing.assert_allclose(*version.run(x).values(), module(x).detach(), atol=1e-6)
    with pytest.raises(netwright.Error, match="to_onnx"):
        model.save("model.onnx")
    model.render("model.svg")
    assert "Gemm" in Path("model.svg").read_text()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.onnx", "missing.onnx"),
        (b"", "empty"),
        (b"<!DOCTYPE html><html>", "HTML"),
        (3, "int"),
        (torch.nn.ReLU(), "torch.export"),
    ],
)
def test_what_is_no_model_is_refused(source: object, cause: str) -> None:
    with pytest.raises(netwright.Error, match=cause):
        netwright.load(source)


@pytest.mark.parametrize("weights", ["inline", "external"])
def test_versions_outlast_saves_over_their_file(resnet: netwright.Model, weights: str) -> None:
    resnet.save("m.onnx", weights=weights)
    model = netwright.load("m.onnx")
    model.prune_channels(ratio=0.5, verify=False).save("m.onnx")
    assert model.diff(resnet, seed=0).same
    model.simplify().save("m.onnx")
    model.save("m.onnx")
    assert netwright.load("m.onnx").diff(resnet).same


def test_a_copy_of_a_private_model_is_private() -> None:
    shutil.copy(EXAMPLES / "join-2-backbone.onnx", "private.onnx")
    os.chmod("private.onnx", 0o600)
    private = netwright.load("private.onnx").simplify()
    private.render("private.html")
    private.render("private.svg")
    netwright.load(EXAMPLES / "join-1-preprocess.onnx").join(private).save("joined.onnx")
    for name in ("private.html", "private.svg", "joined.onnx"):
        assert stat.S_IMODE(os.stat(name).st_mode) == 0o600


def test_drawings_and_exports(resnet: netwright.Model) -> None:
    small = resnet.simplify(verify=False)
    small.render("m.png")
    small.render("m.html")
    small.export_weights("m.npz")
    small.export_pytorch("m.py")
    assert Path("m.png").read_bytes().startswith(b"\x89PNG") and "Residual bottleneck" in Path("m.html").read_text()
    assert "fc.weight" in np.load("m.npz") and "nn.Conv2d" in Path("m.py").read_text()
    with pytest.raises(netwright.Error, match="must end in"):
        small.render("m.txt")


def test_a_notebook_gets_the_web_page_in_a_frame(resnet: netwright.Model) -> None:
    resnet.render("m.html")
    framed = re.fullmatch(
        r'<iframe [^<]*sandbox="allow-scripts allow-downloads"[^<]* srcdoc="([^"]*)"></iframe>', resnet._repr_html_()
    )
    assert framed[1].replace("&quot;", '"').replace("&amp;", "&") == Path("m.html").read_text()


def test_the_examples_of_the_manual_run() -> None:
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    # A window would wait for a user.
    script = "\n".join(block for block in blocks if "netwright.show(" not in block)
    assert len(blocks) > 4 and "same" in in_new_process(script)
