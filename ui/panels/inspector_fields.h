#pragma once

#include "core/graph/schema.h"
#include "ui/document/document.h"
#include "ui/widgets/details_view.h"

/// The facts in the inspector that can be typed over. Each change is an edit like any other.
namespace netwright {

void addNameField(DetailsView& details, Document& document, NodeId node);
void addValueFields(DetailsView& details, Document& document, ValueId value);
/// Those that the node has, then the others of its schema. Bodies are left to `addBody`.
void addAttributeFields(DetailsView& details, Document& document, NodeId node, const Schema* schema,
                        const std::function<void(const QString&, GraphId)>& addBody);
void addMetadataFields(DetailsView& details, Document& document);

} // namespace netwright
