#include "ui/document/unchecked_counter.h"

#include "ui/document/document.h"

namespace netwright {

const std::optional<Unchecked>& UncheckedCounter::count() {
    // Below this, counting takes less than a frame, and the tick need not flicker.
    constexpr std::size_t mostCountedAtOnce = 10'000;
    const VersionPtr version = m_document.version();
    if (std::exchange(m_serial, version->analysis.serial) == version->analysis.serial)
        return m_count;
    m_job.cancel();
    m_count.reset();
    if (version->model.nodeCapacity() <= mostCountedAtOnce)
        return m_count = findUnchecked(*version);
    m_job.start([version](const std::stop_token&) { return findUnchecked(*version); },
                [this](const Unchecked& found) {
                    m_count = found;
                    Q_EMIT counted();
                },
                [this](const QString& message) { m_document.messenger().announce(message); });
    return m_count;
}

} // namespace netwright
