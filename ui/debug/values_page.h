#pragma once

#include "ui/document/document.h"
#include "ui/widgets/details_view.h"

namespace netwright {

struct Summary;

/// What the Values panel is about: a value, and the node that it was reached by, if any.
struct Subject {
    NodeId node;
    ValueId value;

    bool operator==(const Subject&) const = default;
};

/// The graph in which it is looked at.
GraphId graphOf(const Document& document, const Subject& subject);

/// How the run went, and the figures of the subject. `fetched` stands in for a value that the trace has none of.
void writeValuesPage(DetailsView& details, Document& document, const Subject& subject, const Summary* fetched);

} // namespace netwright
