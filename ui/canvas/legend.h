#pragma once

#include <QDialog>

namespace netwright {

/// Says what the canvas's colours and marks mean, beside samples that the canvas's own code paints.
class Legend : public QDialog {
    Q_OBJECT

public:
    explicit Legend(QWidget* parent);
};

} // namespace netwright
