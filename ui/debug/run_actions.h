#pragma once

#include "ui/document/document.h"

#include "core/graph/place.h"
#include <QWidget>

/// The debugger's actions that ask something first, or that both a menu and a panel offer. None blocks.
namespace netwright {

constexpr const char* inputFileFilter =
    "Images and arrays (*.png *.jpg *.jpeg *.bmp *.webp *.tif *.tiff *.gif *.npy *.npz *.pb)";

/// Takes the inputs from one file, and generates what it lacks.
void runOnFile(Document& document, const QString& path);
void askForOverride(QWidget* parent, Document& document, ValueId value);
void askForMagnitudeLimit(QWidget* parent, Document& document);
void chooseReproducer(QWidget* parent, Document& document, NodeId node, const Place& place);
/// For a run that has failed.
void chooseReduction(QWidget* parent, Document& document);
void chooseDump(QWidget* parent, Document& document);
/// Draws only the nodes that the first NaN or Inf takes on its shortest way.
void showNonFinitePath(Document& document);

} // namespace netwright
