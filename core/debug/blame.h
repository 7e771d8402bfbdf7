#pragma once

#include "core/analysis/diff/pairing.h"
#include "core/runtime/sample_set.h"

namespace netwright {

/// How close a second model comes to a first over many samples, and which layers are to blame for the rest.
struct Blame {
    struct Output {
        ValueId value;
        double sqnr = 0;
        double cosine = 0;
        /// The share of rows whose largest element is the same or, for integers, of elements that are equal. There is
        /// none for floats that are alone in their row.
        std::optional<double> top1;
    };
    struct Layer {
        /// Of the first model.
        NodeId node;
        ValueId value;
        /// Of its counterpart alone, when that is fed the first model's exact inputs.
        double ownSqnr = 0;
        /// With the errors of all before it.
        double sqnr = 0;
    };

    std::int64_t samples = 0;
    std::vector<Output> outputs;
    /// In the order of the network.
    std::vector<Layer> layers;

    std::vector<Layer> worstFirst() const;
};

Blame blameLayers(const Runtime& runtime, const Version& first, const Version& second, const Pairs<Value>& values,
                  const SampleSet& samples);

/// "38.2 dB · cosine 0.9999 · top-1 97%".
std::string describe(const Blame::Output& output);
/// The worst output and the worst layer.
std::string describe(const Blame& blame, const Model& first);

} // namespace netwright
