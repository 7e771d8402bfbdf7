#include "core/transform/size_names.h"
#include "ui/dialogs/field.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include <QCheckBox>
#include <QFormLayout>
#include <QScrollArea>
#include <ranges>

namespace netwright {
namespace {

class ChoicesField : public Field {
public:
    ChoicesField(const Parameter& parameter, const std::vector<std::string>& start) : m_names(parameter.choices) {
        auto* grid = new QGridLayout(this);
        grid->setContentsMargins(0, 0, 0, 0);
        grid->setColumnStretch(1, 1);
        grid->setColumnMinimumWidth(1, fontMetrics().averageCharWidth() * 52);
        grid->setColumnMinimumWidth(2, fontMetrics().horizontalAdvance("removes 10,000 nodes"));
        for (int row = 0;
             const auto& [name, explanation] : std::views::zip(parameter.choices, parameter.explanations)) {
            QCheckBox* box = m_boxes.emplace_back(new QCheckBox(toQt(name)));
            box->setObjectName(toQt(name));
            box->setChecked(std::ranges::contains(start, name));
            QLabel* effect = m_effects.emplace_back(makeLabel({}, "heading"));
            effect->setObjectName(toQt(name + " effect"));
            effect->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
            grid->addWidget(box, row, 0);
            grid->addWidget(makeLabel(toQt(explanation), "muted"), row, 1);
            grid->addWidget(effect, row++, 2);
            connect(box, &QCheckBox::toggled, this, &Field::changed);
        }
    }

    std::optional<Argument> argument() const override {
        std::vector<std::string> ticked;
        for (const auto& [name, box] : std::views::zip(m_names, m_boxes))
            if (box->isChecked())
                ticked.push_back(name);
        return ticked;
    }

    /// A note on a choice starts with its name and a colon.
    void takeNotes(std::vector<std::string>& notes) override {
        for (const auto& [name, effect] : std::views::zip(m_names, m_effects)) {
            const auto own =
                std::ranges::find_if(notes, [&](const std::string& note) { return note.starts_with(name + ": "); });
            effect->setText(own == notes.end() ? "" : toQt(own->substr(name.size() + 2)));
            if (own != notes.end())
                notes.erase(own);
        }
    }

    bool isWide() const override { return true; }

private:
    std::vector<std::string> m_names;
    std::vector<QCheckBox*> m_boxes;
    std::vector<QLabel*> m_effects;
};

class SizesField : public Field {
public:
    explicit SizesField(const Model& model) {
        constexpr std::size_t mostShown = 200;
        constexpr int mostInView = 8;
        const std::vector<std::string> names = sizeNamesOf(model, sizeNamesOf(model, false).empty());
        auto* rows = new QWidget;
        auto* form = new QFormLayout(rows);
        form->setContentsMargins(0, 0, 0, 0);
        for (const std::string& name : names | std::views::take(mostShown)) {
            auto* line = new QLineEdit;
            line->setAccessibleName(toLine(name));
            line->setPlaceholderText("A number or a new name");
            QLabel* label = makeLabel(toLine(name));
            label->setWordWrap(false);
            form->addRow(label, line);
            connect(line, &QLineEdit::textChanged, this, &Field::changed);
            m_lines.emplace_back(name, line);
        }
        auto* scroller = new QScrollArea;
        scroller->setWidget(rows);
        scroller->setWidgetResizable(true);
        scroller->setFrameShape(QFrame::NoFrame);
        scroller->setFocusPolicy(Qt::NoFocus);
        scroller->setMinimumHeight(std::min(form->rowCount(), mostInView) * (fontMetrics().height() + 22));
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins(0, 0, 0, 0);
        layout->addWidget(scroller);
        setFocusProxy(m_lines.empty() ? nullptr : m_lines.front().second);
    }

    std::optional<Argument> argument() const override {
        NameMap sizes;
        for (const auto& [name, line] : m_lines)
            if (!line->text().trimmed().isEmpty())
                sizes[name] = line->text().trimmed().toStdString();
        return sizes.empty() ? std::nullopt : std::optional<Argument>(sizes);
    }

    bool isWide() const override { return true; }

private:
    std::vector<std::pair<std::string, QLineEdit*>> m_lines;
};

} // namespace

Field* makeChoicesField(const Parameter& parameter, const std::vector<std::string>& start) {
    return new ChoicesField(parameter, start);
}

Field* makeSizesField(const Model& model) {
    return new SizesField(model);
}

} // namespace netwright
