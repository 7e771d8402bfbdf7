#include "core/formats/proto/size_guard.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/open.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

namespace netwright {
namespace {

namespace pb = google::protobuf;

struct Census {
    std::string_view name;
    std::int64_t messages = 0;
    std::int64_t nodes = 0;

    void add(bool isNode) {
        checkNodeCount(nodes += isNode ? 1 : 0, name);
        if (++messages > limits::recordsInFile)
            refuse("'{}' has more than {} records, which is the limit.", name, grouped(limits::recordsInFile));
    }

    void addAll(pb::io::CodedInputStream& in, const pb::Descriptor& type, const pb::Descriptor& node, int depth) {
        using Wire = pb::internal::WireFormatLite;
        while (const std::uint32_t tag = in.ReadTag()) {
            const bool mayNest = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED;
            const pb::FieldDescriptor* field = mayNest ? type.FindFieldByNumber(Wire::GetTagFieldNumber(tag)) : nullptr;
            if (field && field->message_type() && depth < limits::protobufNesting) {
                add(field->message_type() == &node);
                const auto limit = in.ReadLengthAndPushLimit();
                addAll(in, *field->message_type(), node, depth + 1);
                in.PopLimit(limit);
            } else if (!Wire::SkipField(&in, tag)) {
                return;
            }
        }
    }
};

} // namespace

void checkCounts(std::string_view bytes, const pb::Descriptor& type, const pb::Descriptor& node,
                 std::string_view name) {
    // A message takes two bytes at least.
    if (std::ssize(bytes) <= 2 * limits::nodes)
        return;
    pb::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
    Census{name}.addAll(in, type, node, 0);
}

void checkTextCounts(std::string_view content, std::string_view opensNode, std::string_view name) {
    Census census{name};
    // For each open bracket, whether it starts a list of nodes.
    std::vector<bool> open;
    char quote = 0;
    for (std::size_t at = 0; at < content.size(); ++at) {
        const char letter = content[at];
        if (quote != 0) {
            at += letter == '\\' ? 1 : 0;
            quote = letter == quote ? '\0' : quote;
        } else if (letter == '"' || letter == '\'') {
            quote = letter;
        } else if (letter == '#') {
            at = std::min(content.find('\n', at), content.size());
        } else if (letter == '{' || letter == '(' || letter == '[') {
            const bool isNamed = content.substr(0, content.find_last_not_of(" \t:\"", at - 1) + 1).ends_with(opensNode);
            // Only ONNX's own syntax has parentheses, which inside a graph hold a node's inputs.
            if (letter != '[')
                census.add((!open.empty() && (letter == '(' || open.back())) || (letter == '{' && isNamed));
            open.push_back(letter == '[' && isNamed);
            if (std::ssize(open) > limits::jsonNesting)
                refuse("'{}' is nested more than {} deep.", name, limits::jsonNesting);
        } else if ((letter == '}' || letter == ')' || letter == ']') && !open.empty()) {
            open.pop_back();
        }
    }
}

} // namespace netwright
