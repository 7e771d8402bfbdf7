#pragma once

#include "core/analysis/version.h"
#include "core/edits/verification/samples.h"
#include "core/runtime/sample_inputs.h"

namespace netwright {

/// One set of inputs that both models are run on.
struct Trial {
    /// For the source. There are several if the result takes them as one batch.
    std::vector<Feed> samples;
    std::optional<Rebatching> rebatching;
    /// For the result's inputs that cannot take what the source has.
    Feed own;
    SizeValues sizes;
    bool isGiven = false;
    /// A model need not accept such inputs, so its failing on them shows nothing.
    bool isUnusual = false;
    /// The source cannot take what the result gets, so it only shows that the result runs.
    bool isOnlyRun = false;
};

/// Chooses inputs for a model and an edited version of it.
class Trials {
public:
    /// Another length of a first axis is taken for another batch size and, if `setsBatch`, that of any axis. Refuses
    /// given inputs that fit neither.
    Trials(const Version& source, const Version& result, bool setsBatch,
           const std::function<InputPlan(const Model&)>& given);

    /// The user's own and then the likeliest inputs, other sizes and, if `areCheap`, a wider range of numbers.
    std::vector<Trial> first(bool areCheap) const;
    /// For a source that does not take another number for all of its dynamic dimensions at once.
    std::vector<Trial> withFewerOtherSizes() const;

    /// The source's computed values that are inputs of the result.
    std::vector<ValueId> innerValuesNeeded() const;
    /// `computed` has those, for each sample. Refuses data that does not fit.
    Feed feedForResult(const Trial& trial, std::span<const Feed> computed) const;
    /// Generated inputs for the result alone.
    Feed feedWithoutSource() const;

    /// The result's inputs that the source has no value for, and those that cannot take its value.
    std::vector<ValueId> inventedInputs() const { return inputsThatAre(Relation::Invented); }
    std::vector<ValueId> reshapedInputs() const { return inputsThatAre(Relation::Reshaped); }

    /// Numbers for the dynamic dimensions that no trial goes above, in the source and in the result.
    SizeValues largestSizes(const Model& model) const;
    bool hasDynamicDimensions() const { return !m_dynamic.empty(); }
    const SizeValues& usualSizes() const { return m_usual; }

private:
    enum class Relation { Same, Rebatched, Reshaped, Invented };
    struct Link {
        ValueId input;
        ValueId counterpart;
        Relation relation = Relation::Invented;
        std::size_t batchAxis = 0;
    };

    Link linkFor(ValueId input, bool setsBatch);
    void takeGiven(const std::function<InputPlan(const Model&)>& given);
    std::vector<ValueId> inputsThatAre(Relation relation) const;
    SizeValues otherSizes(bool (*chosen)(std::int64_t)) const;
    Trial makeTrial(const SizeValues& sizes, const Spread& spread, std::uint64_t seed, bool asBatch,
                    const Feed& given = {}) const;
    Trial makeTrialOfResultAlone() const;

    const Version& m_source;
    const Version& m_result;
    std::vector<Link> m_links;
    /// Of the source's inputs: the dimensions that the result fixes, all as they usually are, and those left to vary.
    SizeValues m_fixed;
    SizeValues m_usual;
    std::set<std::string> m_dynamic;
    std::optional<Rebatching> m_rebatching;
    bool m_hasDynamicBatch = false;
    /// The result leaves a dimension dynamic that the source fixes, besides the batch.
    bool m_opensSizes = false;
    /// The source's inputs that the result holds as weights.
    Feed m_embedded;
    InputPlan m_plan;
    Feed m_givenToSource;
    Feed m_givenToResult;
};

} // namespace netwright
