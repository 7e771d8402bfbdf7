import gc
import inspect
import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import netwright
import numpy as np
import onnx
import pytest
from support import EXAMPLES, IMAGE, command, judged, parse

CHAIN = "g (float[n,3] x) => (float[n,3] y) { a = Neg(x)  b = Abs(a)  y = Exp(b) }"
ROWS = np.float32([[1, -2, 3]])


def test_every_edit_is_a_documented_method_with_a_stub() -> None:
    edits = re.findall(r"^## `(\w+)`", command("edit", "--reference"), re.MULTILINE)
    stub = (Path(netwright.__file__).parent / "_edits.pyi").read_text()
    assert len(edits) > 40
    for edit in edits:
        assert edit not in vars(netwright.Model), "a method of Model hides it"
        method = getattr(netwright.Model, edit)
        assert all(f"{name}: " in method.__doc__ for name in list(inspect.signature(method).parameters)[1:])
        assert f"def {edit}(" in stub


def test_an_edit_gives_a_new_verified_version(resnet: netwright.Model) -> None:
    small = resnet.simplify()
    assert (len(resnet.nodes), len(small.nodes), resnet.verification) == (175, 122, None)
    assert small.verification.status == "same" and any("53" in note for note in small.notes)
    assert small.insert(small.outputs[0], "Softmax").verification.status == "different"
    assert resnet.simplify(verify=False).verification.status == "unverified"
    assert "yours included" in resnet.simplify(verify={"input": IMAGE}).verification.reason


def test_a_result_that_fails_is_refused_unless_told_otherwise() -> None:
    model = parse("g (float[4] x) => (float[1] y) <int64[1] i = {1}> { s = Shape(x)  j = Mod(i, s)  y = Gather(x, j) }")
    model = model.insert("x", "Compress", inputs=[np.ones(4, bool)], verify=False)
    with pytest.raises(netwright.Error, match="verify=False"):
        model.replace_node("#2", "Sub", inputs=[[99], "s"])
    assert model.replace_node("#2", "Sub", inputs=[[99], "s"], verify=False).nodes[2].op == "Sub"


def test_a_new_problem_is_refused_unless_it_is_a_draft() -> None:
    model = parse(CHAIN)
    with pytest.raises(netwright.Error, match="new problem"):
        model.set_shape("y", [5])
    draft = model.set_shape("y", [5], draft=True)
    assert draft.problems and not draft.set_shape("y", ["n", 3]).problems


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"edit": "bypass", "nodes": ["nowhere"]}, "nowhere"),
        ({"edit": "bypas"}, "bypass"),
        ({"edit": "bypass", "nodes": 3}, "'nodes' must be text"),
        ({"edit": "bypass", "nodes": object()}, "cannot take"),
        ({"edit": "prune", "output": "y"}, "outputs"),
        ("prune", "A step is"),
    ],
)
def test_a_bad_step_names_its_cause(step: object, cause: str) -> None:
    with pytest.raises(netwright.Error, match=cause):
        parse(CHAIN).apply([step])


def test_a_node_of_an_earlier_version_is_never_found_by_position() -> None:
    model = parse(CHAIN)
    neg, absolute, _ = model.nodes
    later = model.bypass(neg)
    assert [node.op for node in later.bypass(absolute).nodes] == ["Exp"]
    for other in (later, netwright.load(later.to_bytes())):
        with pytest.raises(netwright.Error, match="does not have it"):
            other.bypass(neg)
    assert model.insert("y", "Tanh").node(model.nodes[-1]).op == "Exp"


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.simplify(nodes=[]),
        lambda model: model.convert_precision("float16", nodes=model.select("op:LSTM")),
        lambda model: model.dequantize(nodes=iter([])),
        lambda model: model.inline(functions=[]),
        lambda model: model.prune([]),
        lambda model: model.rewrite([], [], within=[]),
        lambda model: model.set_batch(2, inputs=[]),
    ],
)
def test_an_empty_selection_does_not_mean_all(edit: Callable[[netwright.Model], netwright.Model]) -> None:
    with pytest.raises(netwright.Error, match="is empty"):
        edit(parse(CHAIN))


def test_infinities_pass_as_constants_and_in_recipes() -> None:
    model = parse(CHAIN).insert("y", "Add", inputs=[np.float32([0, -np.inf, 0])]).insert("y", "Min", inputs=[np.inf])
    model = model.insert("y", "Max", inputs=[[-np.inf] * 3])
    again = parse(CHAIN).apply(json.loads(json.dumps(model.recipe, allow_nan=False)))
    np.testing.assert_allclose(again.run(ROWS)["y"], np.exp(np.abs(ROWS)) + [0, -np.inf, 0], 1e-6)


