#pragma once

#include "core/formats/json_file.h"
#include "core/graph/tensor.h"

/// The data of a tensor, and the zip archive that may follow a model.
namespace netwright::tflite_format {

/// `described` is the tensor's table. One whose data does not fit it has a fault.
TensorPtr tensorFrom(const Json& described, const Blob& data);
/// What its buffer holds.
Blob bufferOf(const TensorPtr& tensor);
TensorPtr bytesAsTensor(Blob bytes);

/// Labels and the like, which the metadata tools append to a model.
struct Attachments {
    Blob archive;
    std::vector<std::string> names;
};
/// Empty if the file has none.
Attachments attachmentsOf(const Blob& file);
/// An archive states where its parts lie in the whole file, so it changes with the place where it is put.
std::string placedAt(const Blob& archive, std::int64_t place);

} // namespace netwright::tflite_format
