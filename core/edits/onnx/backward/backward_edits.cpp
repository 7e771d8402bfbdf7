#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/edits/onnx/backward/derivatives.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright {
namespace {

/// Reverse-mode differentiation: from the loss, back through each node that lies between it and a trained value.
class BackwardPass {
public:
    BackwardPass(Transaction& transaction, std::vector<ValueId> trained)
        : m_transaction(transaction), m_base(transaction.base()), m_trained(std::move(trained)),
          m_varies(std::from_range, m_trained) {}

    void derive(ValueId loss) {
        const Model& model = m_base.model;
        const Topology topology(model, model.root);
        const std::vector<NodeId> order = topology.nodes(fileOrder(topology));
        for (const NodeId id : order)
            if (!model.dialect->readsOnlyShapes(model.node(id)) &&
                std::ranges::any_of(readsOf(model, id), [this](ValueId read) { return m_varies.contains(read); }))
                for (const ValueId output : model.node(id).outputs)
                    if (output && isFloating(m_base.analysis.typeOf(output).element))
                        m_varies.insert(output);
        if (!m_varies.contains(loss))
            refuse("'{}' does not depend on any of the weights.", model.value(loss).name);
        seed(loss);
        for (const NodeId id : std::views::reverse(order))
            passThrough(id);
        if (!m_obstacles.empty())
            refuse("The backward pass cannot be derived. {}", joined(std::vector(std::from_range, m_obstacles), " "));
        for (const ValueId value : m_trained)
            if (m_gradients.contains(value))
                addOutput(value);
    }

private:
    void seed(ValueId loss) {
        constexpr std::int64_t mostElements = 1 << 20;
        const backward::Sizes sizes = backward::fixedSizesOf(m_base, loss);
        const std::int64_t count = Tensor{.sizes = sizes}.elementCount();
        if (count > mostElements)
            refuse("'{}' has {}. Reduce it to a loss first.", m_base.model.value(loss).name, counted(count, "element"));
        Model& model = m_transaction.model();
        m_gradients[loss] = model.addValue(model.root, m_transaction.freshValueName("d_" + model.value(loss).name));
        model.addWeight(m_gradients[loss],
                        makeTensor(m_base.analysis.typeOf(loss).element, sizes, std::vector(count, 1.0)));
    }

    void passThrough(NodeId id) {
        const Node& node = m_base.model.node(id);
        const auto hasGradient = [this](ValueId output) { return m_gradients.contains(output); };
        if (std::ranges::none_of(node.outputs, hasGradient) || std::ranges::contains(m_trained, node.outputs.front()))
            return;
        try {
            if (node.outputs.size() > 1 || !bodiesOf(node).empty())
                refuse("{} has no rule.", node.op.type);
            nameGradient(node.outputs.front());
            backward::Derivation derivation(m_transaction, id, m_gradients.at(node.outputs.front()));
            for (const auto [slot, input] : std::views::enumerate(node.inputs)) {
                if (!m_varies.contains(input))
                    continue;
                const ValueId part = derivation.ofInput(slot);
                m_gradients[input] = m_gradients.contains(input) ? derivation.sumOf(m_gradients[input], part) : part;
            }
        } catch (const Refusal& obstacle) {
            // It goes on with a stand-in, to name all obstacles at once.
            m_obstacles.insert(obstacle.what());
            for (const ValueId read : readsOf(m_base.model, id))
                if (m_varies.contains(read))
                    m_gradients.try_emplace(read, read);
        }
    }

    /// Returns false if the gradient is that of another value too, and has its name.
    bool nameGradient(ValueId value) {
        Model& model = m_transaction.model();
        const ValueId gradient = m_gradients.at(value);
        if (m_base.model.find(gradient) || model.value(gradient).weight || !m_named.insert(gradient).second)
            return false;
        model.rename(gradient, m_transaction.freshValueName("d_" + model.value(value).name));
        return true;
    }

    void addOutput(ValueId value) {
        Model& model = m_transaction.model();
        ValueId output = m_gradients.at(value);
        if (!nameGradient(value)) {
            const ValueId copy =
                model.addValue(model.root, m_transaction.freshValueName("d_" + model.value(value).name));
            model.addNode({.name = m_transaction.freshNodeName("back_" + model.value(value).name),
                           .op = model.dialect->identity(),
                           .inputs = {std::exchange(output, copy)},
                           .outputs = {copy},
                           .graph = model.root});
        }
        model.retype(output, m_base.analysis.typeOf(value));
        model.addOutput(model.root, {output});
    }

