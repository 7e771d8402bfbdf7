#include "ui/widgets/details_view.h"

#include "ui/theme.h"

#include <QAction>
#include <QApplication>
#include <QKeyEvent>
#include <QScrollBar>
#include <QTextDocumentFragment>
#include <QTextTable>

namespace netwright {
namespace {

constexpr int longestPiece = 4000;

QTextTableFormat tableFormat(int topMargin) {
    QTextTableFormat format;
    format.setBorder(0);
    format.setCellSpacing(0);
    format.setCellPadding(0);
    format.setTopMargin(topMargin);
    format.setWidth(QTextLength(QTextLength::PercentageLength, 100));
    return format;
}

} // namespace

DetailsView::DetailsView(QWidget* parent) : QTextBrowser(parent) {
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    document()->setDocumentMargin(14);
    document()->setUndoRedoEnabled(false);
    // Queued, because following a link usually rebuilds the page that is still handling the click.
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        if (const std::size_t index = url.path().toULongLong(); url.scheme() == "action" && index < m_actions.size())
            QMetaObject::invokeMethod(this, m_actions[index], Qt::QueuedConnection);
    });
}

void DetailsView::compose(const std::function<void()>& build) {
    if (m_editor)
        std::exchange(m_editor, nullptr)->close();
    clear();
    m_actions.clear();
    m_facts = nullptr;
    QTextCursor batch(document());
    batch.beginEditBlock();
    build();
    batch.endEditBlock();
    moveCursor(QTextCursor::Start);
}

QTextCursor DetailsView::newBlock(int topMargin) {
    m_facts = nullptr;
    QTextCursor cursor(document());
    cursor.movePosition(QTextCursor::End);
    QTextBlockFormat format;
    format.setTopMargin(cursor.atStart() ? 0 : topMargin);
    // A table leaves an empty block after it.
    cursor.atBlockStart() ? cursor.setBlockFormat(format) : cursor.insertBlock(format, {});
    return cursor;
}

QTextTable* DetailsView::newTable(int columns, const QTextTableFormat& format) {
    m_facts = nullptr;
    QTextCursor end(document());
    end.movePosition(QTextCursor::End);
    return end.insertTable(1, columns, format);
}

void DetailsView::write(QTextCursor& cursor, const Piece& piece, const QColor& colour, double scale, bool bold) {
    QTextCharFormat format;
    format.setForeground(colour);
    format.setFontPointSize(font().pointSizeF() * scale);
    format.setFontWeight(bold ? QFont::Bold : QFont::Normal);
    if (piece.action) {
        format.setAnchor(true);
        format.setAnchorHref(QString("action:%1").arg(m_actions.size()));
        format.setForeground(Theme::current().accent);
        m_actions.push_back(piece.action);
    }
    QString shown = piece.text.size() > longestPiece ? piece.text.left(longestPiece) + "…" : piece.text;
    cursor.insertText(shown.remove('\r').replace('\n', QChar::LineSeparator), format);
}

void DetailsView::addTitle(const QString& title) {
    QTextCursor cursor = newBlock(14);
    write(cursor, {title}, Theme::current().text, 1.3, true);
}

void DetailsView::addHeading(const QString& heading, const QColor& colour) {
    // In a table, because Qt ignores the margin of a block that follows one.
    QTextCursor cursor = newTable(1, tableFormat(document()->isEmpty() ? 0 : 16))->firstCursorPosition();
    write(cursor, {heading}, colour.isValid() ? colour : Theme::current().text, 1, true);
}

void DetailsView::addNote(const QString& note, const QColor& colour) {
    QTextCursor cursor = newBlock(4);
    write(cursor, {note}, colour.isValid() ? colour : Theme::current().muted);
}

void DetailsView::addFact(const QString& name, const Piece& value, const QString& hint) {
    if (m_facts) {
        m_facts->appendRows(1);
    } else {
        QTextTableFormat format = tableFormat(3);
        format.setColumnWidthConstraints(
            {QTextLength(QTextLength::PercentageLength, 42), QTextLength(QTextLength::PercentageLength, 58)});
        m_facts = newTable(2, format);
    }
    const Theme& theme = Theme::current();
    for (const int column : {0, 1}) {
        QTextTableCell cell = m_facts->cellAt(m_facts->rows() - 1, column);
        QTextTableCellFormat format;
        format.setTopPadding(4);
        format.setRightPadding(column == 0 ? 8 : 0);
        cell.setFormat(format);
        QTextCursor cursor = cell.firstCursorPosition();
        write(cursor, column == 0 ? Piece{name} : value, column == 0 ? theme.muted : theme.text);
        if (column == 1 && !hint.isEmpty())
            write(cursor, {" " + hint}, theme.muted, 0.9);
    }
}

