#pragma once

#include "core/base/error.h"
#include "core/graph/model.h"
#include "core/runtime/protocol.h"

#include "core/files/scratch_folder.h"
#include <expected>
#include <set>

namespace netwright {

/// A run that went wrong, with the node that it went wrong at if that is known.
class RunFailure : public Refusal {
public:
    enum class Cause {
        /// An error or a crash, which running smaller parts may pin on a node.
        Fault,
        /// Time or memory ran out, which is not worth provoking again.
        Exhaustion,
        /// The runtime lacks an operator, a kernel or a version, which another may have.
        Unsupported,
    };

    explicit RunFailure(const std::string& message, NodeId at = {}, Cause why = Cause::Fault)
        : Refusal(message), node(at), cause(why) {}

    NodeId node;
    Cause cause;
    /// If `node` holds or calls the one that failed: that one, and where.
    NodeId inner;
    /// Shared, since copying an exception must not throw.
    std::shared_ptr<const Place> place = std::make_shared<Place>();
    /// The model is known to load, so other inputs might run.
    bool hasLoaded = false;
};

constexpr std::int64_t usualRunBudget = 1'000'000'000;

struct SampleReading;

/// Where and how models are run.
struct Runtime {
    /// Hands a message to the worker and returns its answer. Throws a RunFailure if the worker is lost.
    std::function<std::string(std::string_view, const std::stop_token&)> worker;
    bool optimize = false;
    /// Bytes for looking at a run: half for the values being made, and half for those that are kept.
    std::int64_t budget = usualRunBudget;
    std::stop_token stop;
    std::function<void(double)> progress = [](double) {};
    /// For the random operators that have none of their own.
    std::uint64_t seed = 0;
    /// Whether a plain run, too, rounds each 16-bit float to its type.
    bool asDeclared = false;
    /// Of custom operators.
    std::vector<std::string> libraries;
    /// The same runs are about to be made again, on other inputs.
    bool repeats = false;
    /// For an edit that is given samples. Without it, they cannot be pictures.
    std::shared_ptr<const SampleReading> samples;
};

/// The nodes of the main graph that `outputs` need besides what is fed or, with no outputs, all. They are in the valid
/// order closest to the file's. Refuses a cycle or a missing value among them.
std::vector<NodeId> nodesToRun(const Model& model, const Feed& feed, std::span<const ValueId> outputs);

/// `outputs` or, with none, the model's: each once, by ascending id.
std::vector<ValueId> resultsOfRun(const Model& model, std::span<const ValueId> outputs);

/// Some nodes of the main graph as a model of their own, with the weights, constants and probes that they read. All
/// else that they read must be fed, and a fed value replaces a computed one.
class Part {
public:
    /// `request` needs an entry for each output, whose name is filled in. Declared types help the optimiser, but one
    /// that is stale would stop a run that could show it to be so.
    Part(const Runtime& runtime, const Model& model, std::span<const NodeId> nodes, const Feed& feed,
         std::span<const ValueId> outputs, RunRequest request, bool withDeclaredTypes = false);

    /// For a run on each, which must feed the same values as the first.
    RunRequest& requestFor(std::span<const Feed> feeds);
    /// Returns the worker's answer even if that is an error.
    RunAnswer ask(std::span<const Feed> feeds);

private:
    const Runtime& m_runtime;
    ScratchFolder m_scratch;
    RunRequest m_request;
    std::vector<std::pair<ValueId, std::string>> m_inputs;
};

/// Runs a part once, and throws if it fails.
RunAnswer runPart(const Runtime& runtime, const Model& model, std::span<const NodeId> nodes, const Feed& feed,
                  std::span<const ValueId> outputs, RunRequest request);

RunFailure failureIn(const RunAnswer& answer, const Model& model);
/// Takes the data out of an answer.
std::expected<Feed, RunFailure> outputsIn(RunAnswer& answer, const Model& model, std::span<const ValueId> outputs);

/// Some nodes of a model to run on each of several feeds, which must feed the same values.
struct RunSeries {
    std::vector<NodeId> nodes;
    std::vector<Feed> feeds;
    std::vector<ValueId> outputs;
    /// Nodes at any depth of which to tell whether they ran.
    std::set<NodeId> watched;
    /// How many runs memory allows at once. The random numbers of such runs cannot be repeated.
    int mostAtOnce = 1;
};

struct SeriesResults {
    /// The outputs for each feed.
    std::vector<std::expected<Feed, RunFailure>> runs;
    std::set<NodeId> watchedThatRan;
};

/// Loads the nodes once, with their declared types as any other program would.
SeriesResults runSeries(const Runtime& runtime, const Model& model, const RunSeries& series);

/// The name under which the runtime is given a node.
std::string markedNameOf(NodeId node);

/// What a node reads: its inputs in order, then what its bodies capture.
std::vector<ValueId> argumentsOf(const Model& model, NodeId node);

/// The node that a name in a profile or an error refers to, or the first of several.
NodeId nodeMarkedIn(std::string_view text);
/// All of them, outermost first.
std::vector<NodeId> nodesMarkedIn(std::string_view text);

} // namespace netwright
