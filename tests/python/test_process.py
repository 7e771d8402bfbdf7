"""The package as a guest in someone else's process."""

import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import netwright
import pytest
from netwright import jobs
from support import ENDLESS, EXAMPLES, IMAGE, in_new_process, parse

LOAD_GLOBALLY = "import os, sys; sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)"


@pytest.mark.parametrize(
    "imports",
    [
        "import netwright, onnx, onnxruntime, torch",
        "import torch, onnxruntime, onnx, netwright",
        f"{LOAD_GLOBALLY}; import onnx, netwright, onnxruntime",
        f"{LOAD_GLOBALLY}; import netwright, onnx, onnxruntime",
    ],
)
def test_it_lives_beside_other_builds_of_protobuf(imports: str) -> None:
    printed = in_new_process(f"""
        {imports}
        model = netwright.load(onnx.load({str(EXAMPLES / "resnet50.onnx")!r})).simplify().convert_opset(20)
        onnx.checker.check_model(model.to_proto(), full_check=True)
        onnxruntime.InferenceSession(model.to_bytes())
        try:
            model.bypass("nowhere")
        except netwright.Error:
            print(model.verification.status)""")
    assert printed == "same"


def test_it_imports_only_numpy_and_leaves_no_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    printed = in_new_process(f"""
        import netwright, sys
        kept = netwright.load(open({str(EXAMPLES / "resnet50.onnx")!r}, "rb").read())
        kept.run()
        print({{"onnx", "torch", "onnxruntime"}} & set(sys.modules))""")
    assert printed == "set()" and list(tmp_path.iterdir()) == []


def test_the_limit_on_open_files_stays_as_it_was(resnet: netwright.Model) -> None:
    highest = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (highest, highest))
    resnet.run()
    assert resource.getrlimit(resource.RLIMIT_NOFILE) == (highest, highest)


def workers() -> list[str]:
    children = [
        child for task in Path("/proc/self/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [child for child in children if Path(f"/proc/{child}/comm").read_text().startswith("netwright-run")]


def test_a_long_call_shows_progress_and_ends_on_ctrl_c(monkeypatch: pytest.MonkeyPatch) -> None:
    endless, seen = parse(ENDLESS), []

    def interrupt_once_running(activity: str, seconds: float, share: float | None) -> None:
        # That this thread gets here at all shows that the call has let go of the GIL.
        if workers() and not seen:
            seen.append(activity)
            threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()

    monkeypatch.setattr(jobs, "_progress", interrupt_once_running)
    with pytest.raises(KeyboardInterrupt):
        endless.run()
    assert seen == ["Running"] and workers() == []


def test_threads_share_a_model(resnet: netwright.Model) -> None:
    def work(number: int) -> float:
        edited = resnet.simplify(verify=False).insert("logits", "Mul", inputs=[number + 1], verify=False)
        return edited.run(IMAGE)["logits"][0, 0] / (number + 1)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == pytest.approx([work(0)] * 8, rel=1e-5)
