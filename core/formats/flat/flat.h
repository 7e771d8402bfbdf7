#pragma once

#include "core/files/blob.h"
#include "core/formats/flat/layouts.h"
#include "core/formats/json_file.h"

/// FlatBuffers as JSON, by their layouts. An object has a member for just the slots that are present.
///
/// A struct, and a vector of them, is a flat list of numbers. A union is {"tag", "fields"}. A "range" is read as its
/// offset in the buffer and its size, and written from bytes. A tag or a slot that no layout knows is noted, and
/// refused on writing.
namespace netwright::flat {

constexpr const char* unknownMark = "(unknown)";

/// Whether the buffer starts with its size.
enum class Prefix { None, Size };

/// Each part is verified before it is read, and one that fails is refused. Ranges are not read.
Json decode(const Blob& buffer, const Layouts& layouts, const std::string& root, Prefix prefix = Prefix::None);
std::string encode(const Json& content, const Layouts& layouts, const std::string& root, const char* identifier,
                   Prefix prefix = Prefix::None);

/// The bytes of a binary value, and back.
std::string bytesIn(const Json& binary);
Json binaryOf(std::string_view bytes);

/// A vector of a table, which is empty if it is left out.
const Json& listIn(const Json& table, const char* field);

} // namespace netwright::flat
