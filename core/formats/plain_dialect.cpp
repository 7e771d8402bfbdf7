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

const Schema* PlainDialect::schema(const Operator& op, const Opsets&) const {
    const auto found = std::ranges::lower_bound(schemas(), op, {}, &Schema::op);
    return found != schemas().end() && found->op == op ? &*found : nullptr;
}

std::vector<const Schema*> PlainDialect::operators(const Opsets&) const {
    std::vector<const Schema*> all;
    for (const Schema& one : schemas())
        all.push_back(&one);
    return all;
}

std::string PlainDialect::whyNot(std::string_view edit) const {
    static const std::map<std::string_view, std::string_view> lacks{
        {"convert_opset", "opsets"},    {"infer_shapes", "shapes"}, {"set_shape", "shapes"},
        {"set_batch", "shapes"},        {"fold_shapes", "shapes"},  {"set_metadata", "metadata"},
        {"set_priority", "priorities"}, {"inline", "functions"},    {"unfold", "calls of other models"}};
    if (edit == "prune_channels")
        return text("Channels cannot be pruned in a {} model. Convert it to ONNX first.", name());
    return lacks.contains(edit) ? text("A {} file has no place for {}.", name(), lacks.at(edit)) : "";
}

} // namespace netwright
