#pragma once

#include "core/runtime/inside/watch.h"

namespace netwright {

/// Remembers the values of a reference model's run, and compares those of another model with them as they come about.
/// The probes of both report a pair of values, or of sites, under the same label.
class Comparer final : public Observer {
public:
    enum class Pass { Reference, InContext, Isolated };

    explicit Comparer(const Watch& watch) : m_watch(watch) {}

    /// Before each run. A reference's run forgets the values of the one before it.
    void begin(Pass pass);
    std::int64_t enter(std::int64_t outerVisit, Level site) override;
    TensorPtr see(std::int64_t visit, ValueId value, const Tensor& outline, std::string_view packed) override;
    std::vector<Gap> finish();

private:
    using Entry = std::pair<std::int64_t, Level>;
    struct Remembered {
        Tensor outline;
        std::string packed;
    };
    struct Tally {
        Gap gap;
        std::int64_t rank = INT64_MAX;
    };

    void spend(std::int64_t bytes);
    Place placeOf(std::int64_t visit) const;

    const Watch& m_watch;
    Pass m_pass = Pass::Reference;
    /// The same place has the same number in each pass.
    std::map<Entry, std::int64_t> m_numbers;
    std::vector<Entry> m_entries;
    std::map<Entry, std::int64_t> m_rounds;
    std::map<std::pair<std::int64_t, ValueId>, Remembered> m_reference;
    std::int64_t m_bytes = 0;
    std::map<ValueId, Tally> m_tallies;
    std::int64_t m_divergences = 0;
};

} // namespace netwright
