#pragma once

#include "core/files/file_plan.h"
#include "core/runtime/datum.h"

/// Inputs and results in files. In an archive, a map is the arrays NAME.keys and NAME.values, a sequence of maps the
/// same with a row for each, and any other sequence NAME.0, NAME.1 and on.
namespace netwright {

/// A datum with no name goes by its position.
using NamedData = std::vector<std::pair<std::string, Datum>>;

/// An .npz or .npy file or an ONNX tensor, told from the content, or a folder of input_0.pb, input_1.pb and on. An
/// ONNX file is read as a sequence or an optional where the `expected` type at its position is one.
NamedData readData(const Path& path, std::span<const Type> expected = {});

/// One item along a tensor's first axis, without that axis.
TensorPtr rowOf(const TensorPtr& tensor, std::int64_t row);

/// An .npz file or, by its extension, an .npy file of the one tensor.
FilePlan planData(const Path& path, const NamedData& data);
/// Refuses any other extension, such as that of a model.
void checkDataTarget(const Path& path);

/// Takes the arrays that make up a sequence or a map out of `data`, if they are there.
std::optional<Datum> assemble(NamedData& data, const std::string& name, const Type& type);

} // namespace netwright
