// The tabs that are made by replaying edits: after a crash, and after a file has changed on disk.

#include "core/base/error.h"
#include "core/recipes/recovery.h"
#include "core/workers/run_worker.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/workspace.h"

#include <QLocale>

namespace netwright {
namespace {

QString describeJournal(const AbandonedJournal& journal) try {
    const StoredHistory stored = readJournal(journal.path);
    std::vector<std::string> parts;
    if (stored.position > 0 || stored.handWork.empty())
        parts.push_back(counted(static_cast<std::int64_t>(stored.position), "edit"));
    if (!stored.handWork.orders.empty())
        parts.emplace_back("your own order");
    if (!stored.handWork.placement.empty())
        parts.emplace_back("a device placement");
    return toLine(text("{}: {}, ", stored.label.name, listed(parts))) +
           QLocale().toString(journal.written, QLocale::ShortFormat);
} catch (const Refusal& refusal) {
    return toLine(refusal.what());
}

void restoreHandWork(Document& document, const HandWork& work) {
    document.handWork().restore(work);
    if (document.handWork().ownOrder(document.viewState().graph()))
        document.orderState().chooseOwnOrder();
}

} // namespace

bool Workspace::offerRecovery() {
    const std::vector<AbandonedJournal> journals = findAbandonedJournals();
    if (journals.empty())
        return false;
    QString question = "Netwright ended before these edits were saved.\n";
    for (const AbandonedJournal& journal : journals)
        question += "\n" + describeJournal(journal);
    QMessageBox* box =
        makeQuestion(window(), "Recover Edits", question, QMessageBox::Ok | QMessageBox::Discard | QMessageBox::Cancel);
    box->button(QMessageBox::Ok)->setText("Recover");
    box->button(QMessageBox::Discard)->setText("Discard");
    box->button(QMessageBox::Cancel)->setText("Later");
    box->setDefaultButton(QMessageBox::Ok);
    connect(box, &QMessageBox::buttonClicked, this, [this, box, journals](QAbstractButton* button) {
        for (const AbandonedJournal& journal : journals)
            if (box->standardButton(button) == QMessageBox::Ok)
                recover(journal);
            else if (box->standardButton(button) == QMessageBox::Discard)
                journal.discard();
    });
    box->open();
    return true;
}

void Workspace::recover(const AbandonedJournal& journal) {
    auto* job = new Job;
    QWidget* waiting = addWaitingTab(job, "Recovering", "edits");
    const QString kept = "\n\nThe edits are kept, and File › Recover Edits offers them again.";
    job->start(
        [folder = journal.path](const std::stop_token& stop) {
            return recoverJournal(folder, RunWorker({}, stop).runtime());
        },
        [this, waiting, journal, kept](const Recovery& recovery) {
            const QString path = fromPath(recovery.label.path);
            // The file that was being edited is often the one that the program is started with again.
            for (int index = count(); index-- > 0;)
                if (auto* tab = qobject_cast<Page*>(widget(index));
                    tab && !path.isEmpty() && tab->document().path() == path && !tab->document().history().canUndo() &&
                    !tab->document().history().canRedo() && !tab->document().hasUnsavedWork())
                    discard(tab);
            auto* recovered = new Page(recovery.replay.history, path, toQt(recovery.label.name));
            fill(waiting, recovered);
            const bool isWhole = recovery.replay.shortfall.empty();
            restoreHandWork(recovered->document(), recovery.handWork);
            if (isWhole)
                recovered->recorder().takeOver(journal.folder);
            const QString caveats = toQt(joined(recovery.caveats, "\n\n"));
            if (!isWhole)
                return showMessage(recovered, "Not all edits were recovered",
                                   (toQt(recovery.replay.shortfall) + "\n\n" + caveats).trimmed() + kept);
            if (!caveats.isEmpty())
                showMessage(recovered, "Look the recovered model over before saving it", caveats);
            Q_EMIT announced(
                toQt("Recovered " + counted(static_cast<std::int64_t>(recovery.replay.history.position()), "edit")));
        },
        [this, waiting, kept](const QString& message) {
            discard(waiting);
            showMessage(window(), "The edits were not recovered", message + kept);
        });
}

void Workspace::reload(Page& page, bool withEdits) {
    Document& stale = page.document();
    if (stale.editJob().isRunning())
        return Q_EMIT announced("Still working on the last action.");
    const auto unsaved = editsSince(stale.history(), stale.savedVersion());
    std::vector<History::Entry> edits(unsaved.begin(), withEdits ? unsaved.end() : unsaved.begin());
    for (History::Entry& edit : edits)
        edit.files.clear();
    stale.editJob().start(
        [source = toPath(stale.path()), edits](const std::stop_token& stop) {
            return replayOnto(openHistory(source, stop), edits, RunWorker({}, stop).runtime());
        },
        [this, &page, carriesAll = edits.size() == unsaved.size()](const Replay& replay) {
            auto* fresh = new Page(replay.history, page.document().path(), page.document().name());
            adopt(fresh, indexOf(&page) + 1);
            setCurrentWidget(fresh);
            fresh->setFocus();
            const ResolvedHandWork handWork = resolved(
                addressed(page.document().handWork().all(), page.document().model()), fresh->document().model());
            restoreHandWork(fresh->document(), handWork.work);
            if (!replay.shortfall.empty())
                showMessage(fresh, "Not all edits were replayed",
                            toQt(replay.shortfall) + "\n\nThe tab beside this one still has all of your edits.");
            else if (carriesAll && !handWork.isWhole)
                showMessage(fresh, "Not all of your work was carried over",
                            "The file no longer has some nodes of your own order or of the device placement.\n\n"
                            "The tab beside this one still has them.");
            else if (carriesAll)
                discard(&page);
        },
        [&stale](const QString& message) { stale.messenger().reportFailure("The file was not reloaded", message); });
}

} // namespace netwright
