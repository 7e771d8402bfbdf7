#pragma once

#include "core/formats/json_file.h"

/// FlatBuffers as JSON, by the layouts. An object has a member for just the slots that are present.
///
/// A struct, and a vector of them, is a flat list of numbers. A union is {"tag", "fields"}. A "range" is read as its
/// offset in the buffer and its size, and written from bytes. A tag or a slot that no layout knows is noted, and
/// refused on writing.
namespace netwright::megengine_format {

/// The buffer starts with its size. Each part is verified before it is read, and one that fails is refused.
Json decodeFlat(const std::string& buffer, const std::string& root);
std::string encodeFlat(const Json& content, const std::string& root, const char* identifier);

/// The bytes of a binary value, and back.
std::string bytesIn(const Json& binary);
Json binaryOf(std::string_view bytes);

} // namespace netwright::megengine_format
