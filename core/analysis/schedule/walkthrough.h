#pragma once

#include "core/analysis/schedule/schedule.h"
#include "core/analysis/version.h"

namespace netwright {

/// One order of one graph, recorded from the sort that made it, as frames to step through in either direction.
///
/// Frame 0 is before anything runs, and the last is after the end or at the stall. A depth-first order has frames for
/// its search first, since it knows its first node only when the search is over.
class Walkthrough {
public:
    enum class State { Waiting, Ready, Running, Done };
    struct Frame {
        /// How many of the sort's events have happened, and how many nodes are done.
        int events = 0;
        int done = 0;
        /// The node that runs or, during a search, is entered or left; else -1.
        int position = -1;
        bool searching = false;
    };
    /// A computed value, alive from the step that makes it to the step that last reads it.
    struct Lifetime {
        ValueId value;
        std::int64_t bytes = 0;
        int first = 0;
        int last = 0;
    };

    Walkthrough(VersionPtr version, GraphId graph, ScheduleRequest request, const std::stop_token& stop = {});

    const VersionPtr& version() const { return m_version; }
    const Topology& topology() const { return m_topology; }
    const ScheduleRequest& request() const { return m_request; }
    /// Positions, with the hidden nodes. It falls short of the graph at a cycle, and in an exercise.
    std::span<const int> order() const { return m_sorting.order; }
    const Sorting& sorting() const { return m_sorting; }
    /// -1 for a node that does not run.
    int stepOf(NodeId node) const;
    bool isFinished() const { return m_finished; }
    /// The N of a node's address #N.
    int numberOf(int position) const { return m_numbers[position]; }

    int frameCount() const { return static_cast<int>(m_frames.size()); }
    const Frame& frame(int index) const { return m_frames[index]; }
    /// The first frame that shows a step or a later one.
    int frameOfStep(int step) const;
    /// The node that runs or is searched at a frame, if any.
    NodeId nodeAt(int frame) const;

    /// Nothing for a node of another graph.
    std::optional<State> stateOf(int frame, NodeId node) const;
    /// Whether it is done, told at less cost.
    bool hasPassed(int frame, NodeId node) const;
    /// How many of the nodes that it reads from are not done.
    int missingOf(int frame, NodeId node) const;
    /// What the sort holds, as positions, with the next to be taken first.
    std::vector<int> heldAt(int frame) const;
    /// The first few of those, at a cost that does not grow with the graph, and how many there are in all.
    std::pair<std::vector<int>, std::size_t> firstHeldAt(int frame, std::size_t most) const;
    /// The nodes that some, but not all, of their producers have reached, with the count that the sort keeps.
    std::vector<std::pair<int, int>> waitingAt(int frame) const;

    /// By step.
    std::span<const std::int64_t> liveBytes() const { return m_liveBytes; }
    int peakStep() const;
    std::int64_t peakBytes() const { return m_liveBytes.empty() ? 0 : m_liveBytes[peakStep()]; }
    /// The same in words, with what had to be guessed.
    std::string describePeak() const { return m_guesses.qualify(peakBytes()); }
    /// In the order of their births.
    std::span<const Lifetime> lifetimes() const { return m_lifetimes; }
    /// Largest first.
    std::vector<Lifetime> aliveAt(int step) const;
    bool isLive(int frame, ValueId value) const;

private:
    void record(std::span<const SortEvent> events);
    void indexHeld(std::span<const SortEvent> events);
    void makeFrames(std::span<const SortEvent> events);
    void countMemory();

    VersionPtr m_version;
    ScheduleRequest m_request;
    Topology m_topology;
    Sorting m_sorting;
    bool m_finished = false;
    std::vector<int> m_numbers;
    std::vector<Frame> m_frames;
    /// By position: its step, and when the sort took it in and out, or INT_MAX.
    std::vector<int> m_steps;
    std::vector<int> m_pushed;
    std::vector<int> m_popped;
    Adjacency m_satisfied;
    /// The positions that are shown, by when they were taken out; and over those a binary tree of the earliest push.
    std::vector<int> m_byPop;
    std::vector<int> m_earliestPush;
    /// By event, how many of them the sort holds before it.
    std::vector<int> m_heldCounts;
    std::vector<std::int64_t> m_liveBytes;
    SizeGuesses m_guesses;
    std::vector<Lifetime> m_lifetimes;
    std::unordered_map<ValueId, std::size_t> m_lifetimeOf;
};

using WalkthroughPtr = std::shared_ptr<const Walkthrough>;

/// The first step at which two orders run different nodes, if there is one.
std::optional<int> firstDifference(const Walkthrough& a, const Walkthrough& b);

/// An order with one node moved as near to a step as its dependencies allow.
std::vector<NodeId> withStepMoved(const Topology& topology, std::vector<NodeId> order, std::size_t from,
                                  std::size_t to);

/// The order so far, then the constants that a node still lacks, then the node.
std::vector<NodeId> withNext(const Walkthrough& exercise, NodeId node);

} // namespace netwright
