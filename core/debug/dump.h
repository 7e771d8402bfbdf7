#pragma once

#include "core/runtime/comparison.h"

/// The values that another runtime has written out, set against a run here.
namespace netwright {

/// Other runtimes fuse, reorder and narrow their sums, so they seldom agree more closely.
constexpr double usualDumpTolerance = 1e-2;

struct Dump {
    /// For values of the main graph, inputs among them.
    Feed values;
    std::vector<std::string> unmatched;

    /// Those that are for inputs.
    NamedData inputsOf(const Model& model) const;
};

/// Arrays pair with values by name, or else by a name that differs only in its punctuation or a closing ":0". Refuses
/// a file in which none pairs with a computed value.
Dump readDump(const Path& path, const Model& model);

struct DumpComparison {
    /// These two are in step, in the order of the run.
    std::vector<ValueError> errors;
    std::vector<double> sqnrs;
    /// The arrays that name no value, and those that hold a quantised form of theirs.
    std::vector<std::string> unmatched;
};

/// An array may be flat, have other axes of size 1, or have its channels last.
DumpComparison compareWithDump(const Runtime& runtime, const VersionPtr& version, const Feed& feed, const Dump& dump);

std::string describe(const DumpComparison& comparison, const Model& model, double tolerance);

} // namespace netwright
