#pragma once

#include "core/formats/format.h"

namespace netwright::caffe2_format {

/// The net and, if it has weights, its init net beside it.
FilePlan planFiles(const SaveRequest& request);

/// Refuses an edit inside a nested net, and one to the wires that such a net knows by name.
void checkSavable(const Model& before, const Model& after);

} // namespace netwright::caffe2_format
