#pragma once

#include "core/edits/verification/onnx/instruments.h"
#include "core/edits/verification/outputs.h"
#include "core/edits/verification/trials.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// What came of one trial.
struct TrialRun {
    Trial trial;
    /// If the source failed, the result was not run.
    std::optional<RunFailure> sourceFailure;
    std::optional<RunFailure> resultFailure;
    /// The source's values for each sample, and the result's inputs and outputs.
    std::vector<Feed> sourceValues;
    Feed resultFeed;
    Feed resultValues;
};

/// Runs a model and an edited version of it on the same trials. What the edit cannot have changed runs only once.
class PairedRuns {
public:
    PairedRuns(const Runtime& runtime, const Version& source, const Version& result, const EditReach& reach,
               const Trials& trials, std::vector<OutputPair> outputs);

    /// The outputs that the runs give for both. The others are equal, since only shared nodes make them.
    std::span<const OutputPair> compared() const { return m_outputs; }
    bool isRandom() const { return m_isRandom; }
    /// How much memory so many trials would take at most, besides the weights.
    std::int64_t bytesFor(std::size_t runs) const;
    /// For when the values that the shared part hands over do not fit.
    void shareNothing();
    bool sharesNodes() const { return m_shares; }

    std::vector<TrialRun> run(std::vector<Trial> trials, Coverage& coverage) const;
    /// The same, steered into branches that have not run. Nothing if there is none to steer to.
    std::vector<TrialRun> runSteered(std::vector<Trial> trials, Coverage& coverage) const;

    /// The source alone, for the compared values, and the whole result alone.
    std::expected<Feed, RunFailure> runSource(const Feed& feed) const;
    std::optional<RunFailure> runResult(const Feed& feed) const;

private:
    void findSharedPart();
    std::vector<TrialRun> runBoth(std::vector<Trial> trials, const Model& source, Model result,
                                  Coverage& coverage) const;
    SeriesResults runEach(const Model& model, RunSeries series, bool isWhole) const;
    std::vector<ValueId> wantedOfSource() const;
    std::vector<ValueId> wantedOfResult() const;

    const Runtime& m_runtime;
    const Version& m_source;
    const Version& m_result;
    const EditReach& m_reach;
    const Trials& m_trials;
    std::vector<OutputPair> m_allOutputs;
    std::vector<OutputPair> m_outputs;
    /// With their random operators seeded.
    Model m_seededSource;
    Model m_seededResult;
    bool m_isRandom = false;
    bool m_shares = false;
    /// What the source computes and the affected part of the result reads.
    std::vector<ValueId> m_handedOver;
};

} // namespace netwright
