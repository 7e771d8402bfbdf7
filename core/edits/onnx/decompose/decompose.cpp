#include "core/edits/onnx/decompose/decompose.h"

#include "core/edits/onnx/decompose/downgrade.h"
#include "core/edits/prune.h"
#include "core/formats/onnx/operators.h"
#include "core/graph/tensor_data.h"
#include "core/transform/opsets.h"
#include "core/transform/replacements.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <ranges>

namespace netwright {
namespace {

using namespace decomposition;

/// Rules are written for this opset and later ones, and their results are then converted down.
constexpr std::int64_t opsetOfRules = 18;
/// A rule's result may need rules in turn, but never so many.
constexpr int deepestNesting = 8;

using Attempt = std::function<std::optional<Model>(const TranslationRequest&, std::int64_t from)>;

Obstacles lowerNodes(Transaction& transaction, std::int64_t to, int depth);

/// Runs a step that may find too little known.
template <class Step>
auto knowing(const Node& node, const Step& step) try {
    return step();
} catch (const std::bad_optional_access&) {
    throw Unfit(text("too little is known of the inputs of {}", node.op.type));
} catch (const std::out_of_range&) {
    throw Unfit(text("too little is known of the inputs of {}", node.op.type));
}

/// onnx's bodies cast each of their constants to the type of the data.
Model withCastsResolved(Model body) {
    const Analysis analysis = analyze(body);
    for (const NodeId id : std::vector(body.graph(body.root).nodes)) {
        const Node node = body.node(id);
        const ValueId output = node.outputs.front();
        const ElementType element = analysis.typeOf(output).element;
        if (!node.op.type.starts_with("Cast") || element == ElementType::Unknown)
            continue;
        const bool isInner = body.value(output).outputOf.empty();
        const TensorPtr constant = constantOf(body, node.inputs[0]);
        if (isInner && analysis.typeOf(node.inputs[0]).element == element) {
            body.moveUses(output, node.inputs[0]);
        } else if (const auto numbers = constant ? constant->numbers(onnx_format::mostFollowed) : std::nullopt;
                   isInner && numbers &&
                   (isFloating(element) || std::ranges::count(*numbers, 0.0) == std::ssize(*numbers))) {
            body.removeNodes({&id, 1});
            body.addWeight(output, makeTensor(element, constant->sizes, *numbers));
        } else {
            body.setOperator(id, {"Cast"}, {{"to", std::int64_t{std::to_underlying(element)}}});
            body.setInputs(id, {node.inputs[0]});
        }
    }
    return body;
}

Model convertedTo(std::int64_t opset, Model replacement, int depth) {
    dropUnneeded(replacement);
    const std::int64_t own = versionOf(replacement.opsets, "").value_or(opset);
    if (own == opset)
        return replacement;
    Transaction draft(makeVersion(std::move(replacement)));
    if (own < opset)
        raiseOpsets(draft, {{"", opset}});
    else if (const Obstacles obstacles = lowerNodes(draft, opset, depth + 1); !obstacles.empty())
        throw Unfit(obstacles.begin()->second);
    draft.settle();
    return draft.model();
}

std::optional<Model> writtenBy(const Rules& rules, const TranslationRequest& request, std::int64_t from) {
    const Node& node = *request.node;
    const auto rule = rules.find(node.op.qualified());
    if (rule == rules.end())
        return std::nullopt;
    Rewriter rewriter(request, from, std::max(from, opsetOfRules));
    knowing(node, [&] { rule->second(rewriter); });
    return rewriter.finish();
}

void refuseReferences(const Node& node) {
    for (const Attribute& attribute : node.attributes)
        if (!attribute.reference.empty())
            throw Unfit(text("'{}' of {} comes from a function's caller, so the function must be inlined first",
                             attribute.name, node.op.type));
}

Model decomposed(const TranslationRequest& request, std::int64_t from, std::int64_t to, int depth) {
    static const Rules rules = [] {
        Rules all;
        for (const auto family : {arithmeticRules, normalizationRules, attentionRules, quantizationRules})
            all.merge(family());
        return all;
    }();
    refuseReferences(*request.node);
    std::optional<Model> replacement = writtenBy(rules, request, from);
    if (!replacement)
        replacement = onnx_format::functionBodyOf(request, from).transform(withCastsResolved);
    if (!replacement || depth > deepestNesting)
        throw Unfit(text("{} has no form in simpler operators", request.node->op.type));
    return convertedTo(to, std::move(*replacement), depth);
}

/// As it is if possible, else in an older form, else decomposed. If all fail, the first reason says most.
std::optional<Model> lowered(const TranslationRequest& request, std::int64_t from, std::int64_t to, int depth) try {
    return knowing(*request.node, [&] { return downgraded(request, from, to); });
} catch (const Unfit& unfit) {
    static const Rules olderForms = olderFormRules();
    refuseReferences(*request.node);
    const auto tried = [](const auto& way) -> std::optional<Model> {
        try {
            return way();
        } catch (const Unfit&) {
            return std::nullopt;
        }
    };
    std::optional<Model> replacement = tried([&] {
        const std::optional<Model> older =
            depth < deepestNesting / 2 ? writtenBy(olderForms, request, from) : std::nullopt;
        return older.transform([&](const Model& model) { return convertedTo(to, model, depth); });
    });
    if (!replacement)
        replacement = tried([&] { return decomposed(request, from, to, depth); });
    if (!replacement)
        throw;
    return replacement;
}

/// An output that nothing reads need not have a counterpart.
void dropUnreadOutputs(Transaction& transaction, std::span<const NodeId> nodes) {
    Model& model = transaction.model();
    bool hasDropped = false;
    for (const NodeId id : nodes) {
        std::vector<ValueId> outputs = model.node(id).outputs;
        const Schema* schema = model.dialect->schema(model.node(id).op, model.opsetsFor(model.node(id).graph));
        if (!schema || !(schema->op.type.ends_with("Normalization") || schema->op.type == "Dropout") ||
            schema->op.type == "BatchNormalization")
            continue;
        for (ValueId& output : outputs | std::views::drop(1))
            if (output && !model.value(output).isRead())
                output = {};
        while (outputs.size() > 1 && !outputs.back())
            outputs.pop_back();
        if (outputs != model.node(id).outputs) {
            model.setOutputs(id, std::move(outputs));
            hasDropped = true;
        }
    }
    if (hasDropped)
        transaction.settle();
}

Obstacles replaceByOpset(Transaction& transaction, std::span<const NodeId> nodes, const Attempt& attempt) {
    dropUnreadOutputs(transaction, nodes);
    const Model& before = transaction.base().model;
    std::map<std::int64_t, std::vector<NodeId>> nodesByOpset;
    for (const NodeId id : nodes)
        nodesByOpset[versionOf(before.opsetsFor(before.node(id).graph), "").value_or(0)].push_back(id);
    Obstacles obstacles;
    std::vector<NodeId> replaced;
    for (const auto& [from, ids] : nodesByOpset) {
        std::map<const Node*, std::string> reasons;
        const Replacements done = replaceEach(transaction, ids, [&](std::span<const TranslationRequest> requests) {
            std::vector<std::optional<Model>> answers(requests.size());
            for (auto&& [request, answer] : std::views::zip(requests, answers)) {
                stopIfAsked(transaction.stop());
                try {
                    answer = attempt(request, from);
                } catch (const Refusal& refusal) {
                    reasons[request.node] = refusal.what();
                }
            }
            return answers;
        });
        replaced.append_range(done.replaced);
        for (const auto& [id, askedAbout] : done.left)
            if (const auto reason = reasons.find(askedAbout); reason != reasons.end())
                obstacles[id] = reason->second;
    }
    dropUnread(transaction.model(), readsOf(before, replaced));
    return obstacles;
}

/// Before opset 12 a Constant holds only tensors, and before opset 9 only floats.
void lowerConstant(Transaction& transaction, NodeId id, std::int64_t to, Obstacles& obstacles) {
    Model& model = transaction.model();
    const Node node = model.node(id);
    const TensorPtr tensor = model.dialect->constantOf(node);
    if (to >= 12 || node.attributes.empty() || (node.attributes.front().name == "value" && (to >= 9 || !tensor)))
        return;
    if (!tensor) {
        obstacles[id] = text("Constant of opset {} does not take '{}'", to, node.attributes.front().name);
    } else if (to < 9 && !isFloating(tensor->element)) {
        model.removeNodes({&id, 1});
        store(transaction, node.outputs.front(), plainForm(tensor));
    } else {
        replaceConstant(model, node.outputs.front(), plainForm(tensor));
    }
}

Obstacles lowerNodes(Transaction& transaction, std::int64_t to, int depth) {
    Model& model = transaction.model();
    const auto isNewer = [to](const Opsets& opsets) { return versionOf(opsets, "") > to; };
    std::vector<NodeId> nodes = model.allNodes();
    std::erase_if(nodes, [&](NodeId id) {
        const Node& node = model.node(id);
        return !node.op.domain.empty() || !isNewer(model.opsetsFor(node.graph)) || model.dialect->isConstant(node);
    });
    Obstacles obstacles = replaceByOpset(transaction, nodes, [&](const TranslationRequest& request, std::int64_t from) {
        return lowered(request, from, to, depth);
    });
    for (const NodeId id : model.allNodes())
        if (model.dialect->isConstant(model.node(id)))
            lowerConstant(transaction, id, to, obstacles);
    if (isNewer(model.opsets))
        setVersion(model.opsets, "", to);
    for (const GraphId function : model.functions)
        if (isNewer(model.graph(function).function->opsets))
            setVersion(model.editGraph(function).function->opsets, "", to);
    return obstacles;
}

} // namespace

Obstacles decomposeNodes(Transaction& transaction, std::span<const NodeId> nodes) {
    Model& model = transaction.model();
    // A model may import only ONNX Runtime's operators.
    if (!versionOf(model.opsets, ""))
        raiseOpsets(transaction, {{"", opsetOfRules}});
    std::set<std::string> domains;
    for (const NodeId node : nodes) {
        importOpsets(model, model.node(node).graph, {{"", versionOf(model.opsets, "").value_or(0)}});
        domains.insert(model.node(node).op.domain);
    }
    const std::int64_t opset = versionOf(model.opsets, "").value_or(0);
    const Obstacles obstacles =
        replaceByOpset(transaction, nodes, [opset](const TranslationRequest& request, std::int64_t from) {
            const std::int64_t own = from == 0 ? opset : from;
            if (own < oldestOpsetToConvertTo)
                throw Unfit(text("decomposing needs opset {} or later", oldestOpsetToConvertTo));
            return decomposed(request, own, own, 0);
        });
    for (const std::string& domain : domains)
        dropImportIfUnused(model, domain);
    transaction.settle();
    return obstacles;
}

void lowerOpset(Transaction& transaction, std::int64_t to) {
    if (to < oldestOpsetToConvertTo)
        refuse("A model can be converted down to opset {} at the lowest, since ONNX Runtime runs no older one.",
               oldestOpsetToConvertTo);
    const Model before = transaction.model();
    if (versionOf(before.opsets, "") > newestVersionIn(before, ""))
        refuse("The model's opset is newer than {}, so what its operators mean is not known.",
               newestVersionIn(before, "").value_or(0));
    if (const Obstacles obstacles = lowerNodes(transaction, to, 0); !obstacles.empty())
        refuse("The model cannot be converted to opset {}:{}", to, describe(obstacles, before));
    transaction.settle();
}

std::string describe(const Obstacles& obstacles, const Model& model) {
    constexpr std::size_t mostShown = 20;
    std::map<std::string, std::vector<NodeId>> byReason;
    for (const auto& [node, reason] : obstacles)
        byReason[reason].push_back(node);
    Addresses addresses(model);
    std::string lines;
    for (const auto& [reason, nodes] : byReason | std::views::take(mostShown))
        lines += text("\n  {}{}: {}{}", addresses.mention(nodes.front()),
                      nodes.size() > 1 ? text(" and {} more", nodes.size() - 1) : "", reason,
                      reason.ends_with('.') ? "" : ".");
    return byReason.size() > mostShown ? lines + text("\n  And {} other causes.", byReason.size() - mostShown) : lines;
}

} // namespace netwright
