#include "core/recipes/content_digest.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/graph/tensors.h"

#include <bit>
#include <ranges>

namespace netwright {
namespace {

/// Hashes each value from what it is made of. Whatever has no order is summed.
class Digester {
public:
    Digester(const Model& model, std::function<std::uint64_t(const TensorPtr&)> hashTensor)
        : m_model(model), m_hashTensor(std::move(hashTensor)), m_values(model.valueCapacity()) {}

    std::uint64_t ofModel() {
        std::uint64_t sum = ofGraph(m_model.root);
        for (const GraphId function : m_model.functions)
            sum += ofGraph(function);
        for (const Opset& opset : m_model.opsets)
            sum += mixed(hashOf(opset.domain), opset.version);
        return sum;
    }

private:
    std::uint64_t ofGraph(GraphId id) {
        const Graph& graph = m_model.graph(id);
        std::uint64_t sum = 0;
        for (const auto& [position, input] : std::views::enumerate(fedInputs(m_model, id)))
            m_values[input.index] = mixed(graph.parent ? 1 : 0, position);
        for (const ValueId weight : graph.weights)
            sum += m_values[weight.index] = m_hashTensor(m_model.value(weight).weight);
        for (const NodeId node : graph.nodes)
            sum += ofNode(m_model.node(node));
        for (const Attribute& parameter : graph.function ? graph.function->parameters : std::vector<Attribute>())
            sum += ofAttribute(parameter);
        for (const Port& port : graph.outputs)
            sum = mixed(sum, m_values[port.value.index]);
        return sum;
    }

    std::uint64_t ofNode(const Node& node) {
        std::uint64_t hash = hashOf(node.op.qualified());
        for (const Attribute& attribute : node.attributes)
            hash += ofAttribute(attribute);
        for (const auto& [slot, input] : std::views::enumerate(node.inputs))
            if (input)
                hash = mixed(hash, mixed(slot, m_values[input.index]));
        for (const auto& [slot, output] : std::views::enumerate(node.outputs))
            if (output)
                m_values[output.index] = mixed(hash, slot);
        return hash;
    }

    std::uint64_t ofAttribute(const Attribute& attribute) {
        std::uint64_t hash = mixed(hashOf(attribute.name), hashOf(attribute.reference));
        for (const std::int64_t integer : itemsOf<std::int64_t>(attribute.value))
            hash = mixed(hash, integer);
        for (const double real : itemsOf<double>(attribute.value))
            hash = mixed(hash, std::bit_cast<std::uint32_t>(static_cast<float>(real)));
        for (const std::string& string : itemsOf<std::string>(attribute.value))
            hash = mixed(hash, hashOf(string));
        for (const TensorPtr& tensor : itemsOf<TensorPtr>(attribute.value))
            hash = mixed(hash, m_hashTensor(tensor));
        for (const GraphId subgraph : itemsOf<GraphId>(attribute.value))
            hash = mixed(hash, ofGraph(subgraph));
        return hash;
    }

    const Model& m_model;
    std::function<std::uint64_t(const TensorPtr&)> m_hashTensor;
    std::vector<std::uint64_t> m_values;
};

} // namespace

std::optional<std::string> ContentDigests::of(const Model& model, std::int64_t& bytesLeft,
                                              const std::stop_token& stop) {
    bool isWhole = true;
    const auto hashTensor = [&](const TensorPtr& tensor) -> std::uint64_t {
        if (const auto known = m_tensors.find(tensor); known != m_tensors.end())
            return known->second;
        isWhole = bytesLeft > 0;
        if (!isWhole)
            return 0;
        bytesLeft -= tensor->data.size();
        const std::uint64_t hash = hashOf(*tensor, stop);
        m_tensors.emplace(tensor, hash);
        return hash;
    };
    const std::uint64_t digest = Digester(model, hashTensor).ofModel();
    return isWhole ? std::optional(text("{:016x}", digest)) : std::nullopt;
}

std::string ContentDigests::of(const Model& model, const std::stop_token& stop) {
    std::int64_t unlimited = INT64_MAX;
    return of(model, unlimited, stop).value();
}

} // namespace netwright
