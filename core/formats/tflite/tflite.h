#pragma once

#include "core/formats/format.h"

/// TensorFlow Lite, which is also called LiteRT.
namespace netwright::tflite_format {

const Dialect& dialect();
Format format();

Model read(const SourceFilePtr& file, const std::stop_token& stop);
FilePlan planFiles(const SaveRequest& request);
/// Refuses a model that could not be saved.
void checkSavable(const Model& model);

} // namespace netwright::tflite_format
