#include "ui/manual/manual_browser.h"

#include "ui/settings.h"
#include "ui/theme.h"

#include <QDir>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextTable>
#include <map>
#include <ranges>

namespace netwright {
namespace {

constexpr int pageMargin = 28;
const QString searchPage = "search";

QString anchorFor(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

QString textOfFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : "This page of the manual is missing.";
}

/// The first line of prose that has the word, as plain text in Markdown.
QString excerptOf(const QString& section, const QString& word) {
    static const QRegularExpression targetOfLink(R"([]][(][^)]*[)])");
    static const QRegularExpression markup(R"([][`*|<>#\\])");
    for (QString line : section.split('\n').mid(1))
        if (line.remove(targetOfLink).contains(word, Qt::CaseInsensitive))
            return "… " + line.replace(markup, " ").simplified() + " …";
    return {};
}

QString resultsOfSearch(const QString& query) {
    constexpr int mostResults = 25;
    static const QRegularExpression startOfSection("^(?=#+ )", QRegularExpression::MultilineOption);
    const auto headingOf = [](const QString& section) { return section.section('\n', 0, 0).section(' ', 1); };
    const QStringList words = query.split(' ');
    std::multimap<qsizetype, QString, std::greater<>> ranked;
    for (const QFileInfo& file : QDir(settings::manualFolder()).entryInfoList({"*.md"})) {
        const QStringList sections = textOfFile(file.filePath()).split(startOfSection, Qt::SkipEmptyParts);
        for (const QString& section : sections) {
            if (!std::ranges::all_of(words,
                                     [&](const QString& word) { return section.contains(word, Qt::CaseInsensitive); }))
                continue;
            const QString heading = headingOf(section);
            qsizetype score = 3 * section.count(query, Qt::CaseInsensitive);
            for (const QString& word : words)
                score += heading.contains(word, Qt::CaseInsensitive) ? 20 : 0;
            const QString page = &section == &sections.front() ? "" : headingOf(sections.front()) + ": ";
            ranked.emplace(score, QString("#### [%1](%2#%3)\n\n%4\n\n")
                                      .arg(page + heading, file.fileName(), anchorFor(heading),
                                           excerptOf(section, words.front())));
        }
    }
    QString results = ranked.empty() ? "No section has all of those words." : "";
    for (const QString& result : ranked | std::views::values | std::views::take(mostResults))
        results += result;
    return "# Search\n\n" + results;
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
    connect(this, &QTextBrowser::sourceChanged, this, [this](const QUrl& page) {
        m_page = page;
        styleBlocks();
        fitImages();
        if (page.hasFragment())
            scrollToAnchor(page.fragment());
    });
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
            // What a command prints stands under it, indented and unshaded.
            if (format.stringProperty(QTextFormat::BlockCodeLanguage) == "text")
                format.setLeftMargin(pageMargin);
            else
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
    // The first page is laid out before its address is known.
    if (m_page.isEmpty())
        return;
    const QString placeholder(QChar::ObjectReplacementCharacter);
    for (QTextCursor cursor = document()->find(placeholder); !cursor.isNull();
         cursor = document()->find(placeholder, cursor)) {
        QTextImageFormat image = cursor.charFormat().toImageFormat();
        const QImage natural(m_page.resolved(QUrl(image.name())).toLocalFile());
        const int fitting = std::min(natural.width(), width() - 3 * pageMargin);
        if (fitting <= 0)
            continue;
        // Left to scale it itself, Qt would drop pixels.
        QImage smooth = natural.scaledToWidth(qRound(fitting * devicePixelRatio()), Qt::SmoothTransformation);
        smooth.setDevicePixelRatio(devicePixelRatio());
        document()->addResource(QTextDocument::ImageResource, QUrl(image.name()), smooth);
        image.setWidth(smooth.deviceIndependentSize().width());
        image.setHeight(smooth.deviceIndependentSize().height());
        cursor.setCharFormat(image);
    }
}

} // namespace netwright
