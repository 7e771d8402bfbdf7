#include "core/graph/dialect.h"

#include "core/base/error.h"

namespace netwright {

Model Dialect::toOnnx(const Model&, const std::stop_token&) const {
    refuse("{} models cannot be converted to ONNX, or run.", name());
}

std::string_view nameOf(Role role) {
    return role == Role::Forward ? "forward" : role == Role::Backward ? "backward" : "optimizer";
}

std::string slotNameIn(const Dialect& dialect, const Node& node, const Schema* schema, bool isOutput,
                       std::size_t slot) {
    const std::vector<std::string> names = dialect.slotNamesOf(node, isOutput);
    if (slot >= names.size())
        return schema ? slotName(isOutput ? schema->outputs : schema->inputs, slot) : std::to_string(slot);
    if (std::ranges::count(names, names[slot]) == 1)
        return names[slot];
    return text("{}[{}]", names[slot], std::ranges::count(std::span(names).first(slot), names[slot]));
}

} // namespace netwright
