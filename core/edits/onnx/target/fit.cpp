#include "core/edits/catalogue.h"
#include "core/edits/families.h"
#include "core/edits/onnx/precision/retyping.h"
#include "core/edits/onnx/target/target.h"
#include "core/formats/onnx/operators.h"

#include <ranges>

namespace netwright {
namespace {

using Names = std::vector<std::string>;

class Fitter {
public:
    Fitter(Transaction& transaction, Target target) : m_transaction(transaction), m_target(std::move(target)) {}

    void run() {
        for (const std::string& doubt : m_target.doubts)
            m_transaction.note(doubt);
        if (unsupported().empty() && describeMisfit(model(), m_target).empty())
            return m_transaction.note("The model fits the target already.");
        inlineUnlisted();
        applyInside(m_transaction, {"simplify", {{"skip", Names{"idioms"}}}});
        const Obstacles undecomposed = decomposeUnlisted();
        narrowTypes();
        Obstacles left = unsupported();
        for (auto& [node, reason] : left)
            if (undecomposed.contains(node) && !undecomposed.at(node).ends_with("simpler operators"))
                reason += ", and " + undecomposed.at(node);
        if (!left.empty())
            refuse("The model cannot be made to fit:{}{}", describe(left, model()), adviceOn(left));
    }

private:
    const Model& model() const { return m_transaction.base().model; }
    Obstacles unsupported() const { return findUnsupported(m_transaction.base(), m_target); }
    void tidy() {
        applyInside(m_transaction,
                    {"simplify", {{"only", Names{"unused", "shapes", "identities", "duplicates", "constants"}}}});
    }

    void inlineUnlisted() {
        Names unlisted;
        for (const Operator& op : model().functionsByOperator() | std::views::keys)
            if (!m_target.lists(op))
                unlisted.push_back(op.qualified());
        if (unlisted.empty())
            return;
        applyInside(m_transaction, {"inline", {{"functions", unlisted}}});
        m_transaction.note(text("Inlines {}.", countOf(unlisted, "function")));
    }

    /// What a node is decomposed into may be unlisted in turn, and so may what lowering the opset brings.
    Obstacles decomposeUnlisted() {
        constexpr int mostRounds = 8;
        Obstacles stuck;
        std::set<std::string> done;
        for (int round = 0; round < mostRounds; ++round) {
            std::vector<NodeId> nodes(std::from_range, unsupported() | std::views::keys);
            std::erase_if(nodes,
                          [&](NodeId node) { return m_target.lists(model().node(node).op) || stuck.contains(node); });
            if (nodes.empty() && describeMisfit(model(), m_target).empty())
                break;
            if (nodes.empty()) {
                lowerHeader();
            } else {
                const VersionPtr before = m_transaction.basePointer();
                stuck.merge(decomposeNodes(m_transaction, nodes));
                for (const NodeId node : nodes | std::views::filter([&](NodeId one) { return !stuck.contains(one); }))
                    done.insert(before->model.node(node).op.type);
            }
            tidy();
        }
        if (!describeMisfit(model(), m_target).empty())
            lowerHeader();
        if (!done.empty())
            m_transaction.note(text("Decomposes {}.", listed(Names(std::from_range, done))));
        return stuck;
    }

    /// A runtime that knows only an older opset refuses a newer IR version too.
    void lowerHeader() {
        lowerOpset(m_transaction, m_target.opset.value());
        Model& draft = m_transaction.model();
        draft.formatVersion =
            std::min(draft.formatVersion, std::max<std::int64_t>(onnx_format::lowestIrVersionOf(draft).first, 4));
        m_transaction.settle();
    }

    void narrowTypes() {
        using enum ElementType;
        constexpr std::array<std::pair<ElementType, ElementType>, 7> substitutes{{{Int64, Int32},
                                                                                  {Float64, Float32},
                                                                                  {Float64, Float16},
                                                                                  {Float32, Float16},
                                                                                  {Float32, BFloat16},
                                                                                  {Float16, Float32},
                                                                                  {BFloat16, Float32}}};
        for (const auto& [from, to] : substitutes) {
            const auto isOfType = [&](ValueId value) {
                return m_transaction.base().analysis.typeOf(value).element == from;
            };
            if (m_target.types.contains(from) || !m_target.types.contains(to) ||
                std::ranges::none_of(model().allValues(), isOfType) || unsupported().empty())
                continue;
            const RetypingPlan plan(m_transaction.basePointer(),
                                    {.from = {from}, .to = to, .convertsPorts = true, .convertsAll = true},
                                    m_transaction.stop());
            const std::vector<ValueId> inputs = fedInputs(model(), model().root);
            const bool changesPorts = std::ranges::any_of(inputs, isOfType) ||
                                      std::ranges::any_of(valuesOf(model().graph(model().root).outputs), isOfType);
            retype(m_transaction, plan);
            m_transaction.note(text("Converts {} to {}{}.", nameOf(from), nameOf(to),
                                    changesPorts ? ", in the model's inputs and outputs too" : ""));
        }
    }

    std::string adviceOn(const Obstacles& left) const {
        std::set<std::string> open;
        for (const ValueId input : fedInputs(model(), model().root))
            for (const Dim& dim : model().value(input).declared.shape.value_or(Shape()))
                if (!dim.size)
                    open.insert(dim.name.empty() ? "those of '" + model().value(input).name + "'" : dim.name);
        const auto isAboutShapes = [&](const auto& obstacle) {
            return obstacle.second.contains("static shapes") ||
                   model().dialect->readsOnlyShapes(model().node(obstacle.first));
        };
        if (!open.empty() && std::ranges::any_of(left, isAboutShapes))
            return text("\nFix the dynamic dimensions first: {}.", listed(Names(std::from_range, open)));
        return "\nSplitting the model would leave these nodes to another device.";
    }

    Transaction& m_transaction;
    Target m_target;
};

void fitTarget(Transaction& transaction, Arguments& arguments) {
    Fitter(transaction, readTarget(arguments.get<std::string>("target"))).run();
}

/// Another type gives other numbers, and may reach the outputs.
Promise promiseOfFitting(const Step& step) try {
    const Target target = readTarget(std::get<std::string>(step.arguments.at("target")));
    return target.types.empty() ? Promise::SameResults : Promise::OtherResults;
} catch (const Refusal&) {
    return Promise::OtherResults;
}

} // namespace

std::vector<Edit> targetEdits() {
    return {{.id = "fit_target",
             .promise = Promise::SameResults,
             .needs = {need<HasOnnxOperators>},
             .summary = "Simplifies, decomposes, lowers the opset and narrows types until a target runs every node, or "
                        "names what cannot be done.",
             .parameters =
                 {{"target", ParameterType::Target, "Target",
                   R"(A file that says what the device runs, such as {"opset": 13}, or an operator on each line)"}},
             .entries = {{"Deploy", "&Fit to a Target…", {"target"}}},
             .apply = fitTarget,
             .promiseOf = promiseOfFitting}};
}

} // namespace netwright
