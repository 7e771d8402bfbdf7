#pragma once

#include "core/edits/onnx/decompose/decompose.h"

namespace netwright {

/// What a device runs. docs/targets.md gives the forms of its file.
struct Target {
    /// In lower case, and perhaps with wildcards.
    std::set<std::string> operators;
    /// The newest that it takes.
    std::optional<std::int64_t> opset;
    /// Empty for any.
    std::set<ElementType> types;
    bool needsStaticShapes = false;
    /// Sentences about operators that look misspelt.
    std::vector<std::string> doubts;

    bool lists(const Operator& op) const;
};

Target readTarget(const Path& path);
/// A target file that the model just fits, to start one's own from.
std::string targetTextFor(const Version& version);

/// The nodes that it does not run, at any depth. Constant nodes count as weights.
Obstacles findUnsupported(const Version& version, const Target& target);
/// Why the model as a whole does not fit, whatever its nodes: a sentence about its opset, or nothing.
std::string describeMisfit(const Model& model, const Target& target);

} // namespace netwright
