#include "core/transform/opsets.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"
#include "core/transform/replacements.h"

#include <algorithm>

namespace netwright {
namespace {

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
    for (const auto& [from, nodes] : nodesByVersion)
        replaceEach(transaction, nodes, [&](std::span<const TranslationRequest> requests) {
            return abilityOf<HasOpsets>(before).translate(requests, from, to);
        });
}

void raiseFormat(Model& model, std::int64_t to) {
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
    raiseFormat(model, formatVersion);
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

void raiseFormatVersion(Transaction& transaction, std::int64_t to) {
    raise(transaction, {}, to);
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
