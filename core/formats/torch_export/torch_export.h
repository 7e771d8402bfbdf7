#pragma once

#include "core/formats/format.h"
#include "core/graph/formula.h"

/// The archive that torch.export.save writes.
///
/// An argument that is a tensor or a symbolic number is an input, and any other an attribute. A node's record names its
/// inputs, as "self" or "size[1]". A list that has both kinds is also an attribute, of texts.
namespace netwright::torch_export_format {

const Dialect& dialect();
Format format();

Model read(const SourceFilePtr& file, const std::stop_token& stop);

/// From SymPy's spelling: "Mul(Integer(2), Symbol('s0', integer=True))". Unknown if it has no counterpart.
Formula parseSymbolic(std::string_view spelling);

} // namespace netwright::torch_export_format
