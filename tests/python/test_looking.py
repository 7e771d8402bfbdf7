import netwright
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import EXAMPLES, parse


def with_weight(tensor: TensorProto) -> netwright.Model:
    output = helper.make_tensor_value_info("y", tensor.data_type, None)
    graph = helper.make_graph([helper.make_node("Identity", ["w"], ["y"])], "g", [], [output], [tensor])
    return netwright.load(helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)]))


def test_nodes_and_values_lead_to_each_other(resnet: netwright.Model) -> None:
    conv = resnet.select("op:Conv")[0]
    assert conv == resnet.nodes[0] == resnet.node("/conv1/Conv") and len({conv, resnet.nodes[0]}) == 1
    assert conv.attributes["strides"] == [2, 2]
    assert conv.inputs[0] == resnet.inputs[0] and conv.inputs[0].producer is None
    made = conv.outputs[0]
    assert (made.shape, made.dtype, made.producer) == (("batch", 8, 32, 32), np.float32, conv)
    assert [node.op for node in made.consumers] == ["BatchNormalization"]
    assert repr(made) == "<Value '/conv1/Conv_output_0' float32 batch×8×32×32>"


def test_weights_are_those_that_onnx_reads(resnet: netwright.Model) -> None:
    for stored in onnx.load(EXAMPLES / "resnet50.onnx").graph.initializer:
        np.testing.assert_array_equal(resnet.value(stored.name).numpy(), numpy_helper.to_array(stored), strict=True)


@pytest.mark.parametrize(
    "array",
    [
        np.float16([[1, 2.5]]),
        np.zeros((0, 3), np.float32),
        np.array(7, np.int64),
        np.array([True, False]),
        np.uint64([2**64 - 1]),
        np.complex64([1 + 2j]),
        np.array(["é", ""], object),
    ],
    ids=str,
)
def test_every_type_that_numpy_has_passes_whole(array: np.ndarray) -> None:
    weight = with_weight(numpy_helper.from_array(array, "w")).value("w")
    np.testing.assert_array_equal(weight.numpy(), array, strict=True)
    assert weight.dtype == array.dtype


@pytest.mark.parametrize(
    ("stored", "name", "widened"), [(TensorProto.BFLOAT16, "bfloat16", np.float32), (TensorProto.INT4, "int4", np.int8)]
)
def test_a_type_that_numpy_lacks_is_widened(stored: int, name: str, widened: type) -> None:
    weight = with_weight(helper.make_tensor("w", stored, [3], [1, -2, 3])).value("w")
    assert (weight.dtype, weight.element_type) == (None, name)
    np.testing.assert_array_equal(weight.numpy(), widened([1, -2, 3]), strict=True)


def test_a_weight_in_memory_is_shared_and_cannot_be_changed() -> None:
    weight = with_weight(numpy_helper.from_array(np.float32([1, 2]), "w")).value("w")
    first, second = weight.numpy(), weight.numpy()
    assert np.shares_memory(first, second)
    with pytest.raises(ValueError, match="WRITEABLE"):
        first.flags.writeable = True
    del weight
    assert first.tolist() == [1, 2]


def test_a_computed_value_has_no_data(resnet: netwright.Model) -> None:
    with pytest.raises(netwright.Error, match="no weight or constant"):
        resnet.outputs[0].numpy()


def test_omitted_inputs_subgraphs_and_unknown_dimensions() -> None:
    model = parse("""g (float[n] x, float top, bool c) => (float[n] y, int64[1,?] z) {
        a = Clip(x, "", top)
        z = NonZero(a)
        y = If <then_branch = t () => (float[n] b) { b = Neg(a) },
                else_branch = e () => (float[n] d) { d = Abs(a) }> (c) }""")
    assert [value and value.name for value in model.nodes[0].inputs] == ["x", None, "top"]
    assert model.value("z").shape == (1, None)
    inner = model.nodes[2].attributes["then_branch"].nodes[0]
    assert model.select("op:Neg") == [inner] and inner.address == "#2>then_branch>#0"
    assert {node.op for node in model.value("a").consumers} == {"NonZero", "Neg", "Abs"}


def test_a_name_that_is_not_utf8_can_be_used() -> None:
    source = (
        parse("g (float[2] x) => (float[2] y) { [QQ] a = Neg(x)  y = Abs(a) }").to_bytes().replace(b"QQ", b"\xff\xfe")
    )
    model = netwright.load(source)
    assert model.nodes[0].name == "\udcff\udcfe"
    assert [node.op for node in model.bypass(model.nodes[0]).nodes] == ["Abs"]
    assert "<svg" in model._repr_html_().encode().decode()


def test_problems_orders_and_costs(resnet: netwright.Model) -> None:
    assert resnet.problems == []
    assert "cycle" in [problem.kind for problem in netwright.load(EXAMPLES / "broken.onnxtxt").problems]
    order = resnet.order("low-memory", sizes={"batch": 2})
    assert set(order) == set(resnet.nodes) and (order.peak_bytes, order.estimated) == (2 * 98_304, False)
    assert resnet.cost("/fc/Gemm", sizes={"batch": 3}).multiply_accumulates == 3 * 256 * 100
    with pytest.raises(netwright.Error, match="no dynamic dimension 'n'"):
        resnet.order(sizes={"n": 1})
