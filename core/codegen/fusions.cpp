// Exporters spell some layers out in several nodes. These put them together again.

#include "core/analysis/idioms/idiom.h"
#include "core/codegen/source.h"
#include "core/formats/node_settings.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::codegen {
namespace {

class Fuser {
public:
    explicit Fuser(Source& source) : m_source(source), m_model(source.version.model) {}

    void run() {
        // Whether a weight may be stored the other way round depends on all its readers, before any is changed.
        std::vector<std::pair<NodeId, Node>> layers;
        for (const NodeId id : m_model.allNodes())
            if (std::optional<Node> layer = linearFor(m_model.node(id)))
                layers.emplace_back(id, std::move(*layer));
        for (auto& [id, layer] : layers) {
            m_model.setInputs(id, std::move(layer.inputs));
            m_model.setOperator(id, layer.op, std::move(layer.attributes));
        }
        for (const NodeId id : layers | std::views::keys)
            unflatten(addBias(id));
        for (const NodeId id : m_model.allNodes())
            if (m_model.node(id).op == Operator{"Add"})
                fuseLayerNorm(id);
    }

private:
    /// The node that makes a value, if it is of this type and has so many inputs.
    const Node* makerOf(ValueId value, std::string_view type, std::size_t inputs) const {
        const Node* node = value ? m_model.find(m_model.value(value).producer) : nullptr;
        return node && node->op == Operator{std::string(type)} && node->inputs.size() == inputs &&
                       !std::ranges::contains(node->inputs, ValueId{})
                   ? node
                   : nullptr;
    }

    NodeId soleReaderOf(NodeId id, std::string_view type) const {
        const Value& result = m_model.value(m_model.node(id).outputs.at(0));
        const NodeId reader = result.uses.size() == 1 && result.outputOf.empty() ? result.uses[0].node : NodeId{};
        const Node* node = m_model.find(reader);
        return node && node->op == Operator{std::string(type)} && node->graph == result.graph &&
                       node->inputs.size() == 2 && node->outputs.size() == 1 &&
                       m_source.noteOf(reader).device == m_source.noteOf(id).device
                   ? reader
                   : NodeId{};
    }

    /// Nothing unless it is stored, and holds floats.
    std::vector<std::int64_t> sizesOfStored(ValueId value) const {
        const TensorPtr tensor = value ? constantOf(m_model, value) : nullptr;
        return tensor && isFloating(tensor->element) ? tensor->sizes : std::vector<std::int64_t>();
    }

    /// Whether a node is a plain product with a stored matrix and, if so, whether that has its inputs first.
    std::optional<bool> orientationOf(const Node& node) const {
        const NodeSettings settings(node);
        if (node.inputs.size() < 2 || node.outputs.size() != 1 || !node.outputs[0] ||
            sizesOfStored(node.inputs[1]).size() != 2)
            return std::nullopt;
        if (node.op == Operator{"MatMul"})
            return true;
        const std::vector bias{sizesOfStored(node.inputs[1])[settings.flag("transB") ? 0 : 1]};
        const bool isPlain = node.op == Operator{"Gemm"} && !settings.flag("transA") &&
                             settings.real("alpha", 1) == 1 && settings.real("beta", 1) == 1 &&
                             (node.inputs.size() == 2 || !node.inputs[2] || sizesOfStored(node.inputs[2]) == bias);
        return isPlain ? std::optional(!settings.flag("transB")) : std::nullopt;
    }

    std::optional<Node> linearFor(const Node& node) const {
        if (const Node* turn = node.op == Operator{"MatMul"} && node.inputs.size() == 2 && node.outputs.size() == 1
                                   ? makerOf(node.inputs[1], "Transpose", 1)
                                   : nullptr;
            turn && sizesOfStored(turn->inputs[0]).size() == 2 &&
            NodeSettings(*turn).integers("perm") != std::vector<std::int64_t>{0, 1})
            return Node{.op = linearOperator(), .inputs = {node.inputs[0], turn->inputs[0]}};
        const std::optional<bool> transposed = orientationOf(node);
        if (!transposed)
            return std::nullopt;
        Node layer{.op = linearOperator(), .inputs = node.inputs};
        std::erase(layer.inputs, ValueId{});
        if (!*transposed)
            return layer;
        const Value& weight = m_model.value(node.inputs[1]);
        layer.attributes.push_back({"transposed", std::int64_t{1}});
        const auto agrees = [this](Use use) { return use.slot == 1 && orientationOf(m_model.node(use.node)) == true; };
        return weight.outputOf.empty() && std::ranges::all_of(weight.uses, agrees) ? std::optional(layer)
                                                                                   : std::nullopt;
    }

