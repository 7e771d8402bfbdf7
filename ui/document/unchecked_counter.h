#pragma once

#include "core/analysis/inference/unchecked.h"
#include "ui/document/job.h"

namespace netwright {

class Document;

/// Counts what the check could not look at, once for each version that it is asked about.
class UncheckedCounter : public QObject {
    Q_OBJECT

public:
    explicit UncheckedCounter(Document& document) : m_document(document) {}

    /// Of the document's version. Nothing while a large one is being counted.
    const std::optional<Unchecked>& count();

Q_SIGNALS:
    void counted();

private:
    Document& m_document;
    /// That of the version's analysis.
    std::uint64_t m_serial = 0;
    std::optional<Unchecked> m_count;
    Job m_job;
};

} // namespace netwright
