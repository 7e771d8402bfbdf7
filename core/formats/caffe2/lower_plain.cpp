#include "core/base/error.h"
#include "core/formats/caffe2/caffe2.h"
#include "core/formats/caffe2/operators.h"
#include "core/formats/caffe2/weights.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace netwright::caffe2_format {
namespace {

using Integers = std::vector<std::int64_t>;
using Values = Lowering::Values;

/// One node on its way to ONNX.
class Plain {
public:
    Plain(Lowering& onnx, const Node& node, const Values& inputs)
        : m_onnx(onnx), m_node(node), m_type(node.op.type), m_settings(node), m_inputs(inputs),
          m_x(inputs.empty() ? ValueId{} : inputs[0]) {}

    Values lower() {
        static const std::map<std::string, std::string> renamed{
            {"Relu", "Relu"},     {"Sigmoid", "Sigmoid"}, {"Tanh", "Tanh"},
            {"Exp", "Exp"},       {"Log", "Log"},         {"Sqrt", "Sqrt"},
            {"Abs", "Abs"},       {"Negative", "Neg"},    {"Sum", "Sum"},
            {"Max", "Max"},       {"Min", "Min"},         {"Mean", "Mean"},
            {"Copy", "Identity"}, {"Alias", "Identity"},  {"StopGradient", "Identity"}};
        static const std::map<std::string, std::string> binary{
            {"Add", "Add"},           {"Sub", "Sub"}, {"Mul", "Mul"},        {"Div", "Div"}, {"GT", "Greater"},
            {"GE", "GreaterOrEqual"}, {"LT", "Less"}, {"LE", "LessOrEqual"}, {"EQ", "Equal"}};
        if (renamed.contains(m_type))
            return {m_onnx.add(renamed.at(m_type), m_inputs)};
        if (binary.contains(m_type))
            return {m_onnx.add(binary.at(m_type), {m_x, secondOperand()})};
        if (m_type == "Split")
            return split();
        if (m_type == "CreateScope")
            return {};
        if (const std::optional<ValueId> result = lowerWindow(m_onnx, m_node, m_inputs))
            return {*result};
        return {kindOfOperator(m_type) == OperatorKind::Movement ? move() : compute()};
    }

private:
    ValueId shapeOf(ValueId value) { return m_onnx.add("Shape", {value}); }
    ValueId joined(Values lists) { return m_onnx.add("Concat", std::move(lists), {{"axis", std::int64_t{0}}}); }
    ValueId flattened(ValueId value, std::int64_t axis) { return m_onnx.add("Flatten", {value}, {{"axis", axis}}); }
    ValueId transposed(ValueId value, Integers order) {
        return m_onnx.add("Transpose", {value}, {{"perm", std::move(order)}});
    }
    ValueId sizesOf(ValueId value, std::int64_t from, std::int64_t to) {
        return m_onnx.add("Slice", {shapeOf(value), m_onnx.integers({from}), m_onnx.integers({to})});
    }

    /// With sizes of 1 after its own, so that it lines up with the first input at an axis.
    ValueId linedUp(ValueId value, std::int64_t axis) {
        const std::optional<std::int64_t> whole = m_onnx.rankOf(m_x);
        const std::optional<std::int64_t> own = m_onnx.rankOf(value);
        if (whole && own) {
            Integers axes(std::max<std::int64_t>(*whole - axis - *own, 0));
            std::ranges::iota(axes, *own);
            return axes.empty() ? value : m_onnx.add("Unsqueeze", {value, m_onnx.integers(axes)});
        }
        const ValueId count = m_onnx.add(
            "Sub", {m_onnx.add("Sub", {shapeOf(shapeOf(m_x)), shapeOf(shapeOf(value))}), m_onnx.integers({axis})});
        return m_onnx.add("Reshape",
                          {value, joined({shapeOf(value), m_onnx.add("Expand", {m_onnx.integers({1}), count})})});
    }

    ValueId perChannel(ValueId value) { return m_settings.isChannelsLast() ? value : linedUp(value, 1); }
    std::int64_t channelAxis() const { return m_settings.integer("axis", m_settings.isChannelsLast() ? 3 : 1); }

    ValueId secondOperand() {
        const std::string letter = m_settings.string("axis_str");
        const auto axis = letter.empty() ? m_settings.integer("axis", -1)
                                         : static_cast<std::int64_t>(m_settings.string("order", "NCHW").find(letter));
        return m_settings.integer("broadcast") == 0 || axis < 0 ? m_inputs[1] : linedUp(m_inputs[1], axis);
    }

