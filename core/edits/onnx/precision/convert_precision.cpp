#include "core/analysis/inference/operators.h"
#include "core/analysis/query/summary.h"
#include "core/edits/families.h"
#include "core/edits/onnx/precision/calibration.h"
#include "core/edits/onnx/precision/retyping.h"
#include "core/edits/onnx/precision/search.h"

#include <ranges>

namespace netwright {
namespace {

/// Sound float16 models lie far above this, so less means that something was lost.
constexpr double usualGoal = 35;
/// A larger model is run only on samples that were asked for.
constexpr std::int64_t mostBytesTriedUnasked = 256'000'000;

class UnloadableResult : public Refusal {
    using Refusal::Refusal;
};

/// Finds, by running both, the nodes that a model cannot afford to have in 16 bits.
class Tuning {
public:
    Tuning(Transaction& transaction, const RetypingPlan& plan, const std::string& samples)
        : m_transaction(transaction), m_source(transaction.basePointer()), m_plan(plan.withPorts(false)),
          m_calibration(transaction.runtime(), m_source, samples) {}

    NodeSet run(std::optional<double> goal) {
        keep(overflowing(), "where values would overflow");
        keep(lackingKernels(), "since ONNX Runtime cannot run that otherwise");
        const RetypingPlan plan = m_plan.keeping(m_kept);
        const Quality quality = [&](const NodeSet& kept, std::int64_t mostSamples) {
            return m_calibration.sqnrOf(converted(plan.keeping(kept)), mostSamples);
        };
        const std::vector<NodeId> candidates = plan.convertedNodes();
        double sqnr = quality({}, INT64_MAX);
        // Random operators, for one, may keep a model from agreeing with itself.
        if (goal && sqnr < *goal && quality({std::from_range, candidates}, INT64_MAX) >= *goal) {
            const NodeSet chosen =
                fewestToKeep(m_source->model, candidates, *goal, quality, m_transaction.runtime().progress);
            keep(chosen, text("to reach {:g} dB", *goal));
            sqnr = quality(chosen, INT64_MAX);
        }
        m_transaction.note(text("On {}, with each value rounded to its type, the worst output has {}.",
                                m_calibration.title(), explainSqnr(sqnr)));
        m_sqnr = sqnr;
        return m_kept;
    }

    double sqnr() const { return m_sqnr; }

private:
    VersionPtr converted(const RetypingPlan& plan) const {
        Transaction draft(m_source, m_transaction.stop());
        retype(draft, plan);
        return draft.basePointer();
    }

    void keep(const NodeSet& nodes, const std::string& reason) {
        m_kept.insert_range(nodes);
        if (!nodes.empty())
            m_transaction.note(text("{}, {}.", describeKept(m_source->model, nodes, "float32"), reason));
    }

    NodeSet overflowing() {
        // Other inputs will go a little further than the samples.
        const double limit = largestOf(m_plan.to()) / 2;
        NodeSet nodes;
        for (const auto& [id, summary] : m_calibration.summarize()) {
            const auto overflows = [limit](double number) {
                return std::abs(number) > limit && !standsForInfinity(number);
            };
            if (!m_plan.isSource(id) || !summary.hasRange() ||
                (!overflows(summary.lowest) && !overflows(summary.highest)))
                continue;
            nodes.insert(m_source->model.value(id).producer);
            nodes.insert_range(m_source->model.value(id).uses | std::views::transform(&Use::node));
        }
        std::erase_if(nodes, [this](NodeId node) { return !m_plan.converts(node); });
        return nodes;
    }

    void tryOut(const RetypingPlan& plan) {
        const VersionPtr result = converted(plan);
        m_calibration.sqnrOf(result, 1);
        if (plan.to() == ElementType::Float16)
            runModel(m_transaction.runtime(), result->model, m_calibration.feedOf(0));
    }

    NodeSet alike(const RetypingPlan& plan, NodeId node) const {
        const Model& model = m_source->model;
        NodeSet nodes(std::from_range, plan.convertedNodes());
        std::erase_if(nodes, [&](NodeId other) { return model.node(other).op != model.node(node).op; });
        return nodes;
    }

    /// The runtime adds casts of its own around float16 nodes, and now and then refuses what it has made of a model.
    NodeSet mendingTheWhole(const RetypingPlan& plan, const RunFailure& failure) {
        // If the source fails too, this is not the conversion's fault.
        runModel(m_transaction.runtime(), m_source->model, m_calibration.feedOf(0));
        NodeSet tried;
        for (const NodeId node : plan.convertedNodes()) {
            if (tried.contains(node))
                continue;
            NodeSet nodes = alike(plan, node);
            tried.insert_range(nodes);
            try {
                runModel(m_transaction.runtime(), converted(plan.keeping(nodes))->model, m_calibration.feedOf(0));
                return nodes;
            } catch (const RunFailure& again) {
                if (again.cause == RunFailure::Cause::Exhaustion)
                    throw;
            }
        }
        throw UnloadableResult(text("ONNX Runtime would not run the result. {}", failure.what()));
    }

    NodeSet lackingKernels() {
        NodeSet nodes;
        while (true) {
            const RetypingPlan plan = m_plan.keeping(m_kept).keeping(nodes);
            try {
                tryOut(plan);
                return nodes;
            } catch (const RunFailure& failure) {
                const NodeId culprit = plan.converts(failure.inner) ? failure.inner : failure.node;
                if (plan.converts(culprit))
                    nodes.merge(alike(plan, culprit));
                else if (!culprit && failure.cause == RunFailure::Cause::Fault && plan.to() == ElementType::Float16)
                    nodes.merge(mendingTheWhole(plan, failure));
                else
                    throw;
            }
        }
    }

