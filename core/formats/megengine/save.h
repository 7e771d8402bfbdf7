#pragma once

#include "core/formats/format.h"
#include "core/formats/json_file.h"
#include "core/formats/megengine/type_ids.h"
#include "core/graph/dialect.h"

namespace netwright::megengine_format {

/// Whether an operator stands for an input or for weights.
bool isSourceType(const std::string& type);
bool isRelease17OrLater(Container container, const Json& graph);

/// In the container that it came from.
FilePlan planFiles(const SaveRequest& request);
/// Refuses what an edit has brought that the format cannot express.
void checkSavable(const Model& model);
std::vector<Listed> listOperators(const Model& model);

} // namespace netwright::megengine_format
