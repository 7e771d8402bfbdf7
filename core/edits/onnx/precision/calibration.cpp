#include "core/edits/onnx/precision/calibration.h"

#include "core/base/hash.h"
#include "core/graph/dialect.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include "core/graph/tensors.h"
#include "core/runtime/stages.h"

#include <ranges>

namespace netwright {
namespace {

class RangeHistogram {
public:
    explicit RangeHistogram(Range range) : m_range(range), m_width((range.highest - range.lowest) / bins) {}

    void add(const Tensor& tensor) {
        for (const double number : readNumbers(tensor, 0, m_width > 0 ? tensor.elementCount() : 0))
            if (std::isfinite(number))
                ++m_counts[static_cast<std::size_t>(std::clamp((number - m_range.lowest) / m_width, 0.0, bins - 1.0))];
    }

    /// Leaves out one element in 20,000 at each end.
    Range withoutOutliers() const {
        const double spare = std::ranges::fold_left(m_counts, 0.0, std::plus()) * 5e-5;
        const auto binsWithin = [spare](const auto& counts) {
            double sum = 0;
            const auto end = std::ranges::find_if(counts, [&](double count) { return (sum += count) > spare; });
            return static_cast<double>(end - counts.begin());
        };
        return {m_range.lowest + m_width * binsWithin(m_counts),
                m_range.highest - m_width * binsWithin(m_counts | std::views::reverse)};
    }

    Range withLeastError() const {
        constexpr int tries = 40;
        Range best = m_range;
        for (double Range::* end : {&Range::highest, &Range::lowest})
            for (int step = 1; step < tries; ++step) {
                Range tried = best;
                tried.*end = m_range.*end * step / tries;
                best = errorOf(tried) < errorOf(best) ? tried : best;
            }
        return best;
    }

private:
    static constexpr int bins = 2048;

    double errorOf(Range range) const {
        const double step = (std::max(range.highest, 0.0) - std::min(range.lowest, 0.0)) / 255;
        double error = 0;
        for (const auto [bin, count] : std::views::enumerate(m_counts)) {
            const double middle = m_range.lowest + m_width * (static_cast<double>(bin) + 0.5);
            const double lost = std::max({middle - range.highest, range.lowest - middle, 0.0});
            error += count * (lost * lost + step * step / 12);
        }
        return error;
    }

