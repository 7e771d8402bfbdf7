#include "core/graph/onnx/quantizers.h"

namespace netwright::onnx_format {

std::optional<Quantization> quantizationAt(const Model& model, const Node& node) {
    const bool quantizes = node.op.type == "QuantizeLinear";
    if ((!quantizes && node.op.type != "DequantizeLinear") || node.inputs.size() < 2 || !node.inputs[0] ||
        !node.inputs[1] ||
        std::ranges::any_of(node.attributes, [](const Attribute& attribute) { return !attribute.reference.empty(); }))
        return std::nullopt;
    const auto integer = [&](std::string_view name, std::int64_t fallback) {
        const Attribute* attribute = findAttribute(node.attributes, name);
        const auto* number = attribute ? std::get_if<std::int64_t>(&attribute->value) : nullptr;
        return number ? *number : fallback;
    };
    const bool hasZeroPoint = node.inputs.size() > 2 && node.inputs[2];
    Quantization found{.scales = constantOf(model, node.inputs[1]),
                       .zeroPoints = hasZeroPoint ? constantOf(model, node.inputs[2]) : nullptr,
                       .axis = integer("axis", 1),
                       .blockSize = integer("block_size", 0)};
    if (!found.scales || (hasZeroPoint && !found.zeroPoints))
        return std::nullopt;
    const TensorPtr typed = hasZeroPoint ? found.zeroPoints : quantizes ? nullptr : constantOf(model, node.inputs[0]);
    const auto named = static_cast<ElementType>(quantizes ? integer("output_dtype", 0) : 0);
    found.codes = typed ? typed->element : named == ElementType::Unknown ? ElementType::UInt8 : named;
    return found;
}

std::optional<Quantization> quantizationAround(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    if (std::optional<Quantization> made =
            value.producer ? quantizationAt(model, model.node(value.producer)) : std::nullopt)
        return made;
    for (const Use use : value.uses)
        if (std::optional<Quantization> taken =
                use.slot == 0 ? quantizationAt(model, model.node(use.node)) : std::nullopt)
            return taken;
    return std::nullopt;
}

} // namespace netwright::onnx_format
