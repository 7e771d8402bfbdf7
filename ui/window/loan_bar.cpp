#include "ui/window/loan_bar.h"

#include "ui/widgets/basics.h"

#include <QHBoxLayout>

namespace netwright {

LoanBar::LoanBar(Loan loan) : m_loan(std::move(loan)) {
    setObjectName("notice");
    auto* giveBack = new QPushButton("Return to Python");
    giveBack->setObjectName("returnToPython");
    giveBack->setProperty("role", "primary");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 6, 8, 6);
    row->addWidget(makeLabel("Python is waiting. When you close this model, it gets it back with your edits."), 1);
    row->addWidget(giveBack);
    connect(giveBack, &QPushButton::clicked, this, &LoanBar::returnWanted);

    connect(&m_look, &QTimer::timeout, this, [this] { setHidden(!isAwaited()); });
    m_look.start(500);
}

void LoanBar::noteReturned() {
    m_isReturned = true;
    hide();
}

} // namespace netwright
