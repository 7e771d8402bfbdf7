#pragma once

#include "core/files/source_file.h"
#include "core/graph/record.h"

#include <google/protobuf/message.h>

/// For formats whose file is one protobuf message, as binary or text.
namespace netwright {

/// Whether the text starts with a field of this message.
bool startsWithFieldOf(const google::protobuf::Descriptor& message, std::string_view start);
bool namesProtoText(const Path& path);

/// `what` is for messages: "a Caffe2 net". `nodes` is the field that lists the operators.
void readMessage(const SourceFile& file, std::string_view what, const google::protobuf::FieldDescriptor& nodes,
                 google::protobuf::Message& message);
/// Refuses a message that has fields with no names.
std::string textOf(google::protobuf::Message& message);

inline Record recordOf(const google::protobuf::MessageLite& message) {
    return Record(message.SerializeAsString());
}

template <class Message>
Message restored(const Record& record) {
    Message message;
    std::ignore = message.ParseFromString(record.bytes());
    return message;
}

} // namespace netwright
