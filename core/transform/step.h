#pragma once

#include "core/graph/attribute.h"

#include <map>

namespace netwright {

/// Attribute values as written, before an operator's schema gives them their types.
using Literals = std::map<std::string, AttributeValue>;

/// A node to make, with its values by name. An empty name is an omitted input or output.
struct NodeSpec {
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    Literals attributes;
    std::string name;
};

using NameMap = std::map<std::string, std::string>;

struct Literal {
    AttributeValue value;
};

class Model;
/// In place of a model's file: nodes that were copied in the window.
using ModelPtr = std::shared_ptr<const Model>;

using Argument = std::variant<bool, std::int64_t, std::string, std::vector<std::string>, Literals,
                              std::vector<NodeSpec>, NameMap, double, std::vector<std::int64_t>, Literal, ModelPtr>;

/// One edit with explicit arguments: a step of a recipe, a command line or a confirmed dialog.
struct Step {
    std::string edit;
    std::map<std::string, Argument, std::less<>> arguments;
};

} // namespace netwright
