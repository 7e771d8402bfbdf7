#include "ui/document/tally.h"

#include "core/analysis/query/summary.h"
#include "ui/document/document.h"

namespace netwright {

const std::optional<Tally::Counts>& Tally::counts() {
    // Below this, counting takes less than a frame, and the figures need not flicker.
    constexpr std::size_t mostCountedAtOnce = 10'000;
    const VersionPtr version = m_document.version();
    if (std::exchange(m_serial, version->analysis.serial) == version->analysis.serial)
        return m_counts;
    m_job.cancel();
    m_counts.reset();
    const auto count = [version](const std::stop_token&) {
        return Counts{countParameters(version->model), findUnchecked(*version)};
    };
    if (version->model.nodeCapacity() <= mostCountedAtOnce)
        return m_counts = count({});
    m_job.start(
        count,
        [this](const Counts& found) {
            m_counts = found;
            Q_EMIT counted();
        },
        [this](const QString& message) { m_document.messenger().announce(message); });
    return m_counts;
}

} // namespace netwright
