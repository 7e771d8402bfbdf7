#pragma once

#include "core/graph/model.h"

#include <stop_token>

namespace netwright {

/// Reads a model of any known format, told from the content. A broken graph opens; a damaged file is refused.
Model openModel(const Path& path, const std::stop_token& stop = {});

/// A model to go into one of a given format. It is converted if that is ONNX, and else must be of the same.
Model openModelAs(const Dialect& dialect, const Path& path, const std::stop_token& stop = {});

/// A model to take weights from. A file of weights alone gets its names from `model`.
Model openWeightsFor(const Model& model, const Path& path, const std::stop_token& stop = {});

/// Refuses a file with more nodes than the limit.
void checkNodeCount(std::int64_t nodes, std::string_view name);

/// What the start of a file shows it to be, if that is something that people mistake for a model or its weights.
std::optional<std::string> mistakenIdentity(std::string_view start);

} // namespace netwright
