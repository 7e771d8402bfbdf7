#pragma once

#include "core/files/source_file.h"

#include <onnx/onnx_pb.h>

#include <optional>

namespace netwright::onnx_format {

enum class TextForm { Protobuf, Json, Syntax };

/// The form that a file's first bytes are in, or nothing for binary.
std::optional<TextForm> textFormOfContent(std::string_view start);

/// The form that the onnx package uses for this extension, or nothing for binary.
std::optional<TextForm> textFormOfName(const Path& path);

/// Refuses with the parser's message.
void parseText(TextForm form, const std::string& content, onnx::ModelProto& proto);

/// Refuses if the text would not read back as the same model.
std::string printText(TextForm form, onnx::ModelProto proto);

} // namespace netwright::onnx_format
