#include "core/formats/plain_dialect.h"

#include <algorithm>
#include <map>

namespace netwright {

std::vector<std::string> PlainDialect::scopeOf(const Node& node) const {
    std::vector<std::string> scope = split(node.name, '/');
    if (!scope.empty())
        scope.pop_back();
    return scope;
}

std::vector<const Schema*> PlainDialect::operators(const Opsets&) const {
    std::vector<const Schema*> all;
    for (const Schema& one : table().schemas())
        all.push_back(&one);
    return all;
}

std::string PlainDialect::whyNot(std::string_view edit) const {
    static const std::map<std::string_view, std::string_view> lacks{
        {"convert_opset", "opsets"},    {"infer_shapes", "shapes"}, {"set_shape", "shapes"},
        {"set_batch", "shapes"},        {"fold_shapes", "shapes"},  {"set_metadata", "metadata"},
        {"set_priority", "priorities"}, {"inline", "functions"},    {"unfold", "calls of other models"}};
    if (edit == "name_nodes" && !storesNodeNames())
        return text("A {} file has no place for the names of nodes.", name());
    if (edit == "prune_channels")
        return text("Channels cannot be pruned in a {} model. Convert it to ONNX first.", name());
    return lacks.contains(edit) ? text("A {} file has no place for {}.", name(), lacks.at(edit)) : "";
}

void PlainDialect::mend(const Model&, Model& after) const {
    for (const ValueId input : fedInputs(after, after.root))
        if (!after.value(input).declared.known())
            after.retype(input, {Type::Kind::Tensor, ElementType::Float32});
}

std::vector<Property> withoutEmpty(std::vector<Property> properties) {
    std::erase_if(properties, [](const Property& property) { return property.value.empty(); });
    return properties;
}

} // namespace netwright
