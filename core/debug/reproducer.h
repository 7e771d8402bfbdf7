#pragma once

#include "core/debug/excerpts.h"

namespace netwright {

/// The node alone as a model, after the file that holds the inputs that it had at that place.
std::vector<FilePlan> planReproducer(const Runtime& runtime, const Trace& trace, NodeId node, const Path& target,
                                     const Place& place = {});

/// The file of inputs that was saved with a reproducer, if it still lies beside it.
std::optional<Path> inputsFileOf(const Model& reproducer, const Path& path);

/// Any excerpt in the same way. With no data, it is the model alone.
std::vector<FilePlan> planReproducer(Model model, const NamedData& data, const Path& target,
                                     const std::stop_token& stop);

} // namespace netwright
