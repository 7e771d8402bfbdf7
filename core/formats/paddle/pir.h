#pragma once

#include "core/formats/json_file.h"
#include "core/graph/elements.h"

/// The spellings of PIR, Paddle 3's JSON.
///
/// A node's record is its operator without operands, results and regions, and a value's is its result. An operator that
/// stands for a port or a weight is kept with its place, under "op" and "place", in the record of the port or weight.
namespace netwright::paddle_format {

/// "1.relu" is "relu", and "0.combine" is "builtin.combine".
Operator pirOperatorNamed(const std::string& spelling);
std::string pirSpellingOf(const Operator& op);

/// Unknown for anything but a dense tensor.
Type typeIn(const Json& type);
/// `earlier` may be null.
Json pirTypeOf(const Type& type, const Json& earlier);

/// The attributes that are shown.
std::vector<Attribute> attributesIn(const Json& op);
/// Lays a node's attributes over those that were read, and adds the defaults to a new one.
void writeAttributes(const Node& node, Json& op);
/// Null if it has none of that name.
Json attributeIn(const Json& op, const std::string& name);
void setAttributeIn(Json& op, const std::string& name, const std::string& kind, Json data);

} // namespace netwright::paddle_format
