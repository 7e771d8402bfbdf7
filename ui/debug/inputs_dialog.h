#pragma once

#include "ui/debug/debugger.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace netwright {

/// Where each input comes from, and how the model is run. It only closes on inputs that fit.
class InputsDialog : public QDialog {
    Q_OBJECT

public:
    InputsDialog(Document& document, QWidget* parent);

private:
    QFormLayout* addSection(const QString& heading);
    void addSources();
    void addSizes();
    void addSteps();
    StepPlan steps() const;
    void addPictureOptions();
    void addRunOptions();
    QLayout* withBrowsing(QLineEdit* line, const QString& filter);
    InputChoices choices() const;
    void refreshPlaceholders();
    void confirm();

    Document& m_document;
    QVBoxLayout* m_sections = new QVBoxLayout;
    QLineEdit* m_file = new QLineEdit;
    std::vector<std::pair<ValueId, QLineEdit*>> m_sources;
    std::vector<std::pair<std::string, QLineEdit*>> m_sizes;
    QSpinBox* m_seed = new QSpinBox;
    QComboBox* m_layout = new QComboBox(this);
    QComboBox* m_scaling = new QComboBox(this);
    QComboBox* m_fit = new QComboBox(this);
    QLineEdit* m_means = new QLineEdit(this);
    QLineEdit* m_deviations = new QLineEdit(this);
    QSpinBox* m_steps = new QSpinBox;
    /// For each input, the output that it is fed from, after an entry for none.
    std::vector<std::pair<ValueId, QComboBox*>> m_feedBack;
    QLineEdit* m_library = new QLineEdit;
    QCheckBox* m_blueFirst = new QCheckBox("Blue first (BGR)", this);
    QCheckBox* m_optimize = new QCheckBox("Let ONNX Runtime optimise the graph");
    QSpinBox* m_budget = new QSpinBox;
    QSpinBox* m_timeLimit = new QSpinBox;
    QLabel* m_complaint;
    Job m_job;
};

} // namespace netwright
