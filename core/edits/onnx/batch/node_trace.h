#pragma once

#include "core/analysis/inference/call_scope.h"
#include "core/edits/onnx/batch/axis_ties.h"
#include "core/edits/onnx/batch/flow.h"
#include "core/graph/address.h"

namespace netwright::batch {

/// What has been found so far, and where in the model the trace is.
struct TraceState {
    const Model& model;
    Addresses addresses;
    std::int64_t oldSize;
    CallScope scope;
    /// By value id. In a function, those of the present call.
    std::vector<Flow> flows;
    /// For a node that cannot tell the batch size from its own inputs. A function may have none.
    std::optional<SizeSource> anchor;
    std::function<void(Mend)> addMend;
    /// Picks one of so many, given the choice that the question rests on. Returns it, and the number of this choice.
    std::function<std::pair<std::size_t, int>(std::size_t, int)> choose;
};

/// Takes the batch through one node. Throws an Obstacle if it cannot.
class NodeTrace {
public:
    NodeTrace(TraceState& state, NodeId id);
    NodeTrace(const NodeTrace&) = delete;
    NodeTrace& operator=(const NodeTrace&) = delete;

    /// For a node that has no subgraph and calls no function.
    void follow();

    const Flow& input(std::size_t slot) const;
    void setOutput(std::size_t slot, Flow flow);
    const onnx_format::Operands& operands() const { return m_operands; }
    void requireShared(std::size_t slot) const;
    /// Makes an input that all samples share fit an axis that holds the batch.
    void fitShared(std::size_t slot, const Place& place, bool isBroadcast);
    /// `also` are values that led to it, besides the node's inputs.
    [[noreturn]] void stop(const std::string& why, std::span<const ValueId> also = {}) const;

private:
    /// A place that a Reshape could give the batch, and what that takes.
    struct Landing {
        Place place;
        std::optional<Mend> mend;
    };

    void followOperator();
    void followTies(const AxisTies& ties);
    void followSizes();
    void followSequence();
    const std::string& nameAt(std::size_t slot) const { return m_state.model.value(m_node.inputs.at(slot)).name; }
    [[noreturn]] void stopAtMixing(std::size_t slot) const;
    /// With the batch size as a name.
    Fact factNow(std::size_t slot) const;
    SizeSource findSizeSource() const;
    bool isAlikeForEachSample(std::size_t slot, std::size_t axis) const;
    void setSamples(const Place& place) { setOutput(0, {Flow::Kind::Samples, place}); }

    // The operators that are given sizes, in size_lists.cpp.
    void followReshape();
    void followFlatten();
    void followSqueezeOfAll();
    void followExpand();
    void followResize();
    void followSlice();
    void followAffineGrid();
    std::vector<Place> placesIn(const Formulas& result) const;
    std::optional<Landing> landAt(const Place& place, const Formulas& result) const;
    std::optional<Landing> landInConstant(const Place& place, const Formulas& result,
                                          std::vector<std::int64_t> target) const;
    void takeOneOf(std::vector<Landing> landings);
    Formulas listNow(std::string_view name, std::size_t slot) const;
    /// Nothing unless it is the same in every call.
    std::optional<std::vector<std::int64_t>> constantList(std::string_view name, std::size_t slot) const;
    bool hasBatchOnlyAt(const Formulas& list, std::size_t slot, std::size_t position) const;
    Mend settingList(const std::string& name, std::size_t slot, std::vector<std::int64_t> numbers) const;
    Mend scalingEntry(std::size_t slot, std::size_t position, std::size_t count) const;
    /// Makes a list that gives the length of the batch's axis at `position` follow the batch.
    void followLength(std::size_t slot, std::size_t position);

    TraceState& m_state;
    NodeId m_id;
    const Node& m_node;
    std::vector<Attribute> m_attributes;
    std::vector<const Fact*> m_facts;
    InferenceRequest m_request;
    onnx_format::Operands m_operands;
    /// The latest that the inputs rest on.
    int m_choice = -1;
    bool m_readsOnlyShared = true;
};

/// The new batch size, while the trace lasts.
const Formula& batchName();
bool hasBatch(const Formula& size);

} // namespace netwright::batch
