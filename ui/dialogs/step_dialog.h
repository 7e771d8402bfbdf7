#pragma once

#include "core/edits/edit.h"
#include "core/recipes/alike.h"
#include "ui/document/document.h"

#include <QCheckBox>
#include <QDialog>
#include <QLabel>
#include <QPointer>
#include <QTimer>
#include <QVBoxLayout>

namespace netwright {

/// Sets up one edit. The edit is tried in the background after every change and shown on the canvas, so confirming
/// only adopts a version that has been seen. It is not modal: the canvas can be moved and picked from meanwhile.
class StepDialog : public QDialog {
    Q_OBJECT

public:
    StepDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent);

    /// Whether the preview is that of what the form holds now.
    bool isSettled() const { return !m_delay.isActive() && !m_job.isRunning(); }

    void accept() override;
    void done(int result) override;

Q_SIGNALS:
    void confirmed(const netwright::History::Entry& entry);

protected:
    /// What the form holds. Throws a Refusal, as a hint, if it is not complete.
    virtual Step step() const = 0;

    /// Takes those of a preview's sentences that the form shows itself.
    virtual void takeNotes(std::vector<std::string>&) {}

    /// Learns what confirming would adopt.
    virtual void takePreview(const History::Entry&) {}

    Document& document() const { return *m_document; }
    bool hasDocument() const { return !m_document.isNull(); }
    void setVerb(const QString& verb);
    QVBoxLayout& body() const { return *m_body; }
    /// To be called when the form changes.
    void previewSoon();

private:
    struct Trial {
        History::Entry entry;
        Changes changes;
        std::vector<std::string> sentences;
        std::optional<Alike> alike;
    };

    void preview();
    /// Grows to show all of the outcome.
    void makeRoom();
    void showTrial(Trial trial);
    void showRefusal(const QString& message, const char* role);

    QPointer<Document> m_document;
    QString m_verb;
    bool m_opensNewTab;
    QVBoxLayout* m_body = new QVBoxLayout;
    QLabel* m_outcome;
    QLabel* m_problems;
    QCheckBox* m_inAllAlike = new QCheckBox;
    QPushButton* m_confirm = nullptr;
    QTimer m_delay;
    Job m_job;
    std::optional<History::Entry> m_ready;
    bool m_confirmWhenReady = false;
};

} // namespace netwright
