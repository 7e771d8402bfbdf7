#pragma once

#include <string_view>

namespace google::protobuf {
class Descriptor;
}

/// Refusing what is past the limits before protobuf has spent the memory to parse it. `name` is the file's.
namespace netwright {

/// Counts the messages in binary data, and among them those of the type `node`. NonFiniteReport is left for the parser.
void checkCounts(std::string_view bytes, const google::protobuf::Descriptor& type,
                 const google::protobuf::Descriptor& node, std::string_view name);

/// The same for any text form, from its brackets. `opensNode` is the field that a node is listed under.
void checkTextCounts(std::string_view content, std::string_view opensNode, std::string_view name);

} // namespace netwright
