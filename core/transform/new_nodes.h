#pragma once

#include "core/graph/schema.h"
#include "core/transform/step.h"
#include "core/transform/transaction.h"

/// Making nodes and attributes from what was typed.
namespace netwright {

/// An operator by name with attributes of the types that its schema asks for.
struct TypedOperator {
    Operator op;
    std::vector<Attribute> attributes;
    /// Absent for an operator that the format does not define.
    std::optional<Schema> schema;

    const Schema* schemaOrNull() const { return schema ? &*schema : nullptr; }
};

/// Imports the operator's domain into the model if need be.
TypedOperator makeOperator(Model& model, GraphId graph, std::string_view name, const Literals& literals);

/// Adds a node, naming it after its operator if it has no name.
NodeId addNamedNode(Transaction& transaction, Node node);

/// Adds a node that computes something for `reader`, just before it, and returns its output.
ValueId addHelper(Transaction& transaction, NodeId reader, const std::string& op, std::vector<ValueId> inputs,
                  std::vector<Attribute> attributes = {});
/// Makes up as many outputs as the operator must have.
void addRequiredOutputs(Transaction& transaction, GraphId graph, const TypedOperator& typed, const std::string& stem,
                        std::vector<ValueId>& outputs);

/// A literal as the kind that the schema asks for. Refuses one that does not fit.
AttributeValue typedValue(const Schema& schema, const std::string& name, const AttributeValue& literal);
/// No value removes it.
void setAttribute(Model& model, NodeId node, const std::string& name, AttributeValue value);

} // namespace netwright
