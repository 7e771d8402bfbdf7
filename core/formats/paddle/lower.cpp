#include "core/formats/paddle/lower.h"

#include "core/base/error.h"
#include "core/formats/paddle/slots.h"
#include "core/graph/abilities.h"

#include <algorithm>

namespace netwright::paddle_format {

Lowering::Values Operands::all(const std::string& slot) {
    m_seen.insert(slot);
    Lowering::Values values;
    for (const std::size_t position : inputsOf(slot))
        values.append_range(m_onnx.itemsIn(m_values.at(position)).value_or(Lowering::Values{m_values[position]}));
    return values;
}

ValueId Operands::find(const std::string& slot) {
    m_seen.insert(slot);
    const std::vector<std::size_t> positions = inputsOf(slot);
    return positions.empty() ? ValueId{} : m_values.at(positions.front());
}

ValueId Operands::in(const std::string& slot) {
    const ValueId value = find(slot);
    if (!value)
        refuse("Its input {} is missing.", slot);
    return value;
}

ValueId Operands::list(std::initializer_list<const char*> slots, std::string_view attribute) {
    Lowering::Values parts;
    for (const char* slot : slots)
        if (const Lowering::Values given = all(slot); parts.empty())
            parts = given;
    return parts.empty() ? m_onnx.integers(integers(attribute)) : asList(m_onnx, parts);
}

Integers Operands::constants(std::initializer_list<const char*> slots, std::string_view attribute) {
    return constantIntegers(m_onnx, list(slots, attribute));
}

void Operands::refuseOtherSlots() const {
    for (const std::string& slot : inputSlots())
        if (!m_seen.contains(slot) && !inputsOf(slot).empty())
            refuse("Its input {} is not converted.", slot);
}

Lowering::Values lower(const Dialect& dialect, const Model* model, Lowering& onnx, const Node& node,
                       const Lowering::Values& inputs) {
    if (dialect.ability<MarksTraining>()->roleOf({}, node) != Role::Forward && !dialect.schema(node.op, {}))
        refuse("It is only for training. Keep only inference first.");
    if (!dialect.schema(node.op, {}))
        refuse("It has no counterpart.");
    for (const Attribute& attribute : node.attributes)
        if (attribute.name.starts_with("fuse"))
            refuse("What is fused into it ({}) is not converted.", attribute.name);
    Operands operands(dialect, onnx, node, inputs,
                      model && !inputs.empty() && node.inputs[0] ? model->value(node.inputs[0]).declared : Type{});
    const bool keepsOneAxis = !operands.isPir() && !yieldsScalar(node);
    std::optional<Lowering::Values> results = lowerMovement(operands, node.outputs.size(), keepsOneAxis);
    if (!results) {
        const std::optional<ValueId> result =
            lowerWindow(operands).or_else([&] { return lowerArithmetic(operands, keepsOneAxis); });
        if (!result)
            refuse("It has no counterpart.");
        results = {{*result}};
    }
    operands.refuseOtherSlots();
    // For inference, the statistics come out as they went in.
    if (operands.type() == "batch_norm")
        results->insert(results->end(), {operands.in("Mean"), operands.in("Variance")});
    return *results;
}

} // namespace netwright::paddle_format
