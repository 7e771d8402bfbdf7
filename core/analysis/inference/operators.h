#pragma once

#include "core/base/error.h"
#include "core/graph/model.h"
#include "core/graph/schema.h"

namespace netwright {

/// An operator is only in a newer version of the default opset.
struct NeedsOpset : Refusal {
    NeedsOpset(const std::string& message, std::int64_t first) : Refusal(message), version(first) {}
    std::int64_t version;
};

/// The operators that a node of one graph can have: the format's, in that graph's opsets, and the model's functions.
class Operators {
public:
    Operators(const Model& model, GraphId graph);

    /// Null for an operator that neither defines.
    const Schema* find(const Operator& op) const;
    std::vector<const Schema*> all() const;
    /// Those that only a newer opset has, as they first came.
    std::vector<const Schema*> newer() const;

    /// Reads "Relu", "com.microsoft.Gelu" or a function's name. Refuses a name that the format should know and does
    /// not.
    Operator parse(std::string_view name) const;

private:
    const Model& m_model;
    const Opsets& m_opsets;
    /// Those that have been asked for, since a model may have thousands.
    mutable std::map<Operator, std::optional<Schema>> m_functions;
};

} // namespace netwright
