#pragma once

#include "core/analysis/diff/inner_pairs.h"
#include "core/runtime/onnx/probes.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// Two models with probes, whose values the worker compares as they come about, so that none has to leave it.
class TwinRun {
public:
    using Both = std::pair<Feed, Feed>;

    /// `counterparts` has the value of the first model for each of the second's that is to be compared.
    TwinRun(const Runtime& runtime, const Version& first, const Version& second, const DeepPairs& pairs,
            const std::unordered_map<ValueId, ValueId>& counterparts, Watch watch);

    /// Returns the outputs of both for each pair of feeds, which must all feed the same values.
    std::vector<Both> run(std::span<const Both> feeds);
    /// Over all runs so far, in the order of the first's gaps.
    std::span<const Gap> gaps() const { return m_gaps; }

private:
    struct Twin {
        std::string_view name;
        ProbedModel probed;
        std::vector<ValueId> outputs;
        std::optional<Part> part;
    };

    RunRequest& requestFor(Twin& twin, std::vector<Feed> feeds);
    static Feed outputsOf(const Twin& twin, RunAnswer& answer);

    const Runtime& m_runtime;
    Watch m_watch;
    Twin m_first;
    Twin m_second;
    std::vector<Gap> m_gaps;
    std::unordered_map<ValueId, std::size_t> m_positions;
};

} // namespace netwright
