#include "core/layout/constant_rows.h"

#include "core/layout/labels.h"
#include "core/layout/metrics.h"

namespace netwright {

bool ConstantRows::shows(ValueId value) const {
    const NodeId producer = m_model.value(value).producer;
    return isStored(m_model, value) || (producer && m_hiddenSizes[producer.index]);
}

std::string ConstantRows::labelOf(const Tensor& constant, ValueId value) const {
    return m_options.hidesWeights ? labelWithoutWeights(m_model, value, constant) : summarize(constant);
}

Row ConstantRows::rowFor(const Node& node, std::size_t slot) const {
    using metrics::shortened;
    const ValueId input = node.inputs[slot];
    const TensorPtr tensor = constantOf(m_model, input);
    const Node* producer = m_model.find(m_model.value(input).producer);
    const std::string caption = producer && !tensor ? m_model.dialect->captionOf(*producer) : "";
    return {Row::Kind::Constant,
            shortened(slotNameIn(*m_model.dialect, node, m_operators.find(node.op), false, slot), longestLabel),
            tensor                      ? shortened(labelOf(*tensor, input), longestLabel)
            : !isStored(m_model, input) ? "from shapes"
            : caption.empty()           ? "constant"
                                        : shortened(caption, longestLabel),
            input};
}

std::vector<Row> ConstantRows::of(NodeId id) const {
    const Node& node = m_model.node(id);
    std::vector<Row> rows;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] && shows(node.inputs[slot]))
            rows.push_back(rowFor(node, slot));
    return rows;
}

std::vector<std::vector<Row>> ConstantRows::ofAll(GraphId graph) const {
    std::vector<std::vector<Row>> rows(m_model.nodeCapacity());
    for (const NodeId node : m_model.graph(graph).nodes)
        rows[node.index] = of(node);
    return rows;
}

} // namespace netwright