    Range m_range;
    double m_width;
    std::vector<double> m_counts = std::vector<double>(bins);
};

std::int64_t bytesOfFeed(const Feed& feed) {
    return std::ranges::fold_left(feed | std::views::values | std::views::transform(&Datum::bytes), std::int64_t{1},
                                  std::plus());
}

bool hasHalves(const Version& version) {
    return std::ranges::any_of(version.model.allValues(),
                               [&](ValueId value) { return isHalfPrecision(version.analysis.typeOf(value).element); });
}

/// Random numbers would depend on which run is first, and only a trace rounds 16-bit floats or sees into a subgraph.
bool canRunAtOnce(const Version& version) {
    const Model& model = version.model;
    const auto drawsNumbers = [&](NodeId node) {
        return onnx_format::isRandom(model.node(node).op.type, model.node(node).inputs.size());
    };
    return model.allGraphs().size() == 1 && !hasHalves(version) && std::ranges::none_of(model.allNodes(), drawsNumbers);
}

void addSummary(Summaries& totals, ValueId value, const Summary& summary) {
    if (const auto [total, isNew] = totals.try_emplace(value, summary); !isNew)
        total->second.add(summary);
}

std::vector<Datum> byPosition(const Model& model, const Feed& made) {
    std::vector<Datum> outputs;
    for (const Port& port : model.graph(model.root).outputs)
        outputs.push_back(made.at(port.value));
    return outputs;
}

void addAgreement(Agreement& agreement, const Datum& reference, const Datum& other) {
    const std::vector<TensorPtr> ours = reference.tensors();
    const std::vector<TensorPtr> theirs = other.tensors();
    if (!std::ranges::equal(ours, theirs, [](const TensorPtr& a, const TensorPtr& b) {
            return a->sizes == b->sizes && a->strings == b->strings;
        })) {
        agreement.noise = HUGE_VAL;
        return;
    }
    for (const auto& [a, b] : std::views::zip(ours, theirs))
        if (isNumeric(a->element) && isNumeric(b->element))
            agreement.add(a->element, a->packed(), b->element, b->packed(), a->elementCount());
}

} // namespace

Calibration::Calibration(const Runtime& runtime, VersionPtr version, const std::string& path)
    : m_runtime(runtime), m_progress(std::exchange(m_runtime.progress, [](double) {})), m_version(std::move(version)),
      m_reading(runtime.samples ? *runtime.samples : SampleReading{}) {
    m_runtime.optimize = false;
    if (path.empty())
        return;
    m_samples.emplace(m_version->model, path, InputChoices{.picture = m_reading.picture, .generatesRest = false},
                      m_reading.images);
    checkSamples(path);
}

std::string Calibration::title() const {
    return m_samples ? counted(size(), "sample") : "generated inputs";
}

void Calibration::refuseSample(std::int64_t sample, const Refusal& refusal) const {
    refuse("With {}: {}", m_samples ? m_samples->nameOf(sample) : title(), refusal.what());
}

Feed Calibration::feedOf(std::int64_t sample) const try {
    if (sample < std::ssize(m_feeds))
        return m_feeds[sample];
    return makeFeed(m_version->model, m_samples ? m_samples->planOf(sample) : InputPlan{});
} catch (const Refusal& refusal) {
    refuseSample(sample, refusal);
}

void Calibration::checkSamples(const std::string& path) {
    std::int64_t bytes = 0;
    std::set<std::uint64_t> distinct;
    std::map<ValueId, Summary> totals;
    for (std::int64_t sample = 0; sample < size(); ++sample) {
        std::uint64_t key = 0;
        const Feed feed = feedOf(sample);
        bytes += bytesOfFeed(feed);
        if (bytes <= m_runtime.budget / 8)
            m_feeds.push_back(feed);
        for (const auto& [input, datum] : feed) {
            const Summary summary = summaryOf(datum);
            // A mask holds −Inf and zeros.
            if (summary.nonFinite() > summary.negativeInfinities ||
                (summary.nonFinite() > 0 && summary.magnitude() > 0))
                refuseSample(sample, Refusal(text("'{}' has {}, and samples must be finite.",
                                                  m_version->model.value(input).name, describeNonFinite(summary))));
            totals[input].add(summary);
            for (const TensorPtr& tensor : datum.tensors())
                key = mixed(key, hashOf(*tensor, m_runtime.stop));
        }
        distinct.insert(key);
    }
    const auto isFlat = [](const Summary& total) { return total.count > 1 && total.lowest == total.highest; };
    if (!totals.empty() &&
        ((size() > 1 && distinct.size() == 1) || std::ranges::all_of(totals | std::views::values, isFlat)))
        refuse("The samples in '{}' are all alike, so they cannot show what the model's values range over.", path);
}

std::vector<Feed> Calibration::nextFeeds(std::span<const std::int64_t> samples) const {
    constexpr std::size_t mostInRequest = 32;
    std::vector<Feed> feeds;
    for (std::int64_t bytes = 0;
         feeds.size() < std::min(samples.size(), mostInRequest) && bytes <= m_runtime.budget / 8;)
        bytes += bytesOfFeed(feeds.emplace_back(feedOf(samples[feeds.size()])));
    return feeds;
}

int Calibration::runsAtOnce(std::span<const Feed> feeds) const {
    if (!m_bytesPerInputByte)
        return 0;
    const auto largest = static_cast<double>(std::ranges::max(feeds | std::views::transform(bytesOfFeed)));
    return static_cast<int>(std::min(1024.0, static_cast<double>(m_runtime.budget) / (largest * *m_bytesPerInputByte)));
}

void Calibration::keepOutputs(std::int64_t sample, std::vector<Datum> outputs) {
    for (const Datum& output : outputs)
        m_bytesOfOutputs += output.bytes();
    if (m_bytesOfOutputs <= m_runtime.budget / 8)
        m_outputs[sample] = std::move(outputs);
}

bool Calibration::summarizeAtOnce(std::span<const std::int64_t> samples, std::span<const Feed> feeds,
                                  const std::set<ValueId>& wanted, Summaries& totals) {
    const Model& model = m_version->model;
    const int mostAtOnce = runsAtOnce(feeds);
    std::vector<ValueId> computed(std::from_range, wanted);
    std::erase_if(computed, [&](ValueId value) { return !model.value(value).producer || isStored(model, value); });
    if (mostAtOnce == 0 || computed.empty())
        return false;
    // The model's outputs come along, which spares the runs that another version would be compared with.
    const std::vector<ValueId> results = resultsOfRun(model, {});
    std::erase_if(computed, [&](ValueId value) { return std::ranges::binary_search(results, value); });
    RunRequest request{.mostAtOnce = mostAtOnce, .outputs = {computed.size(), {.needed = false}}, .summarize = true};
    computed.append_range(results);
    request.outputs.resize(computed.size());
    RunAnswer first =
        Part(m_runtime, model, nodesToRun(model, feeds.front(), {}), feeds.front(), computed, request).ask(feeds);
    std::vector<RunAnswer> answers = std::move(first.further);
    answers.insert(answers.begin(), std::move(first));
    // A trace says better what has gone wrong.
    if (std::ranges::any_of(answers, [](const RunAnswer& answer) { return !answer.error.empty(); }))
        return false;
    for (const auto& [sample, answer] : std::views::zip(samples, answers)) {
        Feed made;
        for (const auto& [value, output] : std::views::zip(computed, answer.outputs)) {
            addSummary(totals, value, output.summary);
            if (output.datum)
                made.emplace(value, *output.datum);
        }
        keepOutputs(sample, byPosition(model, made));
    }
    for (const Feed& feed : feeds)
        for (const auto& [input, datum] : feed)
            addSummary(totals, input, summaryOf(datum));
    return true;
}

Summaries Calibration::summarize(const std::set<ValueId>& wanted) {
    Runtime repeating = m_runtime;
    repeating.repeats = size() > 1;
    Summaries totals;
    const std::vector<std::int64_t> samples(std::from_range, std::views::iota(std::int64_t{0}, size()));
    // The first is traced by itself, which tells how much memory a run takes.
    for (std::span<const std::int64_t> rest = samples; !rest.empty();) {
        const std::vector<Feed> feeds = nextFeeds(m_bytesPerInputByte ? rest : rest.first(1));
        const bool isDone = summarizeAtOnce(rest, feeds, wanted, totals);
        for (const auto& [sample, feed] : std::views::zip(rest.first(isDone ? 0 : feeds.size()), feeds)) {
            const Trace trace = traceModel(repeating, m_version, feed, {}, {.isThorough = false});
            if (trace.failure)
                refuseSample(sample, *trace.failure);
            double bytes = 0;
            for (const auto& [value, summary] : trace.summaries) {
                addSummary(totals, value, summary);
                bytes += static_cast<double>(estimatedBytes(summary.type));
            }
            if (sample != 0 || !canRunAtOnce(*m_version))
                continue;
            m_bytesPerInputByte = std::max(1.0, bytes / static_cast<double>(bytesOfFeed(feed)));
            const auto isKept = [&](ValueId value) { return trace.kept.contains(value); };
            if (std::ranges::all_of(resultsOfRun(m_version->model, {}), isKept))
                keepOutputs(sample, byPosition(m_version->model, trace.kept));
        }
        rest = rest.subspan(feeds.size());
        m_progress(1 - static_cast<double>(rest.size()) / static_cast<double>(size()));
    }
    return totals;
}

void Calibration::clip(std::map<ValueId, Range>& ranges, Clipping clipping) const {
    if (clipping == Clipping::None)
        return;
    Runtime repeating = m_runtime;
    repeating.repeats = size() > 1;
    std::map<ValueId, RangeHistogram> histograms;
    const auto add = [&](ValueId value, const Datum& datum) {
        if (const auto range = ranges.find(value);
            range != ranges.end() && range->second.lowest < range->second.highest)
            histograms.try_emplace(value, range->second).first->second.add(*datum.tensor);
    };
    for (std::int64_t sample = 0; sample < size(); ++sample) {
        const Feed feed = feedOf(sample);
        for (const auto& [input, datum] : feed)
            add(input, datum);
        for (Stages stages(repeating, m_version, feed); !stages.isOver();)
            for (const Stages::Result& result : stages.advance([&](ValueId value) { return ranges.contains(value); }))
                if (result.datum)
                    add(result.value, *result.datum);
        m_progress(static_cast<double>(sample + 1) / static_cast<double>(size()));
    }
    for (const auto& [value, histogram] : histograms)
        ranges[value] = clipping == Clipping::Percentile ? histogram.withoutOutliers() : histogram.withLeastError();
}

void Calibration::run(const VersionPtr& version, std::span<const std::int64_t> samples,
                      const std::function<void(std::int64_t, std::vector<Datum>)>& take) const {
    const Model& model = version->model;
    const bool isRounded = hasHalves(*version);
    while (!samples.empty()) {
        RunSeries series{.feeds = nextFeeds(samples), .outputs = resultsOfRun(model, {})};
        series.nodes = nodesToRun(model, series.feeds.front(), {});
        series.mostAtOnce = runsAtOnce(series.feeds);
        if (isRounded) {
            for (const auto& [sample, feed] : std::views::zip(samples, series.feeds))
                take(sample, byPosition(model, runAsDeclared(m_runtime, version, feed)));
        } else {
            const SeriesResults results = runSeries(m_runtime, model, series);
            for (const auto& [sample, made] : std::views::zip(samples, results.runs))
                take(sample, byPosition(model, made ? *made : throw RunFailure(made.error())));
        }
        samples = samples.subspan(series.feeds.size());
    }
}

double Calibration::sqnrOf(const VersionPtr& result, std::int64_t mostSamples) {
    const std::int64_t count = std::min(size(), mostSamples);
    std::vector<std::int64_t> samples;
    for (std::int64_t at = 0; at < count; ++at)
        samples.push_back(at * size() / count);
    std::vector<std::int64_t> missing = samples;
    std::erase_if(missing, [this](std::int64_t sample) { return m_outputs.contains(sample); });
    run(m_version, missing,
        [this](std::int64_t sample, std::vector<Datum> outputs) { m_outputs[sample] = std::move(outputs); });

    std::vector<Agreement> agreements(m_outputs.begin()->second.size());
    run(result, samples, [&](std::int64_t sample, const std::vector<Datum>& outputs) {
        for (auto&& [agreement, reference, output] : std::views::zip(agreements, m_outputs.at(sample), outputs))
            addAgreement(agreement, reference, output);
    });
    return std::ranges::min(agreements | std::views::transform(&Agreement::sqnr));
}

} // namespace netwright
