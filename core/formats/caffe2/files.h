#pragma once

#include "core/base/source_file.h"
#include "core/graph/attribute.h"

#include <caffe2_net.pb.h>

#include <vector>

/// Nets as files.
namespace netwright::caffe2_format {

Net readNet(const SourceFile& file);
/// Text or binary, by the extension.
std::string bytesFor(Net net, const Path& target);

/// Where the init net of a net may lie, with the name that a save gives it first.
std::vector<Path> initPathsFor(const Path& net);

/// As it was read or, if it is new, from its value.
Arg argumentFor(const Attribute& attribute);

inline Record recordOf(const google::protobuf::MessageLite& message) {
    return Record(message.SerializeAsString());
}

template <class Message>
Message restored(const Record& record) {
    Message message;
    std::ignore = message.ParseFromString(record.bytes());
    return message;
}

} // namespace netwright::caffe2_format
