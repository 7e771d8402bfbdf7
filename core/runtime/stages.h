#pragma once

#include "core/analysis/version.h"
#include "core/graph/formula.h"
#include "core/runtime/onnx/probes.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// Runs a model a few nodes at a time with all their outputs exposed, so that every value can be looked at while
/// memory holds only one stage, and so that what came before a failure is still known. Each 16-bit float is rounded to
/// its type.
class Stages {
public:
    struct Result {
        ValueId value;
        Summary summary;
        std::optional<Datum> datum;
        /// A later stage reads it.
        bool carried = false;
    };

    /// With no `outputs`, the whole model runs. What is fed inside a body or a function is added to `watch`.
    Stages(const Runtime& runtime, VersionPtr version, Feed feed, std::span<const ValueId> outputs = {},
           Watch watch = {});

    bool isOver() const { return m_next == m_nodes.size(); }
    double progress() const { return isOver() ? 1 : static_cast<double>(m_next) / static_cast<double>(m_nodes.size()); }
    /// Constants aside.
    std::span<const NodeId> nodes() const { return m_nodes; }
    /// Of all their outputs, as far as inference can tell.
    std::int64_t expectedBytes() const { return m_expectedBytes; }

    /// Runs one stage. Data comes with the values that are `wanted` or carried, and with others as RunRequest says.
    /// Throws a RunFailure once all nodes before the failing one have run.
    std::vector<Result> advance(const std::function<bool(ValueId)>& wanted, std::int64_t largestSpare = 0,
                                std::int64_t spareBytes = 0);

    /// What has happened inside bodies and functions so far, and which of those could be watched.
    InnerRecord& inside() { return m_inside; }
    const std::set<GraphId>& watched() const { return m_probed.watched; }

private:
    /// In bytes.
    struct Estimate {
        std::int64_t made = 0;
        std::int64_t weights = 0;
        /// The data decides how much it makes, so its stage ends with it, and what follows goes by the real size.
        bool isWild = false;
    };

    const Type& expectedTypeOf(ValueId value);
    Estimate estimate(NodeId id);
    std::size_t endOfStage();
    std::vector<Result> runUpTo(std::size_t end, const std::function<bool(ValueId)>& wanted, RunRequest request);
    RunAnswer runNodes(std::span<const NodeId> nodes, std::span<const ValueId> outputs, RunRequest request);
    void stopWatching(NodeId node);
    void take(InnerRecord record);
    RunFailure blame(NodeId node, const RunFailure& failure) const;
    std::string describeRead(ValueId read, PlaceView place) const;

    const Runtime& m_runtime;
    VersionPtr m_version;
    /// It states the types of sequences and maps, which their data may not tell.
    Model m_model;
    Watch m_watch;
    ProbedModel m_probed;
    InnerRecord m_inside;
    bool m_keepsLoaded = false;
    /// What was fed, and what stages to come will read.
    Feed m_live;
    std::vector<NodeId> m_nodes;
    SizeValues m_sizes;
    std::unordered_map<const Fact*, Type> m_types;
    /// Real where it is known, and else estimated.
    std::unordered_map<ValueId, std::int64_t> m_bytesOf;
    std::int64_t m_expectedBytes = 0;
    std::unordered_map<ValueId, std::size_t> m_lastRead;
    std::size_t m_next = 0;
    /// A failure is known to lie before this step.
    std::size_t m_suspect = 0;
};

} // namespace netwright
