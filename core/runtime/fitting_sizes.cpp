#include "core/runtime/fitting_sizes.h"

#include "core/analysis/analysis.h"
#include "core/runtime/inputs.h"
#include "core/runtime/sample_inputs.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// What inference makes of the model with numbers for all dimensions.
struct Fit {
    /// The first node whose sizes conflict. None counts as later than all.
    NodeId conflict;
    /// The sizes that it reads, one of which the others may have to match.
    std::set<std::int64_t> sizesThere;
};

/// Each branch may be meant for other sizes, as for another sample rate.
bool liesInBranch(const Model& model, NodeId node) {
    const NodeId owner = model.graph(model.node(node).graph).owner;
    return owner && (bodiesOf(model.node(owner)).size() > 1 || liesInBranch(model, owner));
}

Fit tryFit(Model model, const SizeValues& sizes, const Feed& given) {
    const SampleInputs samples(model, sizes, given);
    for (const ValueId id : model.allValues())
        if (const Value& value = model.value(id); value.isInput && value.graph == model.root) {
            if (value.declared.kind == Type::Kind::Tensor && value.declared.shape && !value.weight)
                model.declare(id, Type::tensor(value.declared.element, samples.sizesOf(id)));
        } else if (value.declared.known()) {
            model.declare(id, withoutShape(value.declared));
        }
    const Analysis analysis = analyze(model);
    const auto first = std::ranges::find_if(analysis.problems, [&](const Problem& problem) {
        return problem.kind == ProblemKind::ShapeConflict && problem.severity == Severity::Error &&
               !problem.nodes.empty() && !liesInBranch(model, problem.nodes.front());
    });
    if (first == analysis.problems.end())
        return {};
    Fit fit{first->nodes.front()};
    for (const ValueId input : model.node(fit.conflict).inputs)
        for (const Dim& dim : analysis.typeOf(input).shape.value_or(Shape()))
            fit.sizesThere.insert(std::max<std::int64_t>(dim.size.value_or(1), 1));
    return fit;
}

} // namespace

SizeValues fittingSizes(const Model& model, const SizeValues& chosen, const Feed& given) {
    // So many nodes are inferred in about a second.
    constexpr std::size_t mostInferred = 400'000;
    constexpr std::size_t mostTries = 200;
    const SizeValues bound = sizesBoundBy(model, given);
    std::vector<std::pair<std::string, std::int64_t>> open = SampleInputs(model, chosen, given).openSizes();
    std::erase_if(open, [&](const auto& size) { return chosen.contains(size.first) || bound.contains(size.first); });
    std::size_t tries = std::min(mostTries, mostInferred / (model.nodeCapacity() + 1));
    SizeValues sizes = chosen;
    Fit best = open.empty() || tries == 0 ? Fit{} : tryFit(model, sizes, given);
    for (bool improves = true; best.conflict && std::exchange(improves, false);) {
        // A frame of speech, and short sequences for small tables of positions.
        std::vector<std::int64_t> numbers{512, 4, 2};
        numbers.append_range(best.sizesThere);
        for (const auto& [size, number] : std::views::cartesian_product(open | std::views::reverse, numbers)) {
            if (improves || tries == 0)
                break;
            --tries;
            SizeValues other = sizes;
            other[size.first] = number;
            if (Fit fit = tryFit(model, other, given); fit.conflict > best.conflict) {
                best = std::move(fit);
                sizes = std::move(other);
                improves = true;
            }
        }
    }
    return best.conflict ? chosen : sizes;
}

} // namespace netwright
