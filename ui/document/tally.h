#pragma once

#include "core/analysis/inference/unchecked.h"
#include "ui/document/job.h"

namespace netwright {

class Document;

/// The figures that take a pass over the whole model, counted once for each version that they are asked of.
class Tally : public QObject {
    Q_OBJECT

public:
    struct Counts {
        std::int64_t parameters = 0;
        Unchecked unchecked;
    };

    explicit Tally(Document& document) : m_document(document) {}

    /// Of the document's version. Nothing while a large one is being counted.
    const std::optional<Counts>& counts();

Q_SIGNALS:
    void counted();

private:
    Document& m_document;
    /// That of the version's analysis.
    std::uint64_t m_serial = 0;
    std::optional<Counts> m_counts;
    Job m_job{Job::Urgency::Spare};
};

} // namespace netwright
