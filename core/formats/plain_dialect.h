#pragma once

#include "core/formats/operator_table.h"
#include "core/graph/abilities.h"

namespace netwright {

/// A dialect whose operators are the rows of a table.
class PlainDialect : public Dialect {
public:
    std::vector<std::string> scopeOf(const Node& node) const override;
    OperatorKind kindOf(const Operator& op) const override { return table().kindOf(op); }
    const Schema* schema(const Operator& op, const Opsets&) const override { return table().find(op); }
    std::vector<const Schema*> operators(const Opsets&) const override;
    /// Takes a new input of which nothing is known for float32.
    void mend(const Model& before, Model& after) const override;
    bool isScratch(const Node& node, std::size_t slot) const override { return table().isByProduct(node.op, slot); }

protected:
    virtual const OperatorTable& table() const = 0;
};

std::vector<Property> withoutEmpty(std::vector<Property> properties);

} // namespace netwright