    Transaction& m_transaction;
    VersionPtr m_source;
    RetypingPlan m_plan;
    Calibration m_calibration;
    NodeSet m_kept;
    double m_sqnr = 0;
};

NodeSet tune(Transaction& transaction, Arguments& arguments, const RetypingPlan& plan) {
    const bool hasGoal = arguments.has("min_sqnr");
    const std::optional<double> goal = hasGoal ? std::optional(arguments.get<double>("min_sqnr"))
                                       : plan.to() == ElementType::Float16 ? std::optional(usualGoal)
                                                                           : std::nullopt;
    if (arguments.has("samples") || hasGoal) {
        Tuning tuning(transaction, plan, arguments.get<std::string>("samples"));
        NodeSet kept = tuning.run(goal);
        if (hasGoal && tuning.sqnr() < *goal)
            refuse("The outputs do not reach {:g} dB, even with all nodes kept.", *goal);
        return kept;
    }
    if (plan.to() != ElementType::Float16 || !transaction.runtimeOrNull())
        return {};
    std::string obstacle = "the model is too large to be run unasked";
    try {
        if (countTensorBytes(transaction.model()) <= mostBytesTriedUnasked)
            return Tuning(transaction, plan, "").run(goal);
    } catch (const UnloadableResult&) {
        throw;
    } catch (const Refusal& refusal) {
        obstacle = text("the run failed. {}", refusal.what());
    }
    transaction.note(text("Give samples to look for overflows. None were looked for, since {}{}", obstacle,
                          obstacle.ends_with('.') ? "" : "."));
    return {};
}

/// With a selection, all but its nodes, what lies inside them and the functions that they call.
NodeSet unselected(const Model& model, std::vector<NodeId> selection) {
    NodeSet others = selection.empty() ? NodeSet() : NodeSet(std::from_range, model.allNodes());
    while (!selection.empty()) {
        const NodeId node = selection.back();
        selection.pop_back();
        if (others.erase(node) > 0)
            for (const GraphId inner : innerGraphsOf(model, model.node(node)))
                selection.append_range(model.graph(inner).nodes);
    }
    return others;
}

void convertPrecision(Transaction& transaction, Arguments& arguments) {
    const VersionPtr source = transaction.basePointer();
    const Model& model = source->model;
    Retyping retyping{.from = {ElementType::Float32, ElementType::Float16, ElementType::BFloat16},
                      .to = elementTypeNamed(arguments.get<std::string>("to")).value(),
                      .kept = nodesToKeep(model, arguments),
                      .convertsPorts = arguments.get<bool>("convert_ports")};
    retyping.kept.merge(unselected(model, nodesOrAll(arguments)));
    // Cast takes bfloat16 from opset 13 on, and names its type by number from opset 6.
    const std::int64_t firstOpset = retyping.to == ElementType::BFloat16 ? 13 : 6;
    if (const std::int64_t opset = versionOf(model.opsets, "").value_or(firstOpset); opset < firstOpset)
        throw NeedsOpset(text("{} needs opset {}, and the model has {}. Convert its opset first.", nameOf(retyping.to),
                              firstOpset, opset),
                         firstOpset);

    RetypingPlan plan(source, retyping, transaction.stop());
    if (bitsOf(retyping.to) == 16 && !arguments.get<bool>("as_given") && !plan.convertedNodes().empty()) {
        const NodeSet chosen = tune(transaction, arguments, plan);
        plan = plan.keeping(chosen);
        transaction.repeatableStep = withoutSamples(arguments.step(), model, chosen);
        transaction.repeatableStep->arguments["as_given"] = true;
    }
    const std::vector<NodeId> nodes = plan.convertedNodes();
    const std::int64_t casts = retype(transaction, plan);
    transaction.note(nodes.empty() ? text("No node is converted to {}.", nameOf(retyping.to))
                                   : text("Converts {} to {}, with {}.", countOf(nodes, "node"), nameOf(retyping.to),
                                          counted(casts, "new Cast")));
}

Promise promiseOfConversion(const Step& step) {
    const auto ports = step.arguments.find("convert_ports");
    return ports != step.arguments.end() && std::get<bool>(ports->second) ? Promise::OtherResults
                                                                          : Promise::ApproximatelySame;
}

} // namespace

std::vector<Edit> precisionEdits() {
    std::vector<Parameter> parameters{
        {"to", ParameterType::Choice, "To", "The type to compute in", true, {"float16", "bfloat16", "float32"}},
        {"nodes", ParameterType::Nodes, "Nodes", "Convert only these nodes, and what lies inside them", false},
        {"convert_ports", ParameterType::Flag, "Convert the inputs and outputs too",
         "Give the model's inputs and outputs the new type too", false}};
    parameters.append_range(accuracyParameters("They show which nodes would overflow"));
    parameters.push_back(
        {"as_given", ParameterType::Flag, "As given", "Run nothing, and so keep no more nodes than are listed", false});
    return {{.id = "convert_precision",
             .promise = Promise::ApproximatelySame,
             .needs = {need<HasOnnxOperators>},
             .summary =
                 "Makes the model compute in float16 or bfloat16, or in float32 again. Nodes that would overflow or "
                 "lose too much stay in float32.",
             .parameters = std::move(parameters),
             .entries = {{.menu = "Deploy",
                          .title = "Convert Pr&ecision…",
                          .fields = {"to", "convert_ports", "keep_ops", "samples", "min_sqnr"},
                          .startsSection = true},
                         {.menu = "Deploy",
                          .title = "Convert the Selectio&n's Precision…",
                          .fields = {"nodes", "to", "samples"},
                          .selected = "nodes"}},
             .apply = convertPrecision,
             .promiseOf = promiseOfConversion}};
}

} // namespace netwright
