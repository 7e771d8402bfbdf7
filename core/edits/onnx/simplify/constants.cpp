#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/abilities.h"
#include "core/graph/onnx/operands.h"
#include "core/runtime/trace.h"
#include <ranges>

namespace netwright::simplification {
namespace {

/// Bytes that one run may compute. What is left over is folded in the next round.
constexpr std::int64_t largestRun = 1'000'000'000;
/// A value may grow by this much, if the nodes that have gone took more.
constexpr std::int64_t largestGrowth = 1 << 16;

/// Runs the nodes that depend on no input, and stores those of their results that do not make the file larger.
class Folder {
public:
    explicit Folder(Sweep& sweep) : m_sweep(sweep), m_model(sweep.model()) {}

    /// The nodes share their opsets.
    void fold(std::span<const NodeId> nodes) {
        constexpr int mostFailures = 8;
        const std::int64_t savedBefore = m_sweep.savedBytes;
        for (int failures = 0; failures < mostFailures; ++failures) {
            findCandidates(nodes);
            const std::vector<ValueId> results = chooseResults();
            if (results.empty() || storeAll(results))
                return;
            m_sweep.savedBytes = savedBefore;
        }
    }

private:
    bool isFoldable(NodeId id) const {
        const Node& node = m_model.node(id);
        const auto isKnown = [this](ValueId input) {
            return !input || m_sweep.constantOf(input) || m_bytes.contains(input);
        };
        // Dequantising would undo what the quantisation was for.
        return !node.inputs.empty() && !isOneOf(node, {"DequantizeLinear", "Dropout"}) && bodiesOf(node).empty() &&
               !onnx_format::isRandom(node.op.type, node.inputs.size()) && !m_failed.contains(kindOfFailure(id)) &&
               std::ranges::all_of(node.inputs, isKnown);
    }

    /// Nothing if that cannot be told before running.
    std::optional<std::int64_t> mostBytesOf(const Node& node, ValueId output) const {
        const Type type = m_sweep.typeOf(output);
        if (type.kind != Type::Kind::Tensor || type.element == ElementType::String || !type.shape)
            return std::nullopt;
        if (hasAllSizes(type))
            return estimatedBytes(type);
        const TensorPtr input =
            isOneOf(node, {"NonZero", "Compress", "Unique"}) ? m_sweep.constantOf(node.inputs[0]) : nullptr;
        return input ? std::optional(input->elementCount() * 8 * (std::ssize(input->sizes) + 1)) : std::nullopt;
    }

    void findCandidates(std::span<const NodeId> nodes) {
        m_candidates.clear();
        m_bytes.clear();
        std::int64_t total = 0;
        for (const NodeId id : nodes) {
            if (!isFoldable(id))
                continue;
            std::map<ValueId, std::int64_t> made;
            std::int64_t bytes = 0;
            for (const ValueId output : m_model.node(id).outputs)
                if (output)
                    bytes += made[output] =
                        std::min(mostBytesOf(m_model.node(id), output).value_or(INT64_MAX), largestRun + 1);
            if (total + bytes > largestRun)
                continue;
            total += bytes;
            m_bytes.insert_range(made);
            m_candidates.push_back(id);
        }
    }

    /// By node: the bytes of the constants that would go if it were folded, shared out among their readers.
    std::map<NodeId, std::int64_t> findCredits() const {
        std::map<NodeId, std::int64_t> credits;
        for (const NodeId id : m_candidates)
            credits[id] = 0;
        std::unordered_map<ValueId, bool> isFreed;
        for (const NodeId id : m_candidates)
            for (const ValueId input : m_model.node(id).inputs) {
                const Value* value = m_model.find(input);
                if (!value)
                    continue;
                if (!isFreed.contains(input))
                    isFreed[input] = value->outputOf.empty() && std::ranges::all_of(value->uses, [&](Use use) {
                                         return credits.contains(use.node);
                                     });
                const TensorPtr stored = m_sweep.constantOf(input);
                const std::int64_t bytes =
                    stored ? estimatedBytes(stored->type())
                           : credits.at(value->producer) / std::ssize(m_model.node(value->producer).outputs);
                credits[id] += isFreed[input] ? bytes / std::ssize(value->uses) : 0;
            }
        return credits;
    }