void DetailsView::addField(const QString& name, const Entry& entry, const Commit& commit) {
    const std::size_t action = m_actions.size();
    addFact(name, {entry.text.isEmpty() ? entry.placeholder : entry.text, [] {}});
    const QTextTableCell cell = m_facts->cellAt(m_facts->rows() - 1, 1);
    m_actions[action] = [this, position = cell.firstPosition(), name, entry, commit] {
        edit(position, name, entry, commit);
    };
    QTextCursor text = cell.firstCursorPosition();
    text.setPosition(cell.lastPosition(), QTextCursor::KeepAnchor);
    QTextCharFormat format;
    format.setForeground(entry.text.isEmpty() ? Theme::current().muted : Theme::current().text);
    format.setUnderlineStyle(QTextCharFormat::DotLine);
    format.setUnderlineColor(Theme::current().muted);
    format.setToolTip("Click to edit");
    text.mergeCharFormat(format);
}

void DetailsView::edit(int position, const QString& name, const Entry& entry, const Commit& commit) {
    QTextCursor cursor(document());
    cursor.setPosition(position);
    const QRect place = cursorRect(cursor);
    auto* line = new QLineEdit(viewport());
    m_editor = line;
    line->setAttribute(Qt::WA_DeleteOnClose);
    line->setAccessibleName(name);
    line->setMaxLength(INT_MAX);
    line->setText(entry.text);
    line->setPlaceholderText(entry.placeholder);
    line->setGeometry(place.left() - 8, place.center().y() - line->sizeHint().height() / 2,
                      viewport()->width() - place.left(), line->sizeHint().height());
    line->show();
    line->setFocus();
    line->selectAll();
    line->addAction("Cancel", Qt::Key_Escape, line,
                    [line, entry] {
                        line->setText(entry.text);
                        line->close();
                    })
        ->setShortcutContext(Qt::WidgetShortcut);
    // Leaving the line commits it too, as in a spreadsheet.
    const auto finish = [line, entry, commit] {
        QObject::disconnect(qApp, nullptr, line, nullptr);
        line->blockSignals(true);
        line->close();
        if (line->text() != entry.text)
            commit(line->text());
    };
    connect(line, &QLineEdit::returnPressed, line, finish);
    connect(qApp, &QApplication::focusChanged, line, [line, finish](QWidget* left, QWidget* entered) {
        if (left == line && entered && line->isVisible())
            finish();
    });
    connect(verticalScrollBar(), &QScrollBar::valueChanged, line,
            [this, line, cursor] { line->move(line->x(), cursorRect(cursor).center().y() - line->height() / 2); });
}

bool DetailsView::event(QEvent* event) {
    // Selected text is copied in place of the selected nodes.
    if (event->type() == QEvent::ShortcutOverride && static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy) &&
        textCursor().hasSelection()) {
        event->accept();
        return true;
    }
    // The Enter that ends a line must not follow the link under it again.
    return (event->type() == QEvent::KeyPress && m_editor) || QTextBrowser::event(event);
}

void DetailsView::addCard(const QColor& bar, const Piece& title, const std::vector<Piece>& details) {
    QTextTableFormat table = tableFormat(8);
    table.setBorderCollapse(true);
    QTextTableCell cell = newTable(1, table)->cellAt(0, 0);
    QTextTableCellFormat format;
    format.setLeftBorder(3);
    format.setLeftBorderBrush(bar);
    format.setLeftBorderStyle(QTextFrameFormat::BorderStyle_Solid);
    format.setLeftPadding(9);
    cell.setFormat(format);
    QTextCursor cursor = cell.firstCursorPosition();
    write(cursor, title, Theme::current().text);
    if (!details.empty())
        write(cursor, {"\n"}, Theme::current().muted, 0.92);
    for (const Piece& detail : details)
        write(cursor, detail, Theme::current().muted, 0.92);
}

void DetailsView::addMarkdown(const QString& markdown) {
    QTextCursor cursor = newBlock(6);
    const int start = cursor.position();
    cursor.insertFragment(QTextDocumentFragment::fromMarkdown(
        markdown,
        QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectCommonMark) | QTextDocument::MarkdownNoHTML));
    // Formulas come as blocks of code, which would run off the edge, and links lead to pages that are not here.
    cursor.setPosition(start, QTextCursor::KeepAnchor);
    QTextBlockFormat wrapping;
    wrapping.setNonBreakableLines(false);
    cursor.mergeBlockFormat(wrapping);
    QTextCharFormat plain;
    plain.setAnchor(false);
    plain.setAnchorHref("");
    plain.setFontUnderline(false);
    plain.setForeground(Theme::current().text);
    plain.setFontPointSize(font().pointSizeF() * 0.95);
    cursor.mergeCharFormat(plain);
}

} // namespace netwright
