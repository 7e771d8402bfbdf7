#include "core/formats/torch_export/call.h"

#include "core/base/numbers.h"
#include "core/formats/json_file.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::torch_export_format {

Call::Call(Lowering& lowering, const Node& node, const Lowering::Values& inputs)
    : onnx(lowering), settings(node), m_node(node), m_op(node.op.type),
      m_first(inputs.empty() ? ValueId{} : inputs.front()) {
    if (m_op.ends_with('_') && !m_op.ends_with("__"))
        m_op.pop_back();
    const Json record = jsonIn(node.record);
    m_result = ElementType{record.value("result", 0)};
    for (const auto& [slot, input] : std::views::zip(record.at("slots"), inputs))
        m_inputs[slot] = input;
}

ValueId Call::tensor(std::string_view name) const {
    const auto found = m_inputs.find(name);
    return found == m_inputs.end() ? ValueId{} : found->second;
}

Lowering::Values Call::tensors(const std::string& name) const {
    Lowering::Values items;
    for (const std::size_t listed = settings.strings(name).size();
         items.size() < listed || has(text("{}[{}]", name, items.size()));)
        items.push_back(tensor(text("{}[{}]", name, items.size())));
    return items;
}

ValueId Call::operand(std::string_view name, ElementType element, double otherwise) const {
    if (tensor(name))
        return castTo(onnx, tensor(name), element);
    if (element == ElementType::Int64 && !settings.integers(name).empty())
        return onnx.constant(makeTensor({}, std::array{settings.integer(name)}));
    const double number = settings.real(name, otherwise);
    // PyTorch rounds a number that is too large to infinity, or toward 0 for an integer.
    if (isFloating(element) && bitsOf(element) < 64 && std::isfinite(number) && std::abs(number) > 65504)
        return castTo(onnx, onnx.constant(makeTensor(ElementType::Float64, {}, std::array{number})), element);
    return onnx.constant(makeTensor(element, {},
                                    std::array{element == ElementType::Bool ? (number != 0 ? 1.0 : 0.0)
                                               : isFloating(element)        ? number
                                                                            : std::trunc(number)}));
}

ValueId Call::list(const std::string& name, std::int64_t otherwise) const {
    if (tensor(name))
        return asList(onnx, {tensor(name)});
    const std::vector<std::string> items = settings.strings(name);
    if (items.empty())
        return onnx.integers(has(name) ? settings.integers(name) : Integers{otherwise});
    Lowering::Values parts = tensors(name);
    for (auto&& [part, item] : std::views::zip(parts, items))
        part = part ? part : onnx.integers({parseInteger(item).value_or(0)});
    return asList(onnx, parts);
}

Integers Call::perAxis(std::string_view name, std::int64_t axes, std::int64_t otherwise) const {
    if (tensor(name) || !settings.strings(name).empty())
        refuse("Its '{}' is symbolic.", name);
    const Integers given = settings.integers(name);
    if (axes < 0 || (given.size() > 1 && std::ssize(given) != axes))
        refuse("Its '{}' does not fit its input.", name);
    return std::ssize(given) == axes ? given : Integers(axes, given.empty() ? otherwise : given.front());
}

std::int64_t Call::axis(std::string_view name, std::int64_t otherwise) const {
    return onnx.rankOf(self()) == 0 ? 0 : plainAxis(onnx, self(), settings.integer(name, otherwise));
}

ValueId positionsAlong(Lowering& onnx, ValueId value, std::int64_t axis) {
    const ValueId size = squeezed(onnx, sizesOf(onnx, value, axis, axis + 1), {0});
    return onnx.add("Range", {onnx.scalar(0, size), size, onnx.scalar(1, size)});
}

} // namespace netwright::torch_export_format