    /// From the end, so that a large value that only leads to a small one is computed, and never stored.
    std::vector<ValueId> chooseResults() {
        constexpr std::int64_t bytesOfNode = 64;
        const std::map<NodeId, std::int64_t> credits = findCredits();
        std::vector<ValueId> results;
        std::unordered_set<NodeId> folded;
        for (const NodeId id : std::views::reverse(m_candidates)) {
            std::vector<ValueId> needed = m_model.node(id).outputs;
            std::erase_if(needed, [&](ValueId output) {
                return !output || (m_model.value(output).outputOf.empty() &&
                                   std::ranges::all_of(m_model.value(output).uses,
                                                       [&](Use use) { return folded.contains(use.node); }));
            });
            std::int64_t growth = -credits.at(id) - bytesOfNode;
            for (const ValueId output : needed)
                growth += m_bytes.at(output);
            if (growth > std::clamp<std::int64_t>(m_sweep.savedBytes, 0, largestGrowth))
                continue;
            m_sweep.savedBytes -= std::max<std::int64_t>(growth, 0);
            folded.insert(id);
            results.append_range(needed);
        }
        return results;
    }

    /// The runtime lacks a kernel for an operator and a type, and so for all such nodes.
    std::pair<std::string, ElementType> kindOfFailure(NodeId id) const {
        return {m_model.node(id).op.type, m_sweep.typeOf(m_model.node(id).inputs.front()).element};
    }

    /// Returns false if a node failed, which is then left out.
    bool storeAll(std::span<const ValueId> results) {
        const GraphId graph = m_model.node(m_candidates.front()).graph;
        Model part;
        part.dialect = m_model.dialect;
        part.formatVersion = std::max<std::int64_t>(m_model.formatVersion, 4);
        part.opsets = m_model.opsetsFor(graph);
        part.origin = m_model.origin;
        part.root = part.addGraph({});
        std::unordered_map<ValueId, ValueId> copies;
        const auto copyOf = [&](ValueId value) {
            if (value && !copies.contains(value)) {
                copies[value] = part.addValue(part.root, text("v{}", value.index));
                if (TensorPtr tensor = m_sweep.constantOf(value))
                    part.addWeight(copies[value], std::move(tensor));
            }
            return value ? copies[value] : value;
        };
        std::map<NodeId, NodeId> originals;
        for (const NodeId id : m_candidates) {
            const Node& node = m_model.node(id);
            originals[part.addNode({.op = node.op,
                                    .inputs = {std::from_range, node.inputs | std::views::transform(copyOf)},
                                    .outputs = {std::from_range, node.outputs | std::views::transform(copyOf)},
                                    .attributes = node.attributes,
                                    .graph = part.root})] = id;
        }
        const std::vector<ValueId> outputs(std::from_range, results | std::views::transform(copyOf));
        try {
            const Feed made = runModel(m_sweep.transaction().runtime(), part, {}, outputs);
            for (const auto& [result, output] : std::views::zip(results, outputs))
                m_sweep.store(result, made.at(output).tensor);
        } catch (const RunFailure& failure) {
            return !failure.node || !m_failed.insert(kindOfFailure(originals.at(failure.node))).second;
        }
        return true;
    }

    Sweep& m_sweep;
    const Model& m_model;
    std::vector<NodeId> m_candidates;
    /// Of the candidates' outputs.
    std::unordered_map<ValueId, std::int64_t> m_bytes;
    std::set<std::pair<std::string, ElementType>> m_failed;
};

} // namespace

void foldConstants(Sweep& sweep) {
    const Model& model = sweep.model();
    std::map<GraphId, std::vector<NodeId>> byOpsets;
    for (const NodeId id : sweep.nodes())
        byOpsets[model.outermost(model.node(id).graph)].push_back(id);
    for (const std::vector<NodeId>& nodes : byOpsets | std::views::values)
        Folder(sweep).fold(nodes);
    if (listsWeightsAsInputs(model))
        return;
    sweep.forEach({"Constant"}, [&](NodeId, const Node& node) {
        const ValueId value = node.outputs[0];
        if (const TensorPtr tensor = sweep.constantOf(value);
            tensor && model.outermost(node.graph) == model.root && model.value(value).outputOf.empty())
            sweep.store(value, tensor);
    });
}

} // namespace netwright::simplification
