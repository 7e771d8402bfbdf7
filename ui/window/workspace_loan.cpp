// The tab of a model that a Python program has lent to the window.

#include "ui/text.h"
#include "ui/window/workspace.h"

namespace netwright {

void Workspace::openLent(const Loan& loan, const Loan::Lent& lent) {
    auto* opened = new Page(lent.history, "", toLine(lent.name));
    opened->document().noteKeptElsewhere(opened->document().version());
    if (loan.isAwaited())
        connect(&opened->showLoan(loan), &LoanBar::returnWanted, this, [this, opened] { close(indexOf(opened)); });
    adopt(opened, count());
    setCurrentWidget(opened);
    opened->setFocus();
}

void Workspace::giveBack(Page& page, const std::function<void()>& then) {
    Document& document = page.document();
    const auto send = [&page, &document, then] {
        document.saveJob().start(
            [loan = page.loanBar()->loan(), history = document.history()](const std::stop_token& stop) {
                // The program could not collect edits that were made after it had stopped waiting.
                if (!loan.isAwaited())
                    return VersionPtr();
                loan.giveBack(history, stop);
                return history.current();
            },
            [&page, &document, then](const VersionPtr& returned) {
                page.loanBar()->noteReturned();
                if (returned)
                    document.noteKeptElsewhere(returned);
                then();
            },
            [&page, &document](const QString& message) {
                page.loanBar()->noteReturned();
                document.messenger().reportFailure("The model was not returned to Python",
                                                   message + "\n\nSave it to keep your edits.");
            });
    };
    askIfUnfit(page, "Return", send);
}

} // namespace netwright
