#pragma once

#include "ui/document/document.h"
#include "ui/widgets/details_view.h"

namespace netwright {

/// Describes the document's selection: a node, several with their perimeter, a value, or else the graph.
void writeInspectorPage(DetailsView& details, Document& document);

} // namespace netwright