    /// The last node of a pattern becomes the layer, under the name of another. The rest is left unread.
    NodeId become(NodeId last, NodeId named, const Node& layer, std::span<const NodeId> members) {
        std::vector<NodeId> origins = m_source.noteOf(named).origins;
        for (const NodeId member : members)
            origins.append_range(m_source.noteOf(member).origins);
        m_source.notes[last.index] = Source::Note(m_source.noteOf(named));
        m_source.notes[last.index].origins = std::move(origins);
        m_model.rename(last, std::string(m_model.node(named).name));
        m_model.setInputs(last, layer.inputs);
        m_model.setOperator(last, layer.op, layer.attributes);
        return last;
    }

    NodeId addBias(NodeId id) {
        Node layer = m_model.node(id);
        const NodeId sum = layer.inputs.size() == 2 ? soleReaderOf(id, "Add") : NodeId{};
        if (!sum || !m_model.node(sum).attributes.empty())
            return id;
        const std::vector<ValueId>& terms = m_model.node(sum).inputs;
        layer.inputs.push_back(terms[0] == layer.outputs[0] ? terms[1] : terms[0]);
        const std::vector width{sizesOfStored(layer.inputs[1]).at(NodeSettings(layer).flag("transposed") ? 1 : 0)};
        return sizesOfStored(layer.inputs[2]) == width ? become(sum, id, layer, std::array{sum}) : id;
    }

    /// Gemm takes matrices, so the axes in front are flattened for it and restored afterwards.
    void unflatten(NodeId id) {
        Node layer = m_model.node(id);
        const Node* flatten = makerOf(layer.inputs[0], "Reshape", 2);
        const NodeId restore = soleReaderOf(id, "Reshape");
        if (!flatten || !restore || m_model.node(restore).inputs[0] != layer.outputs[0])
            return;
        const auto shapeOf = [this](ValueId value) { return m_source.typeOf(value).shape.value_or(Shape()); };
        Shape before = shapeOf(flatten->inputs[0]);
        const Shape after = shapeOf(m_model.node(restore).outputs[0]);
        const std::vector<std::int64_t> sizes = sizesOfStored(layer.inputs[1]);
        const bool transposed = NodeSettings(layer).flag("transposed");
        if (before.empty() || !std::ranges::all_of(before, &Dim::known) ||
            before.back().size != sizes[transposed ? 0 : 1])
            return;
        before.back() = {sizes[transposed ? 1 : 0]};
        const std::array members{m_model.value(layer.inputs[0]).producer, restore};
        layer.inputs[0] = flatten->inputs[0];
        if (before == after)
            become(restore, id, layer, members);
    }

    bool averagesLastAxis(const Node* mean, std::int64_t rank) const {
        const std::vector<std::int64_t> axes =
            mean ? NodeSettings(*mean).integers("axes") : std::vector<std::int64_t>();
        return axes.size() == 1 && (axes[0] == -1 || axes[0] == rank - 1) && NodeSettings(*mean).flag("keepdims", true);
    }

    /// (x - mean) / sqrt(mean((x - mean)²) + epsilon) × scale + bias
    void fuseLayerNorm(NodeId last) {
        using Name = Expression::Name;
        const std::optional<Idiom> idiom = idiomEndingAt(m_model, last);
        if (!idiom || idiom->kind != Idiom::Kind::LayerNorm)
            return;
        const ExpressionMatch& match = idiom->match;
        const auto isPlain = [this](NodeId id) {
            const Node& node = m_model.node(id);
            return node.op.domain.empty() && operationOf(*m_model.dialect, node.op) != Operation::PassOn;
        };
        const Shape shape = m_source.typeOf(match[Name::Input]).shape.value_or(Shape());
        const std::vector<std::int64_t> width = sizesOfStored(match[Name::Scale]);
        const std::optional<double> epsilon = storedScalar(m_model, match[Name::Epsilon]);
        if (!epsilon || shape.empty() || width.size() != 1 || shape.back().size != width[0] ||
            sizesOfStored(match[Name::Bias]) != width || !std::ranges::all_of(match.nodes, isPlain) ||
            !averagesLastAxis(makerOf(match[Name::Mean], "ReduceMean", 1), std::ssize(shape)) ||
            !averagesLastAxis(makerOf(match[Name::Variance], "ReduceMean", 1), std::ssize(shape)))
            return;
        become(last, last,
               {.op = {"LayerNormalization"},
                .inputs = {match[Name::Input], match[Name::Scale], match[Name::Bias]},
                .attributes = {{"epsilon", *epsilon}}},
               std::span(match.nodes).subspan(1));
    }

    Source& m_source;
    Model& m_model;
};

} // namespace

Operator linearOperator() {
    return {"Linear", "torch"};
}

void fuseLayers(Source& source) {
    Fuser(source).run();
}

} // namespace netwright::codegen
