#pragma once

#include "core/runtime/sample_set.h"

namespace netwright {

struct Range {
    double lowest = 0;
    double highest = 0;
};

/// In the order of the enumeration.
constexpr std::array clippingNames{"minmax", "percentile", "mse"};
/// How much of a value's outliers its range gives up for finer steps.
enum class Clipping { None, Percentile, LeastError };

/// A model's runs on samples, which tell what its values hold and how close another version of it comes.
class Calibration {
public:
    /// With no path, the one sample is generated. Refuses samples that are missing, misshapen, not finite or all alike.
    Calibration(const Runtime& runtime, VersionPtr version, const std::string& path);

    std::int64_t size() const { return m_samples ? m_samples->size() : 1; }
    /// "32 samples", or "generated inputs".
    std::string title() const;

    Feed feedOf(std::int64_t sample) const;

    /// Over all samples, of each value, in subgraphs and functions too. Given some values, it may leave out the others.
    Summaries summarize(const std::set<ValueId>& wanted = {});
    /// Narrows the ranges of values of the main graph, for steps of 8 bits.
    void clip(std::map<ValueId, Range>& ranges, Clipping clipping) const;

    /// Of the worst output of a later version, in dB, on at most so many samples. Throws a RunFailure.
    double sqnrOf(const VersionPtr& result, std::int64_t mostSamples = INT64_MAX);

private:
    void checkSamples(const std::string& path);
    /// Notes what a run has given, while there is room.
    void keepOutputs(std::int64_t sample, std::vector<Datum> outputs);
    /// The feeds of the first few of some samples, as many as one request should carry.
    std::vector<Feed> nextFeeds(std::span<const std::int64_t> samples) const;
    /// How many runs on these the budget allows at once, going by the first trace. It is 0 if there is none yet.
    int runsAtOnce(std::span<const Feed> feeds) const;
    /// Adds to `totals`, or returns false if the samples must be traced one by one.
    bool summarizeAtOnce(std::span<const std::int64_t> samples, std::span<const Feed> feeds,
                         const std::set<ValueId>& wanted, Summaries& totals);
    /// Hands over the outputs of each sample, by position.
    void run(const VersionPtr& version, std::span<const std::int64_t> samples,
             const std::function<void(std::int64_t, std::vector<Datum>)>& take) const;
    [[noreturn]] void refuseSample(std::int64_t sample, const Refusal& refusal) const;

    /// It reports no progress, since that of one run would tell the user nothing.
    Runtime m_runtime;
    std::function<void(double)> m_progress;
    VersionPtr m_version;
    SampleReading m_reading;
    std::optional<SampleSet> m_samples;
    /// Those of the first samples, as far as memory allows.
    std::vector<Feed> m_feeds;
    std::map<std::int64_t, std::vector<Datum>> m_outputs;
    std::int64_t m_bytesOfOutputs = 0;
    /// What all values of a run take, for each byte of its inputs. It is only known for a model that can run at once.
    std::optional<double> m_bytesPerInputByte;
};

} // namespace netwright
