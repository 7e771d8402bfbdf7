#pragma once

#include "core/formats/flat/flat.h"

namespace netwright::megengine_format {

using flat::binaryOf;
using flat::bytesIn;
using flat::Field;
using flat::Layout;

/// The tables of MegEngine's FlatBuffers.
const flat::Layouts& layouts();

} // namespace netwright::megengine_format
