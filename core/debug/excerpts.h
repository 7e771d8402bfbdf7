#pragma once

#include "core/runtime/data_files.h"
#include "core/runtime/trace.h"

namespace netwright {

/// Some nodes of a traced model as an ONNX model of their own.
struct Excerpt {
    Model model;
    /// The values of the whole model that enter it.
    std::vector<ValueId> inputs;
};

/// Cuts excerpts out of one graph, as it ran at one place.
class Excerpts {
public:
    Excerpts(const Runtime& runtime, const Trace& trace, Place place = {});

    /// Refuses a cut through a value whose type nothing tells.
    Excerpt of(std::span<const NodeId> nodes) const;
    /// Whether the run got to all that enters it.
    bool hasDataFor(const Excerpt& excerpt) const;
    NamedData dataFor(const Excerpt& excerpt) const;

private:
    const Runtime& m_runtime;
    const Trace& m_trace;
    Place m_place;
    VersionPtr m_typed;
};

} // namespace netwright
