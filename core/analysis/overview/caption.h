#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

Contents contentsOf(Operation operation);

/// The words on a block.
struct Caption {
    /// What it is: "Decoder layer × 32", "3 × Conv 3×3".
    std::string title;
    /// Its measures, or what it is made of: "12 heads", "128 channels".
    std::string detail;
    /// The module that it was exported from, by the names of its nodes or else of its weights.
    std::string module;
    Contents contents = Contents::Other;
};

class Captioner {
public:
    /// `isCausal` says that the model is known to generate from left to right.
    Captioner(const Version& version, const Dataflow& flow, bool isCausal)
        : m_version(version), m_flow(flow), m_isCausal(isCausal) {}

    Caption captionOf(const Block& block) const;

private:
    /// How much an operator that is no layer tells about a block.
    enum class Interest { Movement, Arithmetic, Function, Structure };
    static Interest interestIn(Operation operation);

    Caption ofOne(const Block& block) const;
    Caption ofUnknown(const Block& block) const;
    Caption ofParts(const Block& block) const;
    std::string titleOfKind(const Block& block) const;
    std::string detailOfKind(const Block& block) const;
    std::string nameOf(const Dataflow::Step& step) const;
    std::string listLayers(const Block& block) const;
    std::string listOperators(const Block& block, std::size_t most, Interest least) const;
    std::string headsOf(const Block& block) const;
    std::string moduleOf(const Block& block) const;

    const Version& m_version;
    const Dataflow& m_flow;
    bool m_isCausal;
};

/// Whether a graph shows that it attends only to the past: by a cache, a triangular mask or a language-model head.
bool looksCausal(const Model& model, GraphId graph, const Dataflow& flow);

} // namespace netwright
