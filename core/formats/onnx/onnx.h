#pragma once

#include "core/files/scratch_folder.h"
#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// The ONNX adapter. This is its only header that other folders include.
namespace netwright::onnx_format {

const Dialect& dialect();
Format format();

/// Reads ONNX's text syntax.
Model parse(const std::string& syntax);

/// Reads a file that holds one TensorProto, as ONNX's test data does. Returns its name too.
std::pair<std::string, TensorPtr> readTensor(const Path& path);

/// The same for a SequenceProto of tensors, and for an OptionalProto of a tensor or of such a sequence. Their bytes do
/// not tell these apart, so the caller says which it expects. An empty optional gives no list at all.
std::pair<std::string, std::optional<std::vector<TensorPtr>>> readTensors(const Path& path, Type::Kind kind);

/// The binary form, for a runtime that looks for external data under `root`. Large weights are not copied but referred
/// to where they lie; those that no path leads to go into `scratch`. Random operators draw from `seed`.
std::string encodeForRuntime(const Model& model, const Path& root, ScratchFolder& scratch, std::uint64_t seed,
                             const std::stop_token& stop);

} // namespace netwright::onnx_format
