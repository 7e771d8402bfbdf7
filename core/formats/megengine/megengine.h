#pragma once

#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// The MegEngine adapter. This is its only header that other folders include.
namespace netwright::megengine_format {

const Dialect& dialect();
Format format();

} // namespace netwright::megengine_format
