#pragma once

#include "core/runtime/input_source.h"

namespace netwright {

/// For all the image formats that Qt reads.
const ImageDecoder& qtImages();

} // namespace netwright
