#include "core/edits/onnx/simplify/passes.h"
#include "core/transform/stored.h"
#include <cmath>
#include <ranges>

namespace netwright::simplification {
namespace {

using Numbers = std::vector<double>;

/// x × scale + shift, with a number of each for each channel.
struct Affine {
    Numbers scale;
    Numbers shift;
};

void require(bool holds) {
    if (!holds)
        throw std::out_of_range("the rule does not apply");
}

bool isForInference(const Node& normalization) {
    return normalization.outputs.size() == 1 && integerOf(normalization, "training_mode", 0) == 0 &&
           integerOf(normalization, "spatial", 1) == 1;
}

/// A node whose output channels each have their own weights and bias.
class Layer {
public:
    Layer(Sweep& sweep, NodeId id)
        : m_sweep(sweep), m_id(id), m_node(sweep.model().node(id)), m_weight(sweep.constantOf(m_node.inputs.at(1))) {
        // In 16 bits, the rounded product would be further from the source than its own rounding is.
        require(m_weight && (m_weight->element == ElementType::Float32 || m_weight->element == ElementType::Float64));
        const bool isConvolution = m_node.op.type.starts_with("Conv");
        const bool isProduct = isOneOf(m_node, {"Gemm", "MatMul"});
        require(isConvolution || (isProduct ? m_weight->sizes.size() == 2 : isForInference(m_node)));
        require(m_node.op.type != "ConvTranspose" || integerOf(m_node, "group", 1) == 1);
        rank = isConvolution              ? m_weight->sizes.size()
               : m_node.op.type == "Gemm" ? 2
                                          : sweep.shapeOf(m_node.inputs[0]).size();
        require(rank >= 2);
        axis = isProduct ? rank - 1 : 1;
        m_weightAxis = m_node.op.type == "ConvTranspose" || (isProduct && integerOf(m_node, "transB", 0) == 0) ? 1 : 0;
        channels = m_weight->sizes.at(m_weightAxis);
    }

    /// A constant that is broadcast against the output, as a number for each channel.
    Numbers perChannel(ValueId value) const {
        const TensorPtr tensor = m_sweep.constantOf(value);
        require(tensor && tensor->sizes.size() <= rank);
        for (std::size_t at = rank - tensor->sizes.size(); const std::int64_t size : tensor->sizes)
            require(at++ == axis ? size == 1 || size == channels : size == 1);
        const Numbers numbers = m_sweep.numbersOf(value);
        return numbers.size() == 1 ? Numbers(channels, numbers.front()) : numbers;
    }

    bool absorb(const Affine& affine) {
        constexpr double largestFactor = 1e15;
        const auto isTame = [](double number) { return std::abs(number) < largestFactor; };
        const bool scales = std::ranges::count(affine.scale, 1.0) < channels;
        const bool hasBias = m_node.inputs.size() > 2 && m_node.inputs[2];
        const bool needsBias = hasBias || std::ranges::count(affine.shift, 0.0) < channels;
        Numbers bias = !hasBias                   ? Numbers(channels)
                       : m_node.op.type == "Gemm" ? perChannel(m_node.inputs[2])
                                                  : m_sweep.numbersOf(m_node.inputs[2]);
        for (auto&& [own, scale, shift] : std::views::zip(bias, affine.scale, affine.shift))
            own = own * realOf(m_node, "beta", 1) * scale + shift;
        // A weight that others read too would have to be stored twice.
        if (!std::ranges::all_of(affine.scale, isTame) || !std::ranges::all_of(bias, isTame) ||
            std::ssize(bias) != channels || (scales && !m_sweep.hasOneReader(m_node.inputs[1])) ||
            (needsBias && m_node.op.type == "MatMul" && rank != 2))
            return false;
        if (scales)
            replaceConstant(m_sweep.transaction().model(), m_node.inputs[1], scaledWeight(affine.scale));
        if (needsBias)
            setBias(makeTensor(m_weight->element, {channels}, bias), hasBias);
        return true;
    }

    std::size_t rank = 0;
    std::size_t axis = 0;
    std::int64_t channels = 0;

private:
    TensorPtr scaledWeight(const Numbers& scale) const {
        constexpr double largestWeight = 1e30;
        Numbers numbers = m_sweep.numbersOf(m_node.inputs[1]);
        const std::int64_t stride = std::ranges::fold_left(m_weight->sizes | std::views::drop(m_weightAxis + 1),
                                                           std::int64_t{1}, std::multiplies());
        for (auto&& [index, number] : std::views::enumerate(numbers))
            require(std::abs(number *= scale[index / stride % channels]) < largestWeight);
        return makeTensor(m_weight->element, m_weight->sizes, numbers);
    }