def test_functions_and_weights_are_given_as_objects(resnet: netwright.Model) -> None:
    model = netwright.load(EXAMPLES / "local-functions.onnx")
    assert len(model.inline(model.functions[:1]).functions) == len(model.functions) - 1
    assert resnet.load_weights({"fc.bias": np.ones(100, np.float32)}).value("fc.bias").numpy().tolist() == [1] * 100


def test_arrays_and_numbers_stand_for_constants_and_attributes() -> None:
    model = parse(CHAIN).insert("y", "Mul", inputs=[np.float32([1, 2, 3])]).insert("y", "Add", inputs=[np.float32(0.5)])
    model = model.insert("y", "Transpose", attributes={"perm": np.arange(2)[::-1]})
    np.testing.assert_allclose(judged(model, {"x": ROWS})[0], (np.exp(np.abs(ROWS)) * [1, 2, 3] + 0.5).T, 1e-6)


def test_a_pattern_takes_the_keyword_with_an_underscore() -> None:
    spec = {"inputs": ["v"], "outputs": ["w"]}
    model = parse(CHAIN).rewrite(match=[spec | {"op": "Abs"}], with_=[spec | {"op": "Relu"}])
    assert [node.op for node in model.nodes] == ["Neg", "Relu", "Exp"]


def test_changing_an_array_afterwards_changes_no_model(resnet: netwright.Model) -> None:
    for name in ("fc.bias", "bn1.bias"):
        array = resnet.value(name).numpy() + 1
        edited, kept = resnet.set_tensor(name, array, verify=False), array.copy()
        array[...] = 0
        np.testing.assert_array_equal(edited.value(name).numpy(), kept)


def test_the_command_gives_the_same_file_from_the_recipe(resnet: netwright.Model) -> None:
    edited = resnet.set_tensor("fc.weight", resnet.value("fc.weight").numpy() / 3).simplify().sort(by="depth-first")
    edited.save("python.onnx")
    Path("recipe.json").write_text(json.dumps(edited.recipe))
    command("edit", EXAMPLES / "resnet50.onnx", "--recipe", "recipe.json", "-o", "command.onnx")
    assert Path("python.onnx").read_bytes() == Path("command.onnx").read_bytes()
    assert resnet.apply("recipe.json").to_bytes() == resnet.apply(edited.recipe).to_bytes() == edited.to_bytes()


def test_a_saved_recipe_keeps_what_was_only_in_memory() -> None:
    first = parse(CHAIN)
    first.save("first.onnx")
    edited = first.join([first.bypass("#0")]).insert("g2_y", "Relu").fit_target({"opset": 13})
    Path("made").mkdir()
    edited.save_recipe("made/recipe.json")
    expected = edited.to_proto()
    del edited
    gc.collect()
    shutil.move("made", "moved")
    command("edit", "first.onnx", "--recipe", "moved/recipe.json", "-o", "again.onnx")
    assert onnx.load("again.onnx") == expected and expected.opset_import[0].version == 13


def test_samples_are_arrays_and_the_recipe_does_without_them(resnet: netwright.Model) -> None:
    quantized = resnet.quantize("int8", samples=[{"input": row[None]} for row in IMAGE])
    assert quantized.select("op:QuantizeLinear") and "samples" not in quantized.recipe[-1]
    assert "your inputs" in quantized.verification.reason
    assert resnet.quantize("int8", samples=IMAGE).to_bytes() == quantized.to_bytes()
    blame = resnet.blame(quantized, IMAGE)
    assert blame.outputs[resnet.outputs[0]] > 10 and list(blame.layers.values()) == sorted(blame.layers.values())


def test_images_among_samples_are_not_passed_over(resnet: netwright.Model) -> None:
    Path("samples").mkdir()
    np.savez("samples/a.npz", input=IMAGE)
    Path("samples/b.png").write_bytes(b"\x89PNG")
    with pytest.raises(netwright.Error, match="is an image"):
        resnet.quantize("int8", samples="samples")


def test_samples_that_run_at_once_give_the_ranges_of_all() -> None:
    model = parse("g (float[1,2] x) => (float[1,2] y) <float[2,2] w = {1, 2, 3, -4}> { a = MatMul(x, w)  y = Sin(a) }")
    samples = np.random.default_rng(1).integers(-50, 50, (41, 2)).astype(np.float32)
    ranges = model.quantize("int8", samples=samples).recipe[0]["ranges"]
    for name, numbers in (("x", samples), ("a", samples @ model.value("w").numpy())):
        assert list(map(float, ranges[name].split())) == [numbers.min(), numbers.max()]
