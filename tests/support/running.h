#pragma once

#include "core/graph/address.h"
#include "core/runtime/inputs.h"
#include "core/runtime/typed_data.h"
#include "tests/support/models.h"

namespace netwright::test {

/// Inputs from typed numbers, by name. The others are generated.
inline Feed feedOf(const VersionPtr& version, const std::map<std::string, std::string>& typed = {}) {
    InputPlan plan;
    for (const auto& [name, numbers] : typed) {
        const Type& type = version->model.value(Addresses(version->model).value(name)).declared;
        plan.given.emplace_back(
            name, Datum::of(parseTensor(numbers, type, std::vector<std::int64_t>(type.shape->size(), 1))));
    }
    return makeFeed(version->model, plan);
}

/// "1, 2", with a bar between the tensors of a sequence.
inline std::string spell(const Datum& datum) {
    std::vector<std::string> parts;
    for (const TensorPtr& tensor : datum.tensors())
        parts.push_back(tensor->strings.empty() ? describe(AttributeValue(tensor->numbers(64).value()))
                                                : joined(tensor->strings, ", "));
    return joined(parts, " | ");
}

inline ValueId valueAt(const VersionPtr& version, std::string_view address) {
    return Addresses(version->model).value(address);
}

} // namespace netwright::test
