#pragma once

#include "core/edits/onnx/target/target.h"
#include "ui/document/job.h"

#include <QFileSystemWatcher>

namespace netwright {

class Document;

/// The target that a document is held against, and what of its version does not fit that. It follows both as they
/// change.
class TargetKeeper : public QObject {
    Q_OBJECT

public:
    struct Fit {
        Target target;
        Obstacles unsupported;
        /// About the model as a whole, or why the file could not be read.
        std::string misfit;

        bool isGood() const { return unsupported.empty() && misfit.empty(); }
    };

    explicit TargetKeeper(Document& document);

    /// Empty if there is none.
    const QString& path() const { return m_path; }
    QString name() const;
    /// A file that is no target is reported, and changes nothing.
    void choose(const QString& path);
    void forget();

    /// Null while it is being worked out.
    const Fit* fit() const;
    /// For the document, once it is at another version.
    void followVersion();

Q_SIGNALS:
    void changed();

private:
    void adopt(std::optional<Fit> fit);

    Document& m_document;
    QString m_path;
    std::optional<Fit> m_fit;
    /// That of the analysis of the version that it is for.
    std::uint64_t m_serial = 0;
    QFileSystemWatcher m_watcher;
    Job m_job{Job::Urgency::Spare};
};

} // namespace netwright