    Transaction& m_transaction;
    const Version& m_base;
    std::vector<ValueId> m_trained;
    std::set<ValueId> m_varies;
    std::map<ValueId, ValueId> m_gradients;
    std::set<ValueId> m_named;
    std::set<std::string> m_obstacles;
};

void addBackward(Transaction& transaction, Arguments& arguments) {
    constexpr std::int64_t oldestOpset = 13;
    const auto& [model, analysis] = transaction.base();
    const Graph& main = model.graph(model.root);
    if (versionOf(model.opsets, "") < oldestOpset)
        refuse("A backward pass needs opset {} or later. Convert the opset first.", oldestOpset);
    if (main.outputs.empty() && !arguments.has("loss"))
        refuse("The model has no output to take for its loss.");
    const ValueId loss = arguments.has("loss") ? arguments.value("loss") : main.outputs.front().value;
    std::vector<ValueId> trained = arguments.values("weights");
    if (!arguments.has("weights"))
        std::ranges::copy_if(main.weights, std::back_inserter(trained), [&](ValueId weight) {
            return isFloating(model.value(weight).weight->element) && !model.value(weight).weight->sizes.empty();
        });
    for (const ValueId value : std::array{std::span<const ValueId>(trained), std::span(&loss, 1)} | std::views::join)
        if (model.value(value).graph != model.root || !isFloating(analysis.typeOf(value).element))
            refuse("'{}' is no float of the main graph.", model.value(value).name);
    BackwardPass(transaction, std::move(trained)).derive(loss);
}

/// The readers after the longest wait between two of them get a copy of the value, made just before the first of those.
void recomputeValue(Transaction& transaction, ValueId id) {
    const Model& base = transaction.base().model;
    const Value& value = base.value(id);
    const Node* maker = base.find(value.producer);
    if (!maker || !bodiesOf(*maker).empty() || base.functionsByOperator().contains(maker->op) ||
        onnx_format::isRandom(maker->op.type, maker->inputs.size()))
        refuse("'{}' cannot be recomputed: it is stored, random, or comes from a node with a subgraph.", value.name);
    const Topology topology(base, value.graph);
    const auto positionOf = [&](Use use) { return topology.position(holderIn(base, value.graph, use.node)); };
    const std::set<int> readers(std::from_range, value.uses | std::views::transform(positionOf));
    if (readers.size() < 2)
        refuse("'{}' has only one consumer, so computing it again would save nothing.", value.name);
    const auto waits = readers | std::views::pairwise;
    const int late = std::get<1>(
        *std::ranges::max_element(waits, {}, [](auto pair) { return std::get<1>(pair) - std::get<0>(pair); }));

    Model& model = transaction.model();
    Node copy = *maker;
    copy.name = transaction.freshNodeName((maker->name.empty() ? maker->op.type : maker->name) + "_again");
    for (ValueId& output : copy.outputs)
        output = output ? model.addValue(value.graph, transaction.freshValueName(base.value(output).name + "_again"))
                        : output;
    const ValueId again = copy.outputs[std::ranges::find(maker->outputs, id) - maker->outputs.begin()];
    model.moveUses(id, again, [&](Use use) { return positionOf(use) >= late; });
    transaction.placeAt(model.addNode(std::move(copy)), topology.node(late));
}

void recompute(Transaction& transaction, Arguments& arguments) {
    std::vector<ValueId> values = arguments.values("values");
    const Model before = transaction.base().model;
    Addresses addresses(before);
    // The last first, so that its copy counts among the late readers of those before it.
    std::ranges::sort(values, std::greater(), [&](ValueId value) {
        return before.value(value).producer ? addresses.positionOf(before.value(value).producer) : 0;
    });
    for (const ValueId value : values) {
        recomputeValue(transaction, value);
        transaction.advance();
    }
}

} // namespace

std::vector<Edit> backwardEdits() {
    return {
        {"add_backward",
         Promise::SameValues,
         {need<HasOpsets>},
         "Derives the backward pass of a small model, and adds an output d_NAME with the gradient of each weight.",
         {{"loss", ParameterType::Value, "Loss", "The value whose sum is the loss; by default the first output", false},
          listOrAll("weights", ParameterType::Values, "Weights",
                    "The weights or inputs to take gradients by; by default all float weights but single numbers")},
         {{.menu = "Teach", .title = "Add the Bac&kward Pass…", .fields = {"loss", "weights"}, .startsSection = true}},
         addBackward},
        {"recompute",
         Promise::SameResults,
         {need<HasOpsets>},
         "Computes values a second time for their late consumers, so that they need not stay in memory until then.",
         {{"values", ParameterType::Values, "Values", "The values to compute again"}},
         {{.menu = "Teach", .title = "Recompute the &Value…", .fields = {"values"}, .selected = "values"}},
         recompute},
    };
}

} // namespace netwright
