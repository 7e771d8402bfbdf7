#pragma once

#include "core/analysis/version.h"
#include "core/formats/json_file.h"
#include "core/layout/view_options.h"

namespace netwright {

/// What a page says of the model, its nodes and its values, as resources/web_page/page.js reads it. With
/// `hidesWeights`, that is no number that may have been learned.
Json detailsOf(const Version& version, const ViewOptions& options, const std::stop_token& stop);

} // namespace netwright
