// Saving and closing tabs, with the questions that keep work from being lost.

#include "core/formats/format.h"
#include "ui/code/export_actions.h"
#include "ui/document/verifier.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/workspace.h"

#include "ui/lessons/lesson_editor.h"
#include <QFileInfo>

namespace netwright {
namespace {

void askBeforeClosing(Page& page, const QString& question, const QString& keepTitle, const std::function<void()>& keep,
                      const std::function<void()>& discard) {
    QMessageBox* box = makeQuestion(&page, "Unsaved Changes", question,
                                    QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    box->button(QMessageBox::Save)->setText(keepTitle);
    box->button(QMessageBox::Discard)->setText("Don't Save");
    // The style sheet's least width would otherwise let a short question cut their titles off.
    for (QAbstractButton* button : box->buttons()) {
        button->ensurePolished();
        button->setMinimumWidth(button->sizeHint().width());
    }
    box->setDefaultButton(QMessageBox::Save);
    QObject::connect(box->button(QMessageBox::Save), &QAbstractButton::clicked, &page, keep, Qt::QueuedConnection);
    QObject::connect(box->button(QMessageBox::Discard), &QAbstractButton::clicked, &page, discard,
                     Qt::QueuedConnection);
    box->open();
}

} // namespace

void Workspace::save(Page& page, bool askForFile, const std::function<void()>& then) {
    askIfUnfit(page, "Save", [this, &page, askForFile, then] {
        if (askForFile || page.document().path().isEmpty())
            chooseAndWrite(page, then);
        else
            write(page, page.document().path(), then);
    });
}

void Workspace::askIfUnfit(Page& page, const QString& verb, const std::function<void()>& proceed) {
    if (page.document().saveJob().isRunning() || page.isWaitingToSave())
        return Q_EMIT announced("Still saving.");
    Verifier& verifier = page.document().verifier();
    const auto askIfBad = [&page, &verifier, verb, proceed] {
        page.setWaitingToSave(false);
        const std::vector<Problem> problems = page.document().unsavedProblems();
        const QString objection = verifier.objectionToSaving();
        if (!problems.empty())
            confirm(&page, verb + " with Problems",
                    toQt(text("Your edits have left {}, so the model may not load or run.\n\n{}",
                              countOf(problems, "problem"), problems.front().message)),
                    verb + " Anyway", proceed);
        else if (!objection.isEmpty())
            confirm(&page, verb + " a Wrong Result", objection, verb + " Anyway", proceed);
        else
            proceed();
    };
    if (!verifier.isSettled())
        Q_EMIT announced("Saving as soon as the edits are verified…");
    page.setWaitingToSave(true);
    verifier.whenSettled(&page, askIfBad);
}

void Workspace::chooseAndWrite(Page& page, const std::function<void()>& then) {
    const Document& saved = page.document();
    const Format& format = formatOf(saved.model());
    chooseTarget(
        &page, "Save As", filterFor(format), QFileInfo(saved.name()).completeBaseName() + toQt(format.usualExtension()),
        [this, &page, then](const QString& path) { write(page, path, then); },
        saved.path().isEmpty() ? QString() : QFileInfo(saved.path()).absolutePath());
}

void Workspace::write(Page& page, const QString& path, const std::function<void()>& then) {
    const auto proceed = [this, &page, path, then] {
        page.document().save(path, [this, &page, then] {
            settings::addRecentFile(page.document().path());
            Q_EMIT recentFilesChanged();
            Q_EMIT announced("Saved " + page.document().path());
            then();
        });
    };
    const FileStamps& files = page.document().files();
    const auto changed = std::ranges::find_if(
        files, [](const FileStamp& file) { return !file.isCurrent() && FileStamp::of(file.path).size >= 0; });
    if (changed == files.end() || files.front().path != entryOf(toPath(path)))
        return proceed();
    confirm(&page, "Changed on Disk",
            "Another program has changed " + toLine(changed->path.filename().string()) +
                " since it was opened. Saving replaces those changes.",
            "Replace Them", proceed);
}

void Workspace::close(int index, const std::function<void()>& then) {
    QWidget* tab = widget(index);
    auto* closing = qobject_cast<Page*>(tab);
    const auto finish = [this, tab, then, wasLent = closing && closing->loanBar()] {
        discard(tab);
        if (wasLent && count() == 0)
            Q_EMIT noLongerNeeded();
        then();
    };
    if (!closing || !closing->hasUnsavedWork())
        return finish();
    setCurrentIndex(index);
    Document& document = closing->document();
    // Whatever is still unsaved after one answer, such as edits made during a long save, is asked about in turn.
    const auto closeAgain = [this, closing, then] { close(indexOf(closing), then); };
    const QString handWork = document.handWork().describeUnsaved();
    if (closing->isAwaited()) {
        giveBack(*closing, closeAgain);
    } else if (LessonEditor* editor = closing->lessonEditor(); editor && editor->isModified()) {
        const auto giveUp = [editor, closeAgain] {
            editor->giveUpChanges();
            closeAgain();
        };
        askBeforeClosing(
            *closing, "Save the lesson that you are writing?", "Save the Lesson",
            [editor, closeAgain] { editor->save(false, closeAgain); }, giveUp);
    } else if (LessonBar* lesson = closing->lessonBar(); lesson && lesson->hasUnsavedAnswers()) {
        const auto dropAnswers = [lesson, closeAgain] {
            lesson->giveUpAnswers();
            closeAgain();
        };
        askBeforeClosing(
            *closing, "Save your answers to the exercises of this lesson?", "Save Answers",
            [lesson, closeAgain] { lesson->saveAnswers(closeAgain); }, dropAnswers);
    } else if (document.isModified()) {
        askBeforeClosing(
            *closing,
            "Save the changes to " + document.name() + " before closing it?" +
                (handWork.isEmpty() ? "" : "\n\nClosing it without saving also loses " + handWork + "."),
            "Save", [this, closing, closeAgain] { save(*closing, false, closeAgain); }, finish);
    } else if (document.marks().hasHomeless()) {
        askBeforeClosing(
            *closing,
            "Marks are kept with a model's file, and " + document.name() + " has none yet. Save it to keep them?",
            "Save", [this, closing, closeAgain] { save(*closing, false, closeAgain); }, finish);
    } else if (const GraphId ordered = document.handWork().graphWithOwnOrder()) {
        const auto store = [&document, ordered, closeAgain] {
            document.viewState().enter(ordered);
            document.orderState().chooseOwnOrder();
            document.orderState().storeGivenOrder(closeAgain);
        };
        askBeforeClosing(*closing,
                         "Store your own order in " + document.name() +
                             " before closing it?\n\nClosing it without "
                             "saving loses " +
                             handWork + ".",
                         "Store the Order", store, finish);
    } else {
        askBeforeClosing(
            *closing, "The device placement is no part of " + document.name() + ". Save it to a file of its own?",
            "Save the Placement…", [closing, closeAgain] { savePlacement(closing, closing->document(), closeAgain); },
            finish);
    }
}

void Workspace::closeAll(const std::function<void()>& then) {
    // Only tabs with unsaved work go one by one, so that cancelling leaves the others open.
    for (int index = 0; index < count(); ++index)
        if (auto* tab = qobject_cast<Page*>(widget(index)); tab && tab->hasUnsavedWork())
            return close(index, [this, then] { closeAll(then); });
    then();
}

} // namespace netwright
