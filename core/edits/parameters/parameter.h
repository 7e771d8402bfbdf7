#pragma once

#include "core/transform/step.h"

namespace netwright {

/// Each has a row in kinds.cpp, which says how it is written and read.
enum class ParameterType {
    Flag,
    Integer,
    Text,
    /// One of Parameter::choices.
    Choice,
    /// Any of them.
    Choices,
    Node,
    Nodes,
    Value,
    Values,
    /// What a node is to read: values, or constants that are typed in their place.
    Input,
    Inputs,
    /// Values that are to be the outputs, for which a form offers the present ones.
    Outputs,
    Operator,
    /// Of the operator in the same edit's `op`.
    Attributes,
    NodeSpecs,
    File,
    Files,
    /// A folder of samples, or one file that holds them all.
    Samples,
    /// The file of a target.
    Target,
    Pairs,
    Real,
    Integers,
    /// Texts that are no addresses.
    Names,
    /// A number or a name, as text, and a list of those.
    Size,
    Sizes,
    /// Such a size for each of some named dimensions.
    SizesByName,
    /// An attribute's value.
    Literal,
    /// The path of an .npy file, or a Literal tensor.
    Array,
    FilesByName,
    /// A body or a function. A form fills it in with the one being looked at.
    Graph,
};

struct Parameter {
    std::string name;
    ParameterType type;
    /// For a form.
    std::string label;
    std::string help;
    bool required = true;
    std::vector<std::string> choices;
    /// A form may leave it empty. Other optional parameters stand in for each other, and the one shown is needed.
    bool mayStayEmpty = false;
    /// For an empty field, in place of its type's.
    std::string example;
    /// In step with the choices, if they need it.
    std::vector<std::string> explanations;
    /// A list that stands for all if it is left out. In a recipe, an empty one does too, unless its edit refuses that.
    bool isAllByDefault = false;
};

} // namespace netwright
