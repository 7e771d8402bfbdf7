#include "ui/document/cost_counter.h"

#include "ui/document/document.h"

namespace netwright {

CostCounter::CostCounter(Document& document) : m_document(document) {
    m_delay.setSingleShot(true);
    m_delay.setInterval(120);
    connect(&m_delay, &QTimer::timeout, this, &CostCounter::refresh);
    connect(&document.viewState(), &ViewState::viewChanged, &m_delay, qOverload<>(&QTimer::start));
    m_delay.start();
}

std::shared_ptr<const Costs> CostCounter::costs() const {
    return m_costs && m_costs->version() == m_document.version() ? m_costs : nullptr;
}

void CostCounter::refresh() {
    const SizeValues& sizes = m_document.viewState().viewOptions().sizes;
    if (costs() && m_costs->sizes() == sizes)
        return Q_EMIT costsChanged();
    m_job.start([counted = m_document.version(),
                 sizes](const std::stop_token& stop) { return std::make_shared<const Costs>(counted, sizes, stop); },
                [this](const std::shared_ptr<const Costs>& found) {
                    m_costs = found;
                    Q_EMIT costsChanged();
                    if (m_document.viewState().colouring() != Colouring::Kind)
                        m_document.viewState().refreshMarks();
                },
                [this](const QString& message) { m_document.messenger().announce(message); });
}

} // namespace netwright
