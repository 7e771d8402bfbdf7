#include "core/debug/blame.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/comparison.h"
#include "core/runtime/inside/twin_run.h"

#include <ranges>
#include <unordered_set>

namespace netwright {
namespace {

/// Enough to spare messages, and few enough for memory and for progress to move.
constexpr std::int64_t samplesAtOnce = 8;

class OutputTally {
public:
    void add(const Datum& reference, const Datum& other) {
        const std::vector<TensorPtr> ours = reference.tensors();
        const std::vector<TensorPtr> theirs = other.tensors();
        if (!std::ranges::equal(ours, theirs, {}, &Tensor::sizes, &Tensor::sizes)) {
            m_agreement.noise = HUGE_VAL;
            ++m_rows;
            return;
        }
        for (const auto& [a, b] : std::views::zip(ours, theirs)) {
            if (isNumeric(a->element) && isNumeric(b->element))
                addNumbers(*a, *b);
            for (const auto& [x, y] : std::views::zip(a->strings, b->strings))
                addRow(x == y);
            if (a->strings != b->strings)
                m_agreement.noise = HUGE_VAL;
        }
    }

    Blame::Output result(ValueId value) const {
        return {value, m_agreement.sqnr(), m_agreement.cosine(),
                m_rows > 0 ? std::optional(static_cast<double>(m_sameRows) / static_cast<double>(m_rows))
                           : std::nullopt};
    }

private:
    void addRow(bool isSame) {
        ++m_rows;
        m_sameRows += isSame ? 1 : 0;
    }

    void addNumbers(const Tensor& a, const Tensor& b) {
        m_agreement.add(a.element, a.packed(), b.element, b.packed(), a.elementCount());
        const bool areLabels = !isFloating(a.element) && bitsOf(a.element) != 8;
        // The classes of a 1×1000×1×1 output lie along its last axis that is longer than one.
        const auto classes = std::ranges::find_last_if(a.sizes, [](std::int64_t size) { return size > 1; });
        const std::int64_t length = areLabels || classes.empty() ? 1 : classes.front();
        if (length == 1 && isFloating(a.element))
            return;
        const std::vector<double> xs = readNumbers(a, 0, a.elementCount());
        const std::vector<double> ys = readNumbers(b, 0, b.elementCount());
        for (const auto [x, y] : std::views::zip(xs | std::views::chunk(length), ys | std::views::chunk(length)))
            addRow(length == 1 ? x.front() == y.front()
                               : std::ranges::max_element(x) - x.begin() == std::ranges::max_element(y) - y.begin());
    }

