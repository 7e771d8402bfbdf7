#pragma once

#include "core/graph/model.h"

#include <stop_token>

namespace netwright::caffe2_format {

/// Writes the net and, if it has weights, its init net beside it.
void save(const Model& model, const Path& target, const std::stop_token& stop);

/// Refuses an edit inside a nested net, and one to the wires that such a net knows by name.
void checkSavable(const Model& before, const Model& after);

} // namespace netwright::caffe2_format
