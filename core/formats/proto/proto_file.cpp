#include "core/formats/proto/proto_file.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/open.h"
#include "core/formats/proto/size_guard.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>

namespace netwright {
namespace {

namespace pb = google::protobuf;

/// What is wrong, or nothing.
std::string parseText(std::string_view content, pb::Message& parsed) {
    struct : pb::io::ErrorCollector {
        void RecordError(int line, pb::io::ColumnNumber column, absl::string_view error) override {
            message = message.empty()
                          ? text("line {}, column {}: {}", line + 1, column + 1, std::string(error.substr(0, 300)))
                          : message;
        }
        std::string message;
    } errors;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.SetRecursionLimit(limits::protobufNesting);
    return parser.ParseFromString(withoutByteOrderMark(content), &parsed) ? "" : errors.message + " ";
}

} // namespace

bool startsWithFieldOf(const pb::Descriptor& message, std::string_view start) {
    start = withoutLeadingComments(start);
    const std::string_view field = trimmed(start.substr(0, start.find_first_of(":{")));
    return field.size() < start.size() && message.FindFieldByName(field) != nullptr;
}

bool namesProtoText(const Path& path) {
    return std::ranges::contains(std::array{".pbtxt", ".prototxt", ".textproto", ".txtpb", ".txt"},
                                 lowercase(path.extension().string()));
}

void readMessage(const SourceFile& file, std::string_view what, const pb::FieldDescriptor& nodes,
                 pb::Message& message) {
    const std::string name = file.path().string();
    if (file.size() > INT32_MAX)
        refuse("'{}' is over 2 GB, which {} cannot be.", name, what);
    const std::string content = file.read(0, file.size());
    const std::string_view start = std::string_view(content).substr(0, 4096);
    if (const std::optional<std::string> identity = mistakenIdentity(start))
        refuse("'{}' cannot be opened: it is {}.", name, *identity);
    if (looksLikeText(start)) {
        checkTextCounts(content, nodes.name(), name);
        if (const std::string error = parseText(content, message); !error.empty())
            refuse("'{}' is not {}: {}", name, what, trimmed(error));
    } else {
        checkCounts(content, *message.GetDescriptor(), *nodes.message_type(), name);
        if (!message.ParseFromString(content))
            refuse("'{}' is truncated or damaged, or not {}.", name, what);
    }
}

std::string textOf(pb::Message& message) {
    const std::size_t whole = message.ByteSizeLong();
    message.DiscardUnknownFields();
    std::string content;
    if (message.ByteSizeLong() != whole || !pb::TextFormat::PrintToString(message, &content))
        refuse("The model has fields that Netwright knows no names for, so it can only be saved as binary.");
    return content;
}

} // namespace netwright