    Values split() {
        if (m_settings.integer("add_axis") != 0)
            refuse("Splitting an axis away is not converted.");
        Values inputs{m_x};
        if (m_inputs.size() > 1 || m_settings.has("split"))
            inputs.push_back(m_inputs.size() > 1 ? asSizes(m_inputs[1])
                                                 : m_onnx.integers(m_settings.integers("split")));
        return m_onnx.addWithOutputs(m_node.outputs.size(), "Split", inputs, {{"axis", channelAxis()}});
    }

    ValueId asSizes(ValueId value) { return cast(value, ElementType::Int64); }

    ValueId cast(ValueId value, ElementType element) {
        if (element == ElementType::Unknown)
            refuse("ONNX has no such element type.");
        return m_onnx.add("Cast", {value}, {{"to", std::int64_t{std::to_underlying(element)}}});
    }

    ValueId slice() {
        if (m_inputs.size() > 1)
            refuse("Bounds from inputs are not converted.");
        // A negative bound counts from one past the end.
        const auto bounds = [this](const char* name) {
            Integers all = m_settings.integers(name);
            for (std::int64_t& bound : all)
                bound = bound == -1 ? INT64_MAX : bound < 0 ? bound + 1 : bound;
            return m_onnx.integers(all);
        };
        return m_onnx.add("Slice", {m_x, bounds("starts"), bounds("ends")});
    }

    ValueId shuffle() {
        const std::int64_t groups = m_settings.integer("group", 1);
        if (m_settings.isChannelsLast())
            return m_onnx.add(
                "Reshape",
                {transposed(m_onnx.add("Reshape", {m_x, m_onnx.integers({0, 0, 0, groups, -1})}), {0, 1, 2, 4, 3}),
                 shapeOf(m_x)});
        const ValueId planes = m_onnx.add("Reshape", {m_x, m_onnx.integers({0, 0, -1})});
        const ValueId grouped =
            m_onnx.add("Reshape", {planes, joined({m_onnx.integers({0, groups, -1}), sizesOf(planes, 2, 3)})});
        return m_onnx.add("Reshape", {transposed(grouped, {0, 2, 1, 3}), shapeOf(m_x)});
    }

    ValueId fill() {
        if (m_settings.has("extra_shape") || m_inputs.size() > 1)
            refuse("Only a fill with one value and one shape is converted.");
        const ElementType element = m_settings.has("dtype")                ? elementTypeOf(m_settings.integer("dtype"))
                                    : m_settings.integers("value").empty() ? ElementType::Float32
                                                                           : ElementType::Int64;
        const ValueId sizes = !m_x ? m_onnx.integers(m_settings.integers("shape"))
                              : m_settings.integer("input_as_shape") != 0 ? asSizes(m_x)
                                                                          : shapeOf(m_x);
        return m_onnx.add("ConstantOfShape", {sizes},
                          {{"value", makeTensor(element, {1}, std::array{m_settings.real("value")})}});
    }

    ValueId move() {
        if (m_type == "Concat") {
            Values parts = m_inputs;
            for (ValueId& part : parts)
                part = m_settings.integer("add_axis") == 0
                           ? part
                           : m_onnx.add("Unsqueeze", {part, m_onnx.integers({channelAxis()})});
            return m_onnx.add("Concat", parts, {{"axis", channelAxis()}});
        }
        if (m_type == "Reshape")
            return m_onnx.add("Reshape", {m_x, m_inputs.size() > 1 ? asSizes(m_inputs[1])
                                                                   : m_onnx.integers(m_settings.integers("shape"))});
        if (m_type == "Flatten")
            return flattened(m_x, m_settings.integer("axis", 1));
        if (m_type == "Transpose")
            return m_settings.integers("axes").empty() ? m_onnx.add("Transpose", {m_x})
                                                       : transposed(m_x, m_settings.integers("axes"));
        if (m_type == "NCHW2NHWC" || m_type == "NHWC2NCHW")
            return transposed(m_x, m_type == "NCHW2NHWC" ? Integers{0, 2, 3, 1} : Integers{0, 3, 1, 2});
        if (m_type == "ExpandDims" || m_type == "Squeeze")
            return m_onnx.add(m_type == "Squeeze" ? "Squeeze" : "Unsqueeze",
                              {m_x, m_onnx.integers(m_settings.integers("dims"))});
        if (m_type == "Cast")
            return cast(m_x, m_settings.strings("to").empty() ? elementTypeOf(m_settings.integer("to", 1))
                                                              : elementTypeOf(m_settings.string("to")));
        return m_type == "Slice" ? slice() : m_type == "ChannelShuffle" ? shuffle() : fill();
    }