    Agreement m_agreement;
    std::int64_t m_rows = 0;
    std::int64_t m_sameRows = 0;
};

/// A value that is only quantised counts once it has been dequantised again, since the range that it is clipped to may
/// stand for a Relu.
std::vector<ValueId> afterQuantization(const Model& model, ValueId value) {
    const auto resultsOf = [&](ValueId read, bool OperatorTraits::* trait) {
        std::vector<ValueId> results;
        for (const Use use : model.value(read).uses) {
            const Node& reader = model.node(use.node);
            if (use.slot != 0 || !(model.dialect->traitsOf(reader.op).*trait) || reader.outputs.empty())
                return std::vector<ValueId>();
            results.push_back(reader.outputs.front());
        }
        return results;
    };
    std::vector<ValueId> restored;
    for (const ValueId quantized : resultsOf(value, &OperatorTraits::quantizes))
        restored.append_range(quantized ? resultsOf(quantized, &OperatorTraits::dequantizes) : std::vector<ValueId>());
    return restored.empty() ? std::vector{value} : restored;
}

std::unordered_map<ValueId, ValueId> findCounterparts(const Version& first, const Version& second,
                                                      const Pairs<Value>& values) {
    const auto isComputedFloat = [](const Version& version, ValueId value) {
        const Type& type = version.analysis.typeOf(value);
        return value && canBeWatched(type) && isFloating(type.element) && version.model.value(value).producer &&
               !isStored(version.model, value);
    };
    std::unordered_map<ValueId, ValueId> counterparts;
    for (const ValueId value : first.model.allValues()) {
        const ValueId partner = values.secondOf(value);
        if (!isComputedFloat(first, value) || !isComputedFloat(second, partner))
            continue;
        const bool isQuantizedInFirst = afterQuantization(first.model, value).front() != value;
        for (const ValueId counterpart :
             isQuantizedInFirst ? std::vector{partner} : afterQuantization(second.model, partner))
            if (counterpart == partner || !values.firstOf(counterpart))
                counterparts.emplace(counterpart, value);
    }
    return counterparts;
}

/// Where a layer and its activation have become one, only the activation's output has a partner.
NodeId layerBehind(const Model& model, ValueId value, const std::unordered_set<ValueId>& compared) {
    constexpr int mostFused = 4;
    NodeId node = model.value(value).producer;
    for (int step = 0; step < mostFused; ++step) {
        if (model.dialect->kindOf(model.node(node).op) == OperatorKind::Layer)
            return node;
        const auto isHidden = [&](ValueId input) {
            return input && !compared.contains(input) && model.value(input).producer && !isStored(model, input);
        };
        const auto hidden = std::ranges::find_if(model.node(node).inputs, isHidden);
        if (hidden == model.node(node).inputs.end())
            break;
        node = model.value(*hidden).producer;
    }
    return model.value(value).producer;
}

std::vector<Blame::Layer> layersFrom(const Model& model, std::span<const Gap> gaps) {
    std::unordered_set<ValueId> compared;
    for (const Gap& gap : gaps)
        if (gap.isolated.count > 0)
            compared.insert(gap.value);
    Addresses addresses(model);
    std::map<std::vector<std::size_t>, Blame::Layer> byPosition;
    for (const Gap& gap : gaps) {
        if (!compared.contains(gap.value))
            continue;
        const Blame::Layer layer{layerBehind(model, gap.value, compared), gap.value, gap.isolated.sqnr(),
                                 gap.inContext.sqnr()};
        std::vector<std::size_t> position;
        for (const Level& level : upTo(gap.place, model.node(layer.node).graph))
            position.append_range(std::array<std::size_t, 2>{addresses.positionOf(level.node), level.graph.index});
        position.push_back(addresses.positionOf(layer.node));
        const auto [known, isNew] = byPosition.emplace(position, layer);
        if (layer.ownSqnr < known->second.ownSqnr)
            known->second = layer;
    }
    return {std::from_range, byPosition | std::views::values};
}

} // namespace

std::vector<Blame::Layer> Blame::worstFirst() const {
    std::vector<Layer> sorted = layers;
    std::ranges::stable_sort(sorted, {}, &Layer::ownSqnr);
    return sorted;
}

Blame blameLayers(const Runtime& runtime, const Version& first, const Version& second, const Pairs<Value>& values,
                  const SampleSet& samples) {
    const DeepPairs pairs = pairInside(first.model, second.model, values);
    TwinRun twins(runtime, first, second, pairs, findCounterparts(first, second, pairs.values), {.isolates = true});
    std::map<ValueId, OutputTally> tallies;
    for (const auto batch : std::views::iota(std::int64_t{0}, samples.size()) | std::views::chunk(samplesAtOnce)) {
        std::vector<TwinRun::Both> feeds;
        for (const std::int64_t sample : batch) {
            try {
                feeds.push_back(feedBoth(runtime, first.model, second.model, values, samples.planOf(sample)));
            } catch (const Refusal& refusal) {
                refuse("With {}: {}", samples.nameOf(sample), refusal.what());
            }
        }
        for (const auto& [ours, theirs] : twins.run(feeds))
            for (const auto& [output, datum] : ours)
                if (const auto partner = theirs.find(values.secondOf(output)); partner != theirs.end())
                    tallies[output].add(datum, partner->second);
        runtime.progress(static_cast<double>(batch.back() + 1) / static_cast<double>(samples.size()));
    }
    Blame blame{samples.size(), {}, layersFrom(first.model, twins.gaps())};
    for (const Port& port : first.model.graph(first.model.root).outputs)
        if (tallies.contains(port.value))
            blame.outputs.push_back(tallies.at(port.value).result(port.value));
    return blame;
}

std::string describe(const Blame::Output& output) {
    return text("{} · cosine {:.5f}{}", describeSqnr(output.sqnr), output.cosine,
                output.top1 ? text(" · top-1 {:.4g}%", 100 * *output.top1) : "");
}

std::string describe(const Blame& blame, const Model& first) {
    if (blame.outputs.empty())
        return "The two have no output in common.";
    const Blame::Output worst = std::ranges::min(blame.outputs, {}, &Blame::Output::sqnr);
    const std::string outputs =
        text("Over {}, {}'{}' has {}.", counted(blame.samples, "sample"),
             blame.outputs.size() > 1 ? "the worst output " : "", first.value(worst.value).name, describe(worst));
    if (blame.layers.empty())
        return outputs + " No layer could be compared.";
    const Blame::Layer layer = blame.worstFirst().front();
    if (layer.ownSqnr >= bestSqnr)
        return outputs + " No layer has an error of its own.";
    // Within a factor of two in power.
    constexpr double nearDecibels = 3;
    const auto rivals =
        std::ranges::count_if(blame.layers,
                              [&](const Blame::Layer& other) { return other.ownSqnr < layer.ownSqnr + nearDecibels; }) -
        1;
    return outputs + text(" Most to blame is {}, with {} on its own{}.", mentionAt(layer.node, {}, first),
                          describeSqnr(layer.ownSqnr),
                          rivals == 0 ? ""
                                      : text(", but the error is spread: {} within {} dB of that",
                                             rivals == 1 ? "another layer is" : grouped(rivals) + " more layers are",
                                             nearDecibels));
}

} // namespace netwright
