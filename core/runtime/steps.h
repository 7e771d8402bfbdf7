#pragma once

#include "core/runtime/feed_back.h"
#include "core/runtime/inputs.h"

#include <set>

namespace netwright {

/// How often a model is run in a row, as a stream is. It goes by names, so it serves every version of a model.
struct StepPlan {
    std::int64_t count = 1;
    /// For each input, its output. Unless it is set, several steps take the proposed pairs.
    std::optional<std::map<std::string, std::string>> feedBack;

    bool operator==(const StepPlan&) const = default;
};

/// Makes the inputs of each step.
///
/// State starts as zeros, and a cache starts empty. Data with one more leading axis gives a slice to each step, and
/// other data is the same in all. As a cache grows, masks grow and positions count on.
class Stepper {
public:
    /// Refuses what makeFeed does, and pairs that are no input and output or whose types differ.
    Stepper(const Model& model, const InputPlan& inputs, const StepPlan& steps);

    std::int64_t count() const { return m_count; }
    std::span<const FeedBack> pairs() const { return m_pairs; }
    /// From 0. `before` holds the outputs of the step before, if there is one.
    Feed feedOf(std::int64_t step, const Feed& before = {}) const;

private:
    /// Where the inputs say how much has been seen, and how much is new.
    struct Cache {
        ValueId input;
        std::size_t axis = 0;
        ValueId tokens;
    };

    void pairByName(const std::map<std::string, std::string>& names);
    void bind(const NamedData& given);
    void findCache();
    bool isState(ValueId input) const;
    bool followsCache(ValueId input) const;
    Feed givenAt(std::int64_t step) const;
    TensorPtr followerAt(ValueId input, std::vector<std::int64_t> sizes, std::int64_t past, std::int64_t fresh) const;

    const Model& m_model;
    InputPlan m_plan;
    std::int64_t m_count;
    std::vector<FeedBack> m_pairs;
    Feed m_given;
    std::set<ValueId> m_sliced;
    Cache m_cache;
    /// For the first step, and for the others, in which a decoder takes one token.
    SizeValues m_firstSizes;
    SizeValues m_laterSizes;
    std::int64_t m_firstPast = 0;
};

/// "'state' from 'stateN'", with a count for the rest.
std::string describe(std::span<const FeedBack> pairs, const Model& model);

} // namespace netwright
