import netwright
import numpy as np
import pytest
import torch
from support import ENDLESS, EXAMPLES, IMAGE, judged, parse

PAIR = "g (float[n] a, int64[n] b) => (float[n] y) { c = Cast<to = 1>(b)  y = Sub(a, c) }"


def test_a_run_gives_what_onnx_runtime_gives(resnet: netwright.Model) -> None:
    logits = resnet.run({"input": IMAGE})["logits"]
    np.testing.assert_allclose(logits, judged(resnet, {"input": IMAGE})[0], atol=1e-4)
    assert logits.flags.writeable and not logits.flags.owndata


@pytest.mark.parametrize(
    "given",
    [
        np.float32([5, 0, 7])[::2],
        np.array([5, 7], ">f4"),
        [5.0, 7.0],
        torch.tensor([5.0, 7.0], requires_grad=True),
        np.frombuffer(np.float32([5, 7]).tobytes(), np.float32),
    ],
    ids=["strided", "big-endian", "list", "tensor", "read-only"],
)
def test_any_form_of_array_is_an_input(given: object) -> None:
    model = parse(PAIR)
    assert model.run({"a": given, model.inputs[1]: [1, 2]})["y"].tolist() == [4, 5]
    assert model.run((given, [1, 2]))["y"].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"a": [1.0]}, "Nothing is given for 'b'"),
        ({"a": [1.0], "b": [1], "d": [1]}, "no input 'd'"),
        ({"a": [1.0], "b": [1.5]}, "'b' must be int64"),
        (([1.0], [1], [1]), "more arrays than inputs"),
        ({"a": [[1.0], []], "b": [1]}, "in place of an array"),
        ({"a": np.zeros(1, "M8[s]"), "b": [1]}, "datetime"),
    ],
)
def test_bad_inputs_name_their_cause(inputs: object, cause: str) -> None:
    with pytest.raises(netwright.Error, match=cause):
        parse(PAIR).run(inputs)


def test_inputs_are_generated_and_any_value_is_an_output() -> None:
    model = parse(PAIR)
    assert model.run(sizes={"n": 5})["y"].shape == (5,)
    assert {name: made.tolist() for name, made in model.run({"b": [3]}, "c", seed=1).items()} == {"c": [3.0]}
    rounds = netwright.load(EXAMPLES / "loop-nan.onnxtxt").run(outputs="cooler")
    assert len(next(iter(rounds.values()))) == 50


def test_changing_an_output_changes_no_weight() -> None:
    model = parse("g () => (float[2] w) <float[2] w = {1, 2}> { }")
    made = model.run()["w"]
    if made.flags.writeable:
        made[...] = 0
    assert model.value("w").numpy().tolist() == [1, 2]


def test_sequences_maps_strings_scalars_and_empty_tensors() -> None:
    model = parse("""g (seq(float[?]) s, string[n] t, float k, float[?,2] e, float[1,2] p)
        => (seq(float[?]) s2, string[n] t2, float k2, float[?,2] e2, seq(map(int64, float)) m) {
        s2 = Identity(s)  t2 = Identity(t)  k2 = Neg(k)  e2 = Neg(e)
        m = ai.onnx.ml.ZipMap<classlabels_int64s = [3, 4]>(p) }""")
    made = model.run(
        {"s": [np.ones(1), np.ones(2)], "t": ["é", ""], "k": 2.0, "e": np.zeros((0, 2)), "p": [[0.25, 0.75]]}
    )
    assert [item.tolist() for item in made["s2"]] == [[1], [1, 1]] and made["t2"].tolist() == ["é", ""]
    assert (made["k2"].shape, made["k2"], made["e2"].shape, made["m"]) == ((), -2, (0, 2), [{3: 0.25, 4: 0.75}])


def test_the_first_nan_is_a_node_with_its_iteration(resnet: netwright.Model) -> None:
    model = netwright.load(EXAMPLES / "loop-nan.onnxtxt")
    found = model.first_nonfinite()
    assert (found.name, found.op, found.value.name, found.iterations) == ("spread", "Sqrt", "threshold", [36])
    assert model.replace_node(found, "Abs").first_nonfinite() is None
    with pytest.raises(netwright.Error, match="'a'"):
        parse(PAIR).first_nonfinite(([np.nan], [1]))


def test_a_diff_finds_the_changed_node_and_where_the_numbers_part(resnet: netwright.Model) -> None:
    assert resnet.diff(resnet.prefix("p_", verify=False)).changed == {} and resnet.diff(resnet, IMAGE).same
    shifted = resnet.set_tensor("fc.bias", resnet.value("fc.bias").numpy() + 1, verify=False)
    diff = resnet.diff(shifted, IMAGE)
    assert list(diff.changed) == [resnet.node("/fc/Gemm")] and diff.first_divergence == resnet.outputs[0]
    assert [node.op for node in resnet.diff(resnet.insert("logits", "Softmax", verify=False)).added] == ["Softmax"]


def test_an_endless_run_ends_at_its_limit() -> None:
    with pytest.raises(netwright.Error, match="no answer in 0.3 s"):
        parse(ENDLESS).run(time_limit=0.3)
