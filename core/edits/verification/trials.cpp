#include "core/edits/verification/trials.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include "core/runtime/fitting_sizes.h"
#include <ranges>

namespace netwright {
namespace {

/// With 2, a batch could be mistaken for too many other sizes.
constexpr std::int64_t triedBatch = 3;

bool anySize(std::int64_t) {
    return true;
}

ValueId inputNamed(const Model& model, const std::string& name) {
    for (const Port& port : model.graph(model.root).inputs)
        if (model.value(port.value).name == name)
            return port.value;
    return {};
}

} // namespace

Trials::Trials(const Version& source, const Version& result, bool setsBatch,
               const std::function<InputPlan(const Model&)>& given)
    : m_source(source), m_result(result) {
    for (const ValueId input : fedInputs(result.model, result.model.root))
        m_links.push_back(linkFor(input, setsBatch));
    for (const ValueId input : fedInputs(source.model, source.model.root))
        if (const TensorPtr tensor = result.model.find(input) ? constantOf(result.model, input) : nullptr)
            m_embedded.emplace(input, Datum::of(plainForm(tensor)));
    m_fixed.merge(sizesBoundBy(source.model, m_embedded));
    if (given)
        takeGiven(given);
    SizeValues chosen = m_fixed;
    chosen.insert_range(m_plan.sizes);
    m_usual.insert_range(SampleInputs(source.model, fittingSizes(source.model, chosen)).openSizes());
    for (const std::string& name : m_usual | std::views::keys)
        if (!m_fixed.contains(name))
            m_dynamic.insert(name);
}

Trials::Link Trials::linkFor(ValueId input, bool setsBatch) {
    const Model& source = m_source.model;
    const Value& port = m_result.model.value(input);
    const Value* same = source.find(input);
    const ValueId counterpart =
        same && same->graph == source.root && same->isDefined() ? input : inputNamed(source, port.name);
    if (!counterpart)
        return {input};
    const Value& was = source.value(counterpart);
    const bool wasFed = was.isInput && !was.weight;
    Type from = wasFed ? was.declared : m_source.analysis.typeOf(counterpart);
    Link link{input, counterpart, Relation::Same};
    if (wasFed && from.shape && port.declared.shape && from.shape->size() == port.declared.shape->size())
        for (auto&& [axis, before, after] : std::views::zip(std::views::iota(0UZ), *from.shape, *port.declared.shape)) {
            if (!before.size && after.size) {
                m_fixed.emplace(sizeKeyOf(was, before, axis), *after.size);
            } else if ((axis == 0 || setsBatch) && before.size > 0 && before.size != after.size && after.size != 0) {
                const Rebatching sizes{*before.size, after.size.value_or(*before.size + triedBatch - 1)};
                if (link.relation == Relation::Rebatched ||
                    (m_rebatching && (m_rebatching->from != sizes.from || m_rebatching->to != sizes.to)))
                    return {input, counterpart, Relation::Reshaped};
                m_rebatching = sizes;
                m_hasDynamicBatch = !after.size;
                link.relation = Relation::Rebatched;
                link.batchAxis = axis;
                before = after;
            } else if (before.size && !after.size) {
                m_opensSizes = true;
            }
        }
    return conflicts(from, port.declared) ? Link{input, counterpart, Relation::Reshaped} : link;
}

void Trials::takeGiven(const std::function<InputPlan(const Model&)>& given) {
    try {
        m_plan = given(m_source.model);
        m_givenToSource = bindGiven(m_source.model, m_plan.given);
        return;
    } catch (const Refusal&) {
        m_plan = given(m_result.model);
        m_givenToResult = bindGiven(m_result.model, m_plan.given);
    }
    for (const auto& [input, counterpart, relation, batchAxis] : m_links) {
        const auto found = m_givenToResult.find(input);
        if (found == m_givenToResult.end() || relation > Relation::Rebatched ||
            !m_source.model.value(counterpart).isInput)
            continue;
        const TensorPtr& tensor = found->second.tensor;
        const bool isCut = relation == Relation::Rebatched && tensor->sizes[batchAxis] > 0;
        m_givenToSource[counterpart] =
            isCut ? Datum::of(batchOf({&tensor, 1}, {tensor->sizes[batchAxis], m_rebatching->from}, batchAxis))
                  : found->second;
    }
}

std::vector<ValueId> Trials::inputsThatAre(Relation relation) const {
    std::vector<ValueId> inputs;
    for (const Link& link : m_links)
        if (link.relation == relation)
            inputs.push_back(link.input);
    return inputs;
}

SizeValues Trials::otherSizes(bool (*chosen)(std::int64_t)) const {
    SizeValues sizes = m_fixed;
    sizes.merge(SampleInputs(m_source.model, m_usual).otherSizes(chosen));
    return sizes;
}

SizeValues Trials::largestSizes(const Model& model) const {
    SizeValues sizes = otherSizes(anySize);
    sizes.merge(SampleInputs(model, {}).otherSizes(anySize));
    return sizes;
}

Trial Trials::makeTrial(const SizeValues& sizes, const Spread& spread, std::uint64_t seed, bool asBatch,
                        const Feed& given) const {
    const Model& source = m_source.model;
    Feed known = m_embedded;
    known.insert_range(given);
    const SampleInputs generator(source, sizes, known);
    Trial trial{.samples = {known},
                .rebatching = asBatch ? m_rebatching : std::nullopt,
                .sizes = {std::from_range, generator.openSizes()},
                .isUnusual = spread.isWild,
                .isOnlyRun = !reshapedInputs().empty()};
    for (const ValueId input : fedInputs(source, source.root))
        if (!known.contains(input))
            trial.samples.front()[input] = generator.generate(input, m_plan.seed + seed, spread);
    for (std::int64_t sample = 1;
         trial.rebatching && sample < triedBatch && sample * trial.rebatching->from < trial.rebatching->to; ++sample) {
        Feed next = trial.samples.front();
        for (const Link& link : m_links)
            if (link.relation == Relation::Rebatched && !known.contains(link.counterpart))
                next[link.counterpart] = generator.generate(link.counterpart, ~(m_plan.seed + seed + sample), spread);
        trial.samples.push_back(std::move(next));
    }

    // What the result takes from the source decides the sizes of what it does not.
    Feed shared = m_givenToResult;
    for (const Link& link : m_links)
        if (link.relation == Relation::Same && trial.samples.front().contains(link.counterpart))
            shared.insert_or_assign(link.input, trial.samples.front().at(link.counterpart));
    const SampleInputs ownGenerator(m_result.model, trial.sizes, shared);
    for (const Link& link : m_links)
        if (link.relation == Relation::Invented || trial.isOnlyRun)
            trial.own[link.input] = shared.contains(link.input)
                                        ? shared.at(link.input)
                                        : ownGenerator.generate(link.input, m_plan.seed + seed, spread);
    return trial;
}

Trial Trials::makeTrialOfResultAlone() const {
    // The sizes that the source has are the likeliest to suit the result, so others are reckoned from those.
    Trial trial = makeTrial(m_usual, {}, 0, false);
    Feed usual;
    for (const Link& link : m_links)
        if (trial.samples.front().contains(link.counterpart))
            usual[link.input] = trial.samples.front().at(link.counterpart);
    trial.sizes = SampleInputs(m_result.model, {}, usual).otherSizes(anySize);
    trial.own = makeFeed(m_result.model, {.sizes = trial.sizes, .seed = m_plan.seed});
    trial.isOnlyRun = trial.isUnusual = true;
    return trial;
}

std::vector<Trial> Trials::first(bool areCheap) const {
    const bool mustBatch = m_rebatching && !m_hasDynamicBatch;
    std::vector<Trial> trials{makeTrial(m_usual, {}, 0, mustBatch)};
    if (m_hasDynamicBatch)
        trials.push_back(makeTrial(m_usual, {}, 0, true));
    // With the same seed, every number changes its sign.
    trials.push_back(makeTrial(otherSizes(anySize), {.scale = mustBatch ? -1.0 : -10.0}, 0, mustBatch));
    const SampleInputs generator(m_source.model, m_usual);
    const bool hasConstants = std::ranges::any_of(fedInputs(m_source.model, m_source.model.root),
                                                  [&](ValueId input) { return generator.isUsuallyConstant(input); });
    if (areCheap || hasConstants)
        trials.push_back(makeTrial(m_usual, {.scale = mustBatch ? 1.0 : 100.0, .isWild = true}, 1, mustBatch));
    if (areCheap)
        trials.push_back(makeTrial(m_usual, {.scale = 0.3, .isPositive = true}, 2, mustBatch));
    if (m_opensSizes)
        trials.push_back(makeTrialOfResultAlone());
    if (m_plan.given.empty())
        return trials;
    // Whoever gives inputs knows better than the generator what the model takes.
    for (Trial& trial : trials)
        trial.isUnusual = trial.isUnusual || !trial.rebatching;
    trials.insert(trials.begin(), makeTrial(m_usual, {}, 0, mustBatch, m_givenToSource));
    trials.front().isGiven = true;
    return trials;
}

std::vector<Trial> Trials::withFewerOtherSizes() const {
    const bool mustBatch = m_rebatching && !m_hasDynamicBatch;
    std::vector<Trial> trials;
    // The batch alone, and then the lengths without the channels of an image.
    for (const auto chosen :
         {+[](std::int64_t size) { return size == 1; }, +[](std::int64_t size) { return size > 3; }})
        if (Trial trial = makeTrial(otherSizes(chosen), {.scale = -1}, 0, mustBatch); trial.sizes != m_usual)
            trials.push_back(std::move(trial));
    return trials;
}

std::vector<ValueId> Trials::innerValuesNeeded() const {
    std::vector<ValueId> values;
    for (const Link& link : m_links)
        if (link.relation == Relation::Same)
            if (const Value& value = m_source.model.value(link.counterpart); value.producer || value.weight)
                values.push_back(link.counterpart);
    return values;
}

Feed Trials::feedForResult(const Trial& trial, std::span<const Feed> computed) const {
    Feed feed = trial.own;
    for (const auto& [input, counterpart, relation, batchAxis] : m_links) {
        if (feed.contains(input))
            continue;
        const Feed& holder = trial.samples.front().contains(counterpart) ? trial.samples.front() : computed.front();
        Datum datum = holder.at(counterpart);
        if (relation == Relation::Rebatched && trial.rebatching) {
            std::vector<TensorPtr> samples;
            for (const Feed& sample : trial.samples)
                samples.push_back(sample.at(counterpart).tensor);
            datum = Datum::of(batchOf(samples, *trial.rebatching, batchAxis));
        }
        const Value& port = m_result.model.value(input);
        feed[input] = fitted(datum, port.declared, port.name);
    }
    // A default that the user has overridden is overridden in both.
    for (const auto& [value, datum] : trial.samples.front())
        if (m_source.model.value(value).weight && m_result.model.find(value) && m_result.model.value(value).isInput)
            feed.emplace(value, datum);
    return feed;
}

Feed Trials::feedWithoutSource() const {
    return completed(m_result.model, m_givenToResult, {.sizes = m_usual, .seed = m_plan.seed});
}

} // namespace netwright
