#pragma once

#include "core/codegen/pytorch.h"
#include "ui/document/document.h"

/// Writing an open model as PyTorch, and placing its nodes on devices. Those that ask the user do not block.
namespace netwright {

/// For some nodes or, with none, the whole model; in the order that is on show.
ExportRequest exportRequestFor(const Document& document, std::vector<NodeId> nodes);
void exportScript(QWidget* parent, Document& document, const std::vector<NodeId>& nodes);

/// For the selection.
void chooseDevice(QWidget* parent, Document& document);
/// Calls `then` once it is written.
void savePlacement(QWidget* parent, Document& document, const std::function<void()>& then = [] {});
void openPlacement(QWidget* parent, Document& document);

} // namespace netwright
