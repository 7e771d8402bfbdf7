#pragma once

#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// The adapter for NNI Retiarii's graphs. This is its only header that other folders include.
///
/// A cell is a function in the domain "_cell". An undecided LayerChoice holds its candidates as a body. A node's
/// outputs are its whole result, or the elements of it that are read.
namespace netwright::nni_format {

constexpr std::string_view cellDomain = "_cell";

const Dialect& dialect();
Format format();

/// For each output of a node, which element of its result it is, or nothing for the whole.
std::vector<std::optional<std::int64_t>> partsOf(const Node& node);
/// A parameter as compact JSON, which tells flags, null and nested lists from numbers and text.
std::string jsonOf(const Node& node, const Attribute& attribute);

} // namespace netwright::nni_format