    ValueId connectFully() {
        const std::int64_t axis = m_settings.integer("axis", 1);
        const auto matrixOf = [this](ValueId value, std::int64_t at) {
            return at == 1 && m_onnx.rankOf(value) == 2 ? value : flattened(value, at);
        };
        const ValueId product = m_onnx.add(
            "Gemm", {matrixOf(m_x, axis), matrixOf(m_inputs[1], m_settings.integer("axis_w", 1)), m_inputs[2]},
            {{"transB", std::int64_t{1}}});
        return axis == 1 ? product
                         : m_onnx.add("Reshape", {product, joined({sizesOf(m_x, 0, axis), sizesOf(product, 1, 2)})});
    }

    ValueId multiply() {
        if (m_settings.has("axis_a") || m_settings.has("axis_b"))
            refuse("Other axes than the usual are not converted.");
        Values factors = m_inputs;
        for (const std::size_t slot : {0, 1}) {
            // The plain one takes each operand as a matrix of its first axis by all others.
            if (m_type == "MatMul" && m_onnx.rankOf(factors[slot]) != 2)
                factors[slot] = flattened(factors[slot], 1);
            if (m_settings.integer(slot == 0 ? "trans_a" : "trans_b") != 0)
                factors[slot] = m_onnx.add("Einsum", {factors[slot]}, {{"equation", std::string("...ij->...ji")}});
        }
        return m_onnx.add("MatMul", factors);
    }

    ValueId compute() {
        if (m_type == "FC")
            return connectFully();
        if (m_type.ends_with("MatMul"))
            return multiply();
        if (m_type == "AffineChannel")
            return m_onnx.add("Add", {m_onnx.add("Mul", {m_x, perChannel(m_inputs[1])}), perChannel(m_inputs[2])});
        if (m_type == "PRelu")
            return m_onnx.add("PRelu", {m_x, perChannel(m_inputs[1])});
        if (m_type == "LeakyRelu" || m_type == "Elu")
            return m_onnx.add(m_type, {m_x}, {{"alpha", m_settings.real("alpha", m_type == "Elu" ? 1 : 0.01)}});
        if (m_type == "Scale")
            return m_onnx.add("Mul", {m_x, m_onnx.scalar(m_settings.real("scale", 1), m_x)});
        if (m_type == "Clip") {
            const auto bound = [this](const char* name) {
                return m_settings.has(name) ? m_onnx.scalar(m_settings.real(name), m_x) : ValueId{};
            };
            return m_onnx.add("Clip", {m_x, bound("min"), bound("max")});
        }
        if (m_type == "Softmax") {
            const std::int64_t axis = m_settings.integer("axis", 1);
            return axis == -1 || m_onnx.rankOf(m_x) == axis + 1
                       ? m_onnx.add("Softmax", {m_x})
                       : m_onnx.add("Reshape", {m_onnx.add("Softmax", {flattened(m_x, axis)}), shapeOf(m_x)});
        }
        if (m_type == "Dropout") {
            if (m_settings.integer("is_test") == 0)
                refuse("It is in training mode. Keep only inference first.");
            return m_x;
        }
        const Integers axes = m_settings.integers("axes");
        std::vector<Attribute> attributes{{"keepdims", m_settings.integer("keepdims", 1)}};
        if (m_type == "ReduceMean" && !axes.empty())
            attributes.push_back({"axes", axes});
        return m_onnx.add(m_type,
                          m_type == "ReduceSum" && !axes.empty() ? Values{m_x, m_onnx.integers(axes)} : Values{m_x},
                          std::move(attributes));
    }

    Lowering& m_onnx;
    const Node& m_node;
    const std::string& m_type;
    Settings m_settings;
    const Values& m_inputs;
    ValueId m_x;
};

} // namespace

Values lowerPlain(Lowering& onnx, const Node& node, const Values& wires) {
    const Values inputs(wires.begin(),
                        wires.end() - static_cast<std::ptrdiff_t>(std::min(controlInputsOf(node), wires.size())));
    if (const TensorPtr given = node.op.type.starts_with("Int8") ? nullptr : givenBy(node))
        return {onnx.constant(given)};
    const Schema* schema = dialect().schema(node.op, {});
    if (!schema)
        refuse("There is no counterpart.");
    const auto needed = static_cast<std::size_t>(std::ranges::count(schema->inputs, false, &Schema::Slot::optional));
    if (inputs.size() < needed || std::ranges::contains(inputs, ValueId{}))
        refuse("An input is missing.");
    return Plain(onnx, node, inputs).lower();
}

} // namespace netwright::caffe2_format