    void setBias(TensorPtr bias, bool hadOne) {
        std::vector<ValueId> inputs = m_node.inputs;
        inputs.resize(std::max<std::size_t>(inputs.size(), 3));
        if (hadOne && m_sweep.hasOneReader(inputs[2]) && m_sweep.constantOf(inputs[2])->sizes == bias->sizes)
            replaceConstant(m_sweep.transaction().model(), inputs[2], std::move(bias));
        else
            inputs[2] = m_sweep.addConstant(m_node, "bias", std::move(bias));
        std::vector<Attribute> attributes = m_node.attributes;
        std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
        m_sweep.rewrite(m_id, m_node.op.type == "MatMul" ? "Gemm" : m_node.op.type, inputs, attributes);
    }

    Sweep& m_sweep;
    NodeId m_id;
    Node m_node;
    TensorPtr m_weight;
    std::size_t m_weightAxis = 0;
};

Affine affineOfNormalization(const Sweep& sweep, const Node& node, const Layer& layer) {
    require(isForInference(node) && layer.axis == 1);
    Affine affine{sweep.numbersOf(node.inputs.at(1)), sweep.numbersOf(node.inputs.at(2))};
    const Numbers mean = sweep.numbersOf(node.inputs.at(3));
    const Numbers variance = sweep.numbersOf(node.inputs.at(4));
    require(std::ssize(affine.scale) == layer.channels && affine.shift.size() == affine.scale.size());
    for (std::size_t channel = 0; channel < affine.scale.size(); ++channel) {
        affine.scale[channel] /= std::sqrt(variance.at(channel) + realOf(node, "epsilon", 1e-5));
        affine.shift[channel] -= mean.at(channel) * affine.scale[channel];
    }
    return affine;
}

Affine affineOfArithmetic(const Node& node, ValueId operand, const Layer& layer) {
    Numbers numbers = layer.perChannel(operand);
    for (double& number : numbers)
        number = node.op.type == "Sub" ? -number : node.op.type == "Div" ? 1 / number : number;
    return isOneOf(node, {"Add", "Sub"}) ? Affine{Numbers(layer.channels, 1), numbers}
                                         : Affine{numbers, Numbers(layer.channels)};
}

/// A convolution pads with zeros by itself.
void absorbPadding(Sweep& sweep, NodeId id, const Node& conv) {
    const NodeId found = sweep.producerOf(conv, 0, {"Pad"});
    require(found && sweep.hasOneReader(conv.inputs[0]));
    const Node pad = sweep.model().node(found);
    const auto wordOf = [](const Node& node, std::string_view name) {
        const Attribute* given = findAttribute(node.attributes, name);
        return given ? describe(given->value) : "";
    };
    require(wordOf(pad, "mode").empty() || wordOf(pad, "mode") == "constant");
    require(wordOf(conv, "auto_pad").empty() || wordOf(conv, "auto_pad") == "NOTSET");
    require(pad.inputs.size() < 4 && realOf(pad, "value", 0) == 0 &&
            (pad.inputs.size() < 3 || !pad.inputs[2] || sweep.numbersOf(pad.inputs[2]) == Numbers{0}));
    const Integers outer = sweep.listOf(pad, "pads", 1);
    const std::size_t rank = outer.size() / 2;
    require(rank > 2 && std::ranges::min(outer) >= 0 && outer[0] + outer[1] + outer[rank] + outer[rank + 1] == 0);
    Integers pads = sweep.listOf(conv, "pads", SIZE_MAX);
    pads.resize(2 * (rank - 2));
    for (std::size_t axis = 2; axis < rank; ++axis) {
        pads[axis - 2] += outer[axis];
        pads[axis - 2 + rank - 2] += outer[axis + rank];
    }
    Node padded = conv;
    padded.inputs[0] = pad.inputs[0];
    std::erase_if(padded.attributes, [](const Attribute& attribute) { return attribute.name == "pads"; });
    padded.attributes.push_back({"pads", pads});
    sweep.rewrite(id, "Conv", padded.inputs, padded.attributes);
}

} // namespace

void foldIntoLayers(Sweep& sweep) {
    constexpr std::int64_t firstOpsetWithPlainBroadcasting = 7;
    sweep.forEach({"BatchNormalization", "Add", "Sub", "Mul", "Div"}, [&](NodeId, const Node& node) {
        if (sweep.opsetOf(node) < firstOpsetWithPlainBroadcasting)
            return;
        const std::size_t slot = isOneOf(node, {"Add", "Mul"}) && sweep.constantOf(node.inputs.at(0)) ? 1 : 0;
        const NodeId found =
            sweep.producerOf(node, slot, {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization"});
        if (!found || !sweep.hasOneReader(node.inputs[slot]))
            return;
        Layer layer(sweep, found);
        const Affine affine = node.op.type == "BatchNormalization"
                                  ? affineOfNormalization(sweep, node, layer)
                                  : affineOfArithmetic(node, node.inputs.at(1 - slot), layer);
        if (layer.absorb(affine))
            sweep.takeOver(found, node.outputs[0]);
    });
    sweep.forEach({"Conv"}, std::bind_front(absorbPadding, std::ref(sweep)));
}

} // namespace netwright::simplification
