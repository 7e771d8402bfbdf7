#include "ui/manual/manual_browser.h"

#include "ui/settings.h"
#include "ui/theme.h"

#include <QDir>
#include <QImageReader>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextTable>

namespace netwright {
namespace {

constexpr int pageMargin = 28;
const QString searchPage = "search";

QString anchorFor(QString heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

QString textOfFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : "This page of the manual is missing.";
}

QString resultsOfSearch(const QString& query) {
    static const QRegularExpression startOfSection("^(?=#+ )", QRegularExpression::MultilineOption);
    const QStringList words = query.split(' ');
    QString results;
    for (const QFileInfo& file : QDir(settings::manualFolder()).entryInfoList({"*.md"})) {
        const QStringList sections = textOfFile(file.filePath()).split(startOfSection, Qt::SkipEmptyParts);
        QStringList links;
        for (const QString& section : sections)
            if (std::ranges::all_of(words,
                                    [&](const QString& word) { return section.contains(word, Qt::CaseInsensitive); })) {
                const QString heading = section.section('\n', 0, 0).section(' ', 1);
                links.append(QString("[%1](%2#%3)").arg(heading, file.fileName(), anchorFor(heading)));
            }
        if (!links.isEmpty())
            results +=
                QString("**%1**: %2\n\n").arg(sections.front().section('\n', 0, 0).section(' ', 1), links.join(" · "));
    }
    return "# Search\n\n" + (results.isEmpty() ? "No section has all of those words." : results);
}

void styleTable(QTextTable& table) {
    QTextTableFormat format = table.format();
    format.setBorderCollapse(true);
    format.setBorder(1);
    format.setBorderBrush(Theme::current().border);
    format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
    format.setCellPadding(5);
    format.setBottomMargin(10);
    table.setFormat(format);
}

} // namespace

ManualBrowser::ManualBrowser() {
    setAccessibleName("Manual");
    setOpenLinks(false);
    setFrameShape(QFrame::NoFrame);
    QFont larger = font();
    larger.setPointSizeF(larger.pointSizeF() * 1.1);
    document()->setDefaultFont(larger);
    document()->setDocumentMargin(pageMargin);
}

QUrl ManualBrowser::addressOfSearch(const QString& words) {
    // Qt tells pages apart by their paths alone.
    return QUrl::fromLocalFile(QString("%1/%2 %3").arg(settings::manualFolder(), searchPage, words.toUtf8().toHex()));
}

QVariant ManualBrowser::loadResource(int type, const QUrl& name) {
    if (type == QTextDocument::ImageResource)
        return QTextBrowser::loadResource(type, name);
    if (name.fileName().startsWith(searchPage + " "))
        return resultsOfSearch(QString::fromUtf8(QByteArray::fromHex(name.fileName().section(' ', 1).toUtf8())));
    const QString content = textOfFile(name.toLocalFile());
    return name.fileName().endsWith(".md") ? content : "````\n" + content + "\n````\n";
}

void ManualBrowser::doSetSource(const QUrl& name, QTextDocument::ResourceType type) {
    QTextBrowser::doSetSource(name, type);
    styleBlocks();
    fitImages();
    if (name.hasFragment())
        scrollToAnchor(name.fragment());
}

void ManualBrowser::resizeEvent(QResizeEvent* event) {
    QTextBrowser::resizeEvent(event);
    fitImages();
}

void ManualBrowser::styleBlocks() {
    QTextCursor whole(document());
    whole.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        QTextCursor cursor(block);
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(format.headingLevel() > 1 ? 22 : 0);
            format.setBottomMargin(8);
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({anchorFor(block.text())});
            cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(anchor);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage)) {
            format.setBackground(Theme::current().hover);
            format.setNonBreakableLines(false);
        } else {
            format.setLineHeight(block.text().contains(QChar::ObjectReplacementCharacter) ? 100 : 118,
                                 QTextBlockFormat::ProportionalHeight);
        }
        cursor.setBlockFormat(format);
    }
    for (QTextFrame* frame : document()->rootFrame()->childFrames())
        if (auto* table = qobject_cast<QTextTable*>(frame))
            styleTable(*table);
    whole.endEditBlock();
}

void ManualBrowser::fitImages() {
    const QString placeholder(QChar::ObjectReplacementCharacter);
    for (QTextCursor cursor = document()->find(placeholder); !cursor.isNull();
         cursor = document()->find(placeholder, cursor)) {
        QTextImageFormat image = cursor.charFormat().toImageFormat();
        const QSize natural = QImageReader(source().resolved(QUrl(image.name())).toLocalFile()).size();
        const int fitting = std::min(natural.width(), width() - 3 * pageMargin);
        if (!natural.isValid() || fitting <= 0)
            continue;
        image.setWidth(fitting);
        image.setHeight(static_cast<double>(natural.height()) * fitting / natural.width());
        cursor.setCharFormat(image);
    }
}

} // namespace netwright
