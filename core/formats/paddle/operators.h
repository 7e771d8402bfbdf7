#pragma once

#include "core/formats/node_settings.h"
#include "core/formats/operator_table.h"
#include "core/graph/abilities.h"

/// What Paddle's operators take.
namespace netwright::paddle_format {

const OperatorTable& programOperators();
/// Its slots have the names of their forerunners, so that one rule serves both.
const OperatorTable& pirOperators();

/// The name that the rules know an operator of either kind of program by: "add" is "elementwise_add".
std::string classicTypeOf(const Operator& op);

/// From its type alone.
Role roleOfType(std::string_view type);

/// Whether an attribute says nothing about what is computed. Such ones are kept, and not shown.
bool isBookkeeping(std::string_view attribute);

/// A node of either kind of program, with its positions by the names of their slots.
class Operation : public NodeSettings {
public:
    Operation(const Dialect& dialect, const Node& node);

    const std::string& type() const { return m_type; }
    bool isPir() const { return m_isPir; }
    /// The positions of a slot's inputs, without holes.
    std::vector<std::size_t> inputsOf(std::string_view slot) const;
    std::span<const std::string> inputSlots() const { return m_inputSlots; }
    std::span<const std::string> outputSlots() const { return m_outputSlots; }
    bool isChannelsLast() const { return string("data_format") == "NHWC" || string("data_layout") == "NHWC"; }
    /// Of a matrix product, for the slot "X" or "Y".
    bool isTransposed(const std::string& slot) const;
    /// What an attribute such as "dtype" names.
    ElementType element(std::string_view name, ElementType otherwise) const;

private:
    std::vector<ValueId> m_inputs;
    std::string m_type;
    bool m_isPir;
    std::vector<std::string> m_inputSlots;
    std::vector<std::string> m_outputSlots;
};

/// What fill_constant, assign_value and their kin hold, unless it is computed or large.
TensorPtr constantIn(const Operation& operation);

} // namespace netwright::paddle_format
