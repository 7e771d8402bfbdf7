#pragma once

#include "core/edits/onnx/simplify/sweep.h"

/// Each pass goes over the model once. What it leaves unread is removed after it.
namespace netwright::simplification {

void decideBranches(Sweep& sweep);
void reduceShapeArithmetic(Sweep& sweep);
void removeIdentities(Sweep& sweep);
void mergeDuplicates(Sweep& sweep);
void foldConstants(Sweep& sweep);
void fuseIdioms(Sweep& sweep);
void shortenChains(Sweep& sweep);
void foldIntoLayers(Sweep& sweep);

/// A stored target with which a Reshape turns one shape into the other for all sizes, 0 included.
std::optional<Integers> reshapeTargetFor(const Formulas& from, const Formulas& to);

} // namespace netwright::simplification
