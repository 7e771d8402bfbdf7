#include "core/transform/opsets.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"
#include "core/transform/importer.h"

#include <algorithm>

namespace netwright {
namespace {

/// The questions that some nodes pose to the converter, each asked once.
class Requests {
public:
    explicit Requests(const Version& version) : m_version(version) {}

    /// Returns the position of its answer.
    std::size_t add(const Node& node) {
        const bool inFunction = m_version.model.outermost(node.graph) != m_version.model.root;
        TranslationRequest request{&node};
        std::string key = node.op.type;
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
        for (const Attribute& attribute : node.attributes)
            appendSignature(key, attribute);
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

/// The node of the replacement that has the old operator inherits the old node's name and metadata.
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
    const bool keepsOperator =
        std::ranges::any_of(graph.nodes, [&](NodeId node) { return replacement.node(node).op == old.op; });
    const auto becameInput = [&](const Attribute& attribute) {
        const Node& first = replacement.node(graph.nodes.front());
        const bool isInput = replacement.dialect->isConstant(first) &&
                             std::ranges::contains(first.attributes, attribute.reference, &Attribute::reference);
        if (isInput)
            refuseIfEverOmitted(before, old, attribute.reference);
        return isInput;
    };
    std::size_t remaining = graph.nodes.size();
    const auto inherit = [&](Node& node) {
        node.priority = old.priority;
        if (--remaining == 0 ? keepsOperator && node.op != old.op : node.op != old.op)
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

void translateNodes(Transaction& transaction, std::int64_t to, std::span<const NodeId> doomed) {
    const Model& before = transaction.base().model;
    const std::unordered_set<NodeId> skipped(doomed.begin(), doomed.end());
    std::map<std::int64_t, std::vector<NodeId>> nodesByVersion;
    for (const NodeId id : before.allNodes()) {
        const Node& node = before.node(id);
        if (const auto from = versionOf(before.opsetsFor(node.graph), "");
            from && *from < to && node.op.domain.empty() && !skipped.contains(id))
            nodesByVersion[*from].push_back(id);
    }
    for (const auto& [from, nodes] : nodesByVersion) {
        Requests requests(transaction.base());
        std::vector<std::size_t> answers;
        for (const NodeId id : nodes)
            answers.push_back(requests.add(before.node(id)));
        stopIfAsked(transaction.stop());
        const auto replacements = abilityOf<HasOpsets>(before).translate(requests.list, from, to);
        std::vector<NodeId> replaced;
        for (std::size_t i = 0; i < nodes.size(); ++i)
            if (replacements[answers[i]])
                replaced.push_back(nodes[i]);
        transaction.model().removeNodes(replaced);
        for (std::size_t i = 0; i < nodes.size(); ++i)
            if (replacements[answers[i]])
                splice(transaction, nodes[i], *replacements[answers[i]]);
    }
}

void raiseFormatVersion(Model& model, std::int64_t to) {
    // Listed weights would turn into defaults that a caller may override, and runtimes do not fold those.
    if (listsWeightsAsInputs(model) && !abilityOf<HasOpsets>(model).listsWeightsAsInputs(to))
        for (const GraphId graph : model.allGraphs()) {
            std::vector<Port> inputs = model.graph(graph).inputs;
            std::erase_if(inputs, [&](const Port& port) { return model.value(port.value).weight != nullptr; });
            model.setInputs(graph, std::move(inputs));
        }
    model.formatVersion = std::max(model.formatVersion, to);
}

bool needsRaising(const Model& model, const Opsets& opsets, std::int64_t formatVersion) {
    return model.formatVersion < formatVersion ||
           std::ranges::any_of(
               opsets, [&](const Opset& opset) { return versionOf(model.opsets, opset.domain) != opset.version; });
}

/// Only the default domain has a converter. Nodes of the others that no longer fit show up as problems.
void raise(Transaction& transaction, const Opsets& opsets, std::int64_t formatVersion,
           std::span<const NodeId> doomed = {}) {
    Model& model = transaction.model();
    if (const auto to = versionOf(opsets, ""))
        translateNodes(transaction, *to, doomed);
    for (const Opset& opset : opsets) {
        if (versionOf(model.opsets, opset.domain) != opset.version)
            formatVersion = std::max(formatVersion, formatVersionFor(model, opset));
        setVersion(model.opsets, opset.domain, opset.version);
        for (const GraphId function : model.functions)
            if (versionOf(model.graph(function).function->opsets, opset.domain).value_or(opset.version) < opset.version)
                setVersion(model.editGraph(function).function->opsets, opset.domain, opset.version);
    }
    raiseFormatVersion(model, formatVersion);
    transaction.settle();
}

} // namespace

Opsets highestOpsets(const std::vector<Opsets>& lists) {
    Opsets highest;
    for (const Opsets& opsets : lists)
        for (const Opset& opset : opsets)
            setVersion(highest, opset.domain, std::max(opset.version, versionOf(highest, opset.domain).value_or(0)));
    return highest;
}

void raiseOpsets(Transaction& transaction, const Opsets& opsets) {
    raise(transaction, opsets, transaction.model().formatVersion);
}

void importOpsets(Model& model, GraphId graph, const Opsets& opsets) {
    if (const std::optional<Function>& function = model.graph(model.outermost(graph)).function)
        model.editGraph(model.outermost(graph)).function->opsets = highestOpsets({function->opsets, opsets});
}

void dropImportIfUnused(Model& model, const std::string& domain) {
    const auto isOfDomain = [&](NodeId node) { return model.node(node).op.domain == domain; };
    if (!domain.empty() && std::ranges::none_of(model.allNodes(), isOfDomain))
        std::erase_if(model.opsets, [&](const Opset& opset) { return opset.domain == domain; });
}

void harmonize(Transaction& transaction, std::vector<VersionPtr>& others, std::span<const NodeId> doomed) {
    const Model& model = transaction.model();
    std::vector<Opsets> lists{model.opsets};
    std::int64_t formatVersion = model.formatVersion;
    for (const VersionPtr& other : others) {
        if (other->model.dialect != model.dialect)
            refuse("{} and {} models cannot be combined.", model.dialect->name(), other->model.dialect->name());
        lists.push_back(other->model.opsets);
        formatVersion = std::max(formatVersion, other->model.formatVersion);
    }
    const Opsets opsets = highestOpsets(lists);
    if (needsRaising(model, opsets, formatVersion))
        raise(transaction, opsets, formatVersion, doomed);
    for (VersionPtr& other : others)
        if (needsRaising(other->model, opsets, model.formatVersion)) {
            Transaction conversion(other, transaction.stop());
            raise(conversion, opsets, model.formatVersion);
            other = conversion.commit();
        }
}

} // namespace netwright
