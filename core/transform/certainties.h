#pragma once

#include "core/analysis/analysis.h"

namespace netwright {

/// The model with its dimensions marked as ones that may be 0.
Model allowingEmptyTensors(Model model);

/// What is known of each value whatever the model is given, and in a function whatever the call. Two dimensions have
/// the same formula only if the graph shows them to be equal.
class Certainties {
public:
    Certainties(const Model& model, const std::stop_token& stop);

    /// Nothing is known of a value that the model did not have.
    const Fact& of(ValueId id) const;
    /// Those that no input avoids.
    std::span<const Problem> problems() const { return m_main.problems; }

private:
    Model m_model;
    Analysis m_main;
    Analysis m_functions;
};

} // namespace netwright
