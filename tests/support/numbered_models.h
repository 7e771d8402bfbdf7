#pragma once

#include "tests/support/models.h"

/// A tiny model of each kind of storage. Its graph and its weights both depend on a number from 1, and none of its
/// files is left on disk.
namespace netwright::test {

struct NumberedKind {
    std::string name;
    std::function<Model(int number)> make;
    /// What its file is usually called.
    std::string usualName;
};

std::span<const NumberedKind> numberedKinds();
Model numberedModel(std::string_view kind, int number);

/// The same model, with its weights of 1 kB or more in a file of their own.
Model withExternalWeights(const Model& model);

/// The graph and all weights of the model in a file, or "absent".
std::string describeFile(const Path& path);
std::string describeContent(const Model& model);

} // namespace netwright::test
