#pragma once

#include "core/formats/proto/proto_file.h"
#include "core/graph/attribute.h"

#include <caffe2_net.pb.h>

#include <vector>

/// Nets as files.
namespace netwright::caffe2_format {

/// Whether the first few kilobytes of a file are those of a NetDef, binary or text.
bool recognises(std::string_view start);
Net readNet(const SourceFile& file);
/// Text or binary, by the extension.
std::string bytesFor(Net net, const Path& target);

/// Where the init net of a net may lie, with the name that a save gives it first.
std::vector<Path> initPathsFor(const Path& net);

/// The first of those that is there, or nothing.
Path findInitNet(const Path& net);

/// As it was read or, if it is new, from its value.
Arg argumentFor(const Attribute& attribute);

} // namespace netwright::caffe2_format
