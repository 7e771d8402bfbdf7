#pragma once

#include "core/edits/onnx/target/split.h"
#include "ui/document/document.h"
#include "ui/widgets/details_view.h"

#include <QDialog>
#include <QRadioButton>
#include <QSpinBox>

class QPushButton;

namespace netwright {

/// Colours the parts that a split would make, lists what crosses between them, and writes them to a folder.
class SplitDialog : public QDialog {
    Q_OBJECT

public:
    SplitDialog(Document& document, QWidget* parent);

    void accept() override;
    void done(int result) override;

private:
    void preview();
    void showParts(const std::vector<ModelPart>& parts);
    void write(const QString& folder);

    QPointer<Document> m_document;
    QRadioButton* m_byTarget = new QRadioButton;
    QRadioButton* m_byWeight = new QRadioButton("Into parts of equal weight:");
    QSpinBox* m_count = new QSpinBox;
    DetailsView* m_details = new DetailsView;
    QPushButton* m_write = nullptr;
    std::vector<ModelPart> m_parts;
    Job m_job;
};

} // namespace netwright
