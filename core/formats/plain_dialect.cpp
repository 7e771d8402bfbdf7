#include "core/formats/plain_dialect.h"

#include <algorithm>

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
