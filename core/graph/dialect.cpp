#include "core/graph/dialect.h"

#include "core/base/text.h"

namespace netwright {

std::string slotNameIn(const Dialect& dialect, const Node& node, const Schema* schema, bool isOutput,
                       std::size_t slot) {
    const std::vector<std::string> names = dialect.slotNamesOf(node, isOutput);
    if (slot >= names.size())
        return schema ? slotName(isOutput ? schema->outputs : schema->inputs, slot) : std::to_string(slot);
    if (std::ranges::count(names, names[slot]) == 1)
        return names[slot];
    return text("{}[{}]", names[slot], std::ranges::count(std::span(names).first(slot), names[slot]));
}

TensorPtr dequantizedConstantOf(const Model& model, ValueId id) {
    TensorPtr tensor = constantOf(model, id);
    const std::optional<Quantization> steps = tensor ? model.dialect->quantizationOf(model, id) : std::nullopt;
    return steps && steps->codes == tensor->element ? realNumbersOf(tensor, *steps) : tensor;
}

} // namespace netwright
