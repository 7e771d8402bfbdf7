#pragma once

#include "core/recipes/loan.h"

#include <QFrame>
#include <QTimer>

namespace netwright {

/// Stands above a model for as long as a Python program waits to get it back.
class LoanBar : public QFrame {
    Q_OBJECT

public:
    explicit LoanBar(Loan loan);

    const Loan& loan() const { return m_loan; }
    bool isAwaited() const { return !m_isReturned && m_loan.isAwaited(); }
    void noteReturned();

Q_SIGNALS:
    void returnWanted();

private:
    Loan m_loan;
    bool m_isReturned = false;
    QTimer m_look;
};

} // namespace netwright
