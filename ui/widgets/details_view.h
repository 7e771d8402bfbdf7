#pragma once

#include <QLineEdit>
#include <QPointer>
#include <QTextBrowser>

namespace netwright {

/// A page of headings, facts and links, whose text can be selected and copied. It is built from plain strings, never
/// from markup, so nothing in a model can format it.
class DetailsView : public QTextBrowser {
    Q_OBJECT

public:
    using Action = std::function<void()>;

    /// Some text, which is a link if it has an action.
    struct Piece {
        QString text;
        Action action;
    };

    /// Text to type over, with what to show while it is empty.
    struct Entry {
        QString text;
        QString placeholder;
    };
    using Commit = std::function<void(const QString&)>;

    explicit DetailsView(QWidget* parent = nullptr);
    bool isEditing() const { return !m_editor.isNull(); }

    /// Replaces the page with what `build` adds.
    void compose(const std::function<void()>& build);

    void addTitle(const QString& title);
    void addHeading(const QString& heading, const QColor& colour = {});
    void addNote(const QString& note, const QColor& colour = {});
    /// Facts that follow each other share one table.
    void addFact(const QString& name, const Piece& value, const QString& hint = {});
    /// A fact that turns into a line to type in when it is clicked. Enter commits it, and Escape does not.
    void addField(const QString& name, const Entry& entry, const Commit& commit);
    /// A line with a muted one below it, beside a coloured bar.
    void addCard(const QColor& bar, const Piece& title, const std::vector<Piece>& details);
    /// For text that ships with the program, never for text from a model.
    void addMarkdown(const QString& markdown);

protected:
    bool event(QEvent* event) override;

private:
    void edit(int position, const QString& name, const Entry& entry, const Commit& commit);
    QTextCursor newBlock(int topMargin);
    QTextTable* newTable(int columns, const QTextTableFormat& format);
    void write(QTextCursor& cursor, const Piece& piece, const QColor& colour, double scale = 1, bool bold = false);

    std::vector<Action> m_actions;
    QTextTable* m_facts = nullptr;
    QPointer<QLineEdit> m_editor;
};

} // namespace netwright
