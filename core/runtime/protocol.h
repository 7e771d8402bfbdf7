#pragma once

#include "core/runtime/inside/watch.h"

/// What passes between the program and the process that ONNX Runtime runs in. Requests stand alone: the worker
/// remembers nothing that it needs, so one that has died is simply started again.
namespace netwright {

struct RunRequest {
    using Inputs = std::vector<std::pair<std::string, Datum>>;
    struct Output {
        std::string name;
        /// Whether its data must come back.
        bool needed = true;
    };

    /// An ONNX model, and the folder that its external data is relative to.
    std::string model;
    std::string folder;
    /// In all of its graphs and functions.
    std::int64_t nodeCount = 0;
    Inputs inputs;
    /// For further runs in the same session, which spare loading the model again.
    std::vector<Inputs> furtherInputs;
    /// How many of those runs may be made at once, each on a core of its own. Not for a model with probes.
    int mostAtOnce = 1;
    std::vector<Output> outputs;
    /// Outputs that are not needed come back too, if none is larger than the first and all fit in the second.
    std::int64_t largestSpare = 0;
    std::int64_t spareBytes = 0;
    bool summarize = false;
    bool optimize = false;
    /// If not empty, it runs under the profiler, which writes here.
    std::string profileFolder;
    /// How often it is repeated at most, to be timed.
    int mostTimedRuns = 0;

    /// Of custom operators.
    std::vector<std::string> libraries;
    /// The same model is soon to be asked for again.
    bool keepsLoaded = false;
    /// For a model with probes.
    std::optional<Watch> watch;
    /// At most one other model with probes, which is run on its own inputs before each run of this one.
    std::vector<RunRequest> reference;
};

struct RunAnswer {
    struct Output {
        Summary summary;
        std::optional<Datum> datum;
    };
    struct Timing {
        std::string name;
        std::string op;
        /// In one run of the model, on average.
        double microseconds = 0;
        /// The part of that which is not within the time of another node.
        double outerMicroseconds = 0;
    };

    std::string error;
    /// The error says that the runtime has no such operator, kernel or version, and nothing against the model.
    bool isUnsupported = false;
    /// Any error came from running the model, and not from loading it.
    bool hasLoaded = false;
    std::vector<Output> outputs;
    /// In the order in which the nodes first ran.
    std::vector<Timing> timings;
    int timedRuns = 0;
    double microsecondsOfRun = 0;
    /// Also after an error. The gaps of all runs come with the first.
    InnerRecord inside;
    /// The answer of the reference's run, if there is one.
    std::vector<RunAnswer> reference;
    /// For each of the further inputs, unless the model could not be loaded.
    std::vector<RunAnswer> further;
};

std::string encodeMessage(const RunRequest& request);
std::string encodeMessage(const RunAnswer& answer);
RunRequest decodeRequest(std::string_view message);
RunAnswer decodeAnswer(std::string_view message);

} // namespace netwright
