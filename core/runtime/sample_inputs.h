#pragma once

#include "core/runtime/inputs.h"

namespace netwright {

/// How generated inputs depart from the likeliest ones.
struct Spread {
    /// Of the noise in floats.
    double scale = 1;
    bool isPositive = false;
    /// Integers, booleans and masks vary too, which a model may not accept.
    bool isWild = false;
};

/// Inputs that a model is likely to accept, guessed from the names and types of its ports and from what reads them.
class SampleInputs {
public:
    /// Sizes that `given` data has come first, then those that are `chosen`.
    SampleInputs(const Model& model, const SizeValues& chosen, const Feed& given = {});

    /// Each size that the inputs leave open, in their order, with its number.
    const std::vector<std::pair<std::string, std::int64_t>>& openSizes() const { return m_open; }
    /// Another number for each of those that `chosen` accepts by its usual one. The rest keep theirs.
    SizeValues otherSizes(bool (*chosen)(std::int64_t)) const;
    std::vector<std::int64_t> sizesOf(ValueId input) const;

    /// The same for the same seed and name. Refuses more than 4 GB.
    Datum generate(ValueId input, std::uint64_t seed, const Spread& spread = {}) const;
    /// Whether only a wild spread varies it.
    bool isUsuallyConstant(ValueId input) const { return contentOf(input).kind == Content::Kind::Constant; }
    /// "token ids below 128", "ones", "normal noise".
    std::string describeContent(ValueId input) const;

private:
    struct Content {
        enum class Kind { Noise, Constant, Below, Counting, Signed, Padded };
        Kind kind = Kind::Noise;
        /// The constant, the bound or the start.
        std::int64_t number = 0;
    };

    Content contentOf(ValueId input) const;
    Content wildContentOf(ValueId input) const;
    TensorPtr generateTensor(ValueId input, std::uint64_t seed, const Spread& spread) const;
    Datum generateMap(ValueId input) const;
    std::int64_t firstSize(bool (*fits)(const std::string&)) const;

    const Model& m_model;
    std::vector<std::pair<std::string, std::int64_t>> m_open;
    SizeValues m_sizes;
};

} // namespace netwright
