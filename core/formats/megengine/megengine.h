#pragma once

#include "core/graph/dialect.h"

/// The MegEngine adapter. This is its only header that other folders include.
namespace netwright::megengine_format {

const Dialect& dialect();

bool recognises(std::string_view start);
Model read(const SourceFilePtr& file, const std::stop_token& stop);

} // namespace netwright::megengine_format
