#pragma once

#include "core/edits/verification/verification.h"
#include "core/workers/run_worker.h"
#include "ui/document/document.h"

#include <QTimer>

namespace netwright {

/// Verifies a document's actions in the background, one after another, and remembers the answers.
class Verifier : public QObject {
    Q_OBJECT

public:
    struct Answer {
        Verification verification;
        /// The entry that it was compared with: the last before its action that is not known to be wrong.
        std::size_t against = 0;
    };

    explicit Verifier(Document& document);

    Job& job() { return m_job; }
    /// Null for the first entry, and until it is known.
    const Answer* answerFor(std::size_t entry) const;
    /// Whether an answer for it is on its way.
    bool isPending(std::size_t entry) const;
    /// The comparison that the user has asked for, if any, and else the current entry's answer.
    const Answer* current() const;

    /// Compares the current version with any entry.
    void compareWith(std::size_t entry);
    /// Gives up the answer that is being worked on.
    void skip();

    bool isSettled() const { return !nextEntry(); }
    /// Calls back, at once if it can, when all entries up to the current one have their answers.
    void whenSettled(QObject* receiver, const std::function<void()>& then);
    /// What speaks against saving, if anything: the current version fails, or an unsaved edit has broken its promise
    /// and no later one has been shown to put that right.
    QString objectionToSaving() const;
    /// What the current version has met when it was run, by the user or for its verification.
    std::optional<RunFailure> knownFailure() const;

Q_SIGNALS:
    void changed();
    void settled();

private:
    std::optional<std::size_t> nextEntry() const;
    std::size_t baselineFor(std::size_t entry) const;
    void followVersion();
    void verifyNext();
    void start(Job& job, std::size_t from, std::size_t to, std::vector<Step> steps,
               const std::function<void(const Verification&)>& done);
    void record(const VersionPtr& version, Answer answer);

    Document& m_document;
    std::map<std::weak_ptr<const Version>, Answer, std::owner_less<>> m_answers;
    /// The drawing goes first.
    QTimer m_delay;
    Job m_job;
    /// What the job is working on.
    std::weak_ptr<const Version> m_subject;
    Job m_askedJob;
    std::optional<Answer> m_asked;
};

/// "✓ same", "≠ different", "? unverified", "✗ fails" or "✗ wrong result".
QString captionOf(const Verification& verification);
/// "the opened file", or "step 2 (Bypass: act)".
QString mentionEntry(const History& history, std::size_t entry);
/// The role in the style sheet that colours it: "valid", "invalid" or "uncertain".
const char* roleOf(const Verification& verification);

} // namespace netwright
