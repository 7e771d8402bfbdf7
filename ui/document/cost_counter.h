#pragma once

#include "core/analysis/query/cost.h"
#include "ui/document/job.h"

#include <QTimer>

namespace netwright {

class Document;

/// Counts the costs of whichever version a document is at.
class CostCounter : public QObject {
    Q_OBJECT

public:
    explicit CostCounter(Document& document);

    /// Null until they are counted for this version.
    std::shared_ptr<const Costs> costs() const;

Q_SIGNALS:
    void costsChanged();

private:
    void refresh();

    Document& m_document;
    std::shared_ptr<const Costs> m_costs;
    /// The drawing goes first.
    QTimer m_delay;
    Job m_job{Job::Urgency::Spare};
};

} // namespace netwright
