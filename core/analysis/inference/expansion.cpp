#include "core/analysis/inference/expansion.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/graph/address.h"

namespace netwright {
namespace {

class ExpandedSizes {
public:
    ExpandedSizes(const Model& model, const std::map<Operator, GraphId>& chosen) : m_model(model), m_chosen(chosen) {}

    std::int64_t of(std::span<const NodeId> nodes, int depth) {
        std::int64_t size = std::ssize(nodes);
        for (const NodeId id : nodes) {
            const Node& node = m_model.node(id);
            for (const GraphId body : bodiesOf(node))
                size = cappedSum(size, of(m_model.graph(body).nodes, depth));
            if (const auto called = m_chosen.find(node.op); called != m_chosen.end())
                size = cappedSum(size, ofFunction(called->second, depth + 1));
        }
        return size;
    }

private:
    std::int64_t ofFunction(GraphId function, int depth) {
        if (depth > limits::callNesting)
            refuse("{} calls itself, or functions call each other more than {} deep.", titleOf(m_model, function),
                   limits::callNesting);
        if (const auto known = m_sizes.find(function); known != m_sizes.end())
            return known->second;
        return m_sizes[function] = of(m_model.graph(function).nodes, depth);
    }

    const Model& m_model;
    const std::map<Operator, GraphId>& m_chosen;
    std::map<GraphId, std::int64_t> m_sizes;
};

} // namespace

void checkExpansion(const Model& model, std::span<const NodeId> nodes, const std::map<Operator, GraphId>& chosen) {
    if (ExpandedSizes(model, chosen).of(nodes, 0) > limits::nodes)
        refuse("Expanding the functions would make more than {} nodes, which is the limit.", grouped(limits::nodes));
}

void checkExpansion(const Model& model) {
    if (!model.functions.empty())
        checkExpansion(model, model.graph(model.root).nodes, model.functionsByOperator());
}

} // namespace netwright
