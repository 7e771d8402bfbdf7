#pragma once

#include "core/analysis/inference/operators.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// The rows in which a node shows its weights and constants, and the sizes that hidden nodes compute for it.
class ConstantRows {
public:
    /// `hiddenSizes` is by node id.
    ConstantRows(const Model& model, GraphId graph, const ViewOptions& options, const std::vector<bool>& hiddenSizes)
        : m_model(model), m_options(options), m_hiddenSizes(hiddenSizes), m_operators(model, graph) {}

    /// Whether a value is shown inside its readers, and not by a wire.
    bool shows(ValueId value) const;
    std::string labelOf(const Tensor& constant, ValueId value) const;

    std::vector<Row> of(NodeId id) const;
    /// By node id.
    std::vector<std::vector<Row>> ofAll(GraphId graph) const;

private:
    Row rowFor(const Node& node, std::size_t slot) const;

    const Model& m_model;
    const ViewOptions& m_options;
    const std::vector<bool>& m_hiddenSizes;
    Operators m_operators;
};

} // namespace netwright
