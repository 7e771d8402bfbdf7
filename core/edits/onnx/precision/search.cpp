#include "core/edits/onnx/precision/search.h"

#include "core/analysis/query/summary.h"

#include <cmath>
#include <deque>
#include <ranges>

namespace netwright {
namespace {

/// Each is one load of the model, and a run on a few samples.
constexpr std::size_t mostMeasured = 100;
constexpr std::int64_t samplesForRanking = 4;
constexpr int mostSecondThoughts = 24;

NodeSet without(NodeSet nodes, std::span<const NodeId> others) {
    for (const NodeId other : others)
        nodes.erase(other);
    return nodes;
}

/// The noise that keeping it takes away, for each weight that this costs.
void sortByGain(std::vector<LayerError>& layers) {
    double total = 0;
    for (const LayerError& layer : layers)
        total += static_cast<double>(layer.weights);
    const double costOfLayer = 1 + total / static_cast<double>(layers.size()) / 4;
    std::ranges::stable_sort(layers, {}, [=](const LayerError& layer) {
        return layer.sqnr + 10 * std::log10(static_cast<double>(layer.weights) + costOfLayer);
    });
}

void addWithContents(const Model& model, NodeId node, NodeSet& nodes) {
    nodes.insert(node);
    for (const GraphId body : bodiesOf(model.node(node)))
        for (const NodeId inner : model.graph(body).nodes)
            addWithContents(model, inner, nodes);
}

} // namespace

std::vector<LayerError> measureOwnErrors(const Model& model, std::span<const NodeId> candidates, const Quality& quality,
                                         const std::function<void(double)>& progress) {
    const NodeSet all(std::from_range, candidates);
    const auto runs = candidates | std::views::chunk(candidates.size() / (mostMeasured + 1) + 1);
    std::vector<LayerError> layers;
    for (const std::span<const NodeId> run : runs) {
        layers.push_back(
            {{std::from_range, run}, parametersOf(model, run), quality(without(all, run), samplesForRanking)});
        progress(static_cast<double>(layers.size()) / static_cast<double>(runs.size()));
    }
    return layers;
}

NodeSet fewestToKeep(const Model& model, std::span<const NodeId> candidates, double goal, const Quality& quality,
                     const std::function<void(double)>& progress) {
    const auto isEnough = [&](const NodeSet& kept) { return quality(kept, INT64_MAX) >= goal; };
    if (candidates.empty() || isEnough({}))
        return {};
    std::vector<LayerError> layers =
        measureOwnErrors(model, candidates, quality, [&](double share) { progress(0.6 * share); });
    sortByGain(layers);
    const auto firstOf = [&](std::size_t count) {
        return NodeSet(std::from_range,
                       layers | std::views::take(count) | std::views::transform(&LayerError::nodes) | std::views::join);
    };
    const auto counts = std::views::iota(1UZ, layers.size());
    const std::size_t count =
        1 + (std::ranges::partition_point(counts, [&](std::size_t tried) { return !isEnough(firstOf(tried)); }) -
             counts.begin());
    NodeSet kept = firstOf(count);

    // The last that was added may have made earlier ones needless, and a run may be needed only in part.
    layers.resize(count);
    std::ranges::stable_sort(layers, std::greater(), &LayerError::weights);
    std::deque<std::span<const NodeId>> doubted(std::from_range, layers | std::views::transform(&LayerError::nodes));
    for (int tries = 0; tries < mostSecondThoughts && !doubted.empty(); ++tries) {
        progress(0.7 + 0.3 * tries / mostSecondThoughts);
        const std::span<const NodeId> run = doubted.front();
        doubted.pop_front();
        if (NodeSet fewer = without(kept, run); !fewer.empty() && isEnough(fewer))
            kept = std::move(fewer);
        else if (run.size() > 1)
            doubted.append_range(std::array{run.first(run.size() / 2), run.subspan(run.size() / 2)});
    }
    return kept;
}

NodeSet nodesToKeep(const Model& model, Arguments& arguments) {
    NodeSet kept;
    for (const NodeId node : arguments.nodes("keep"))
        addWithContents(model, node, kept);
    for (const std::string& pattern : arguments.get<std::vector<std::string>>("keep_ops"))
        for (const NodeId node : model.allNodes())
            if (const Operator& op = model.node(node).op; fitsWildcard(pattern, op.qualified()) || pattern == op.type)
                addWithContents(model, node, kept);
    return kept;
}

std::vector<Parameter> accuracyParameters(const std::string& useOfSamples) {
    return {
        {.name = "samples",
         .type = ParameterType::Samples,
         .label = "Samples",
         .help = "A folder of .npz files or images, or one .npz file whose first axis counts them. " + useOfSamples,
         .required = false,
         .mayStayEmpty = true},
        {.name = "min_sqnr",
         .type = ParameterType::Real,
         .label = "Lowest SQNR in dB",
         .help = "Keep as few weights as possible in higher precision, so that each output reaches this on the samples",
         .required = false,
         .mayStayEmpty = true,
         .example = "Optional: 30"},
        {"keep", ParameterType::Nodes, "Keep", "The nodes that stay as they are", false},
        {"keep_ops", ParameterType::Names, "Keep the operators", "The operators that stay as they are", false}};
}

Step withoutSamples(Step step, const Model& model, const NodeSet& chosen) {
    step.arguments.erase("samples");
    step.arguments.erase("min_sqnr");
    Addresses addresses(model);
    for (const NodeId node : chosen)
        std::get<std::vector<std::string>>(step.arguments.try_emplace("keep", std::vector<std::string>()).first->second)
            .push_back(addresses.of(node));
    return step;
}

std::string describeKept(const Model& model, const NodeSet& kept, std::string_view type) {
    constexpr std::size_t mostNamed = 3;
    Addresses addresses(model);
    std::vector<std::string> names;
    for (const NodeId node : kept)
        names.push_back(names.size() <= mostNamed ? addresses.mention(node) : "");
    return text("Keeps {} in {}", listed(names, mostNamed), type);
}

} // namespace netwright
