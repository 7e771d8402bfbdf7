#include "core/transform/replacements.h"

#include "core/transform/importer.h"

namespace netwright {
namespace {

/// The questions that some nodes pose, each asked once.
class Requests {
public:
    explicit Requests(const Version& version) : m_version(version) {}

    /// Returns the position of its answer.
    std::size_t add(const Node& node) {
        const bool inFunction = m_version.model.outermost(node.graph) != m_version.model.root;
        TranslationRequest request{&node};
        std::string key = node.op.qualified();
        const auto addSide = [&](std::span<const ValueId> values, std::vector<const Fact*>& facts) {
            key += '|';
            for (const ValueId value : values) {
                // What holds in a function's first call need not hold in the others.
                const bool perCall = value && inFunction && !isStored(m_version.model, value);
                facts.push_back(!value ? nullptr : perCall ? shapeless(value) : &m_version.analysis.factOf(value));
                appendSignature(key, reinterpret_cast<std::intptr_t>(facts.back()));
            }
        };
        addSide(node.inputs, request.inputs);
        addSide(node.outputs, request.outputs);
        for (const Attribute& attribute : node.attributes) {
            appendSignature(key, attribute);
            // A signature leaves out what has no effect on shapes.
            appendSignature(key, describe(attribute.value, SIZE_MAX) + "@" + attribute.reference);
        }
        const auto [found, isNew] = m_positions.try_emplace(std::move(key), list.size());
        if (isNew)
            list.push_back(std::move(request));
        return found->second;
    }

    std::vector<TranslationRequest> list;

private:
    const Fact* shapeless(ValueId value) {
        const Type type = withoutShape(m_version.analysis.typeOf(value));
        return &m_shapeless.try_emplace(describe(type), Fact{type}).first->second;
    }

    const Version& m_version;
    std::map<std::string, Fact> m_shapeless;
    std::unordered_map<std::string, std::size_t> m_positions;
};

/// An input cannot be left out by the caller, as an attribute can.
void refuseIfEverOmitted(const Model& model, const Node& node, const std::string& parameter) {
    const Function& function = model.graph(model.outermost(node.graph)).function.value();
    const Attribute* fallback = findAttribute(function.parameters, parameter);
    for (const NodeId call :
         fallback&& kindOf(fallback->value) != AttributeKind::None ? std::vector<NodeId>() : model.allNodes()) {
        const Node& caller = model.node(call);
        const Attribute* given = caller.op == function.op ? findAttribute(caller.attributes, parameter) : nullptr;
        if (caller.op == function.op && (!given || !given->reference.empty()))
            refuse("{} in {} takes '{}' from its caller, which may leave it out. In the new opset it is an input. "
                   "Inline the function first.",
                   node.op.type, function.op.type, parameter);
    }
}

/// The last node of the replacement that has the old operator, or else its last node, inherits the old node's name and
/// metadata.
void splice(Transaction& transaction, NodeId id, const Model& replacement) {
    const Model& before = transaction.base().model;
    const Node& old = before.node(id);
    const Graph& graph = replacement.graph(replacement.root);
    const auto firstOutput = std::ranges::find_if(old.outputs, [](ValueId value) { return static_cast<bool>(value); });
    Importer importer(transaction, replacement,
                      firstOutput == old.outputs.end() ? "" : before.value(*firstOutput).name + "_");
    for (const auto& [values, ports] :
         {std::pair(&old.inputs, &graph.inputs), std::pair(&old.outputs, &graph.outputs)}) {
        auto port = ports->begin();
        for (const ValueId value : *values)
            if (value)
                importer.bind((port++)->value, value);
    }
    const auto sameOperator =
        std::ranges::find_last(graph.nodes, old.op, [&](NodeId node) { return replacement.node(node).op; });
    const std::ptrdiff_t heir =
        (sameOperator.empty() ? std::prev(graph.nodes.end()) : sameOperator.begin()) - graph.nodes.begin();
    const auto becameInput = [&](const Attribute& attribute) {
        const Node& first = replacement.node(graph.nodes.front());
        const bool isInput = replacement.dialect->isConstant(first) &&
                             std::ranges::contains(first.attributes, attribute.reference, &Attribute::reference);
        if (isInput)
            refuseIfEverOmitted(before, old, attribute.reference);
        return isInput;
    };
    std::ptrdiff_t position = 0;
    const auto inherit = [&](Node& node) {
        node.priority = old.priority;
        if (position++ != heir)
            return;
        node.name = old.name;
        node.record = old.record;
        for (const Attribute& attribute : old.attributes)
            if (!attribute.reference.empty() && !becameInput(attribute)) {
                std::erase_if(node.attributes, [&](const Attribute& set) { return set.name == attribute.name; });
                node.attributes.push_back(attribute);
            }
    };
    for (const NodeId added : importer.copyContents(replacement.root, old.graph, inherit))
        transaction.placeAt(added, id);
}

} // namespace

Replacements replaceEach(Transaction& transaction, std::span<const NodeId> nodes, const Replacer& replacer) {
    Requests requests(transaction.base());
    std::vector<std::size_t> answers;
    for (const NodeId id : nodes)
        answers.push_back(requests.add(transaction.base().model.node(id)));
    stopIfAsked(transaction.stop());
    const auto replacements = replacer(requests.list);
    Replacements done;
    for (std::size_t i = 0; i < nodes.size(); ++i)
        if (replacements[answers[i]])
            done.replaced.push_back(nodes[i]);
        else
            done.left.emplace_back(nodes[i], requests.list[answers[i]].node);
    transaction.model().removeNodes(done.replaced);
    for (std::size_t i = 0; i < nodes.size(); ++i)
        if (replacements[answers[i]])
            splice(transaction, nodes[i], *replacements[answers[i]]);
    return done;
}

} // namespace netwright
