#include "ui/window/start_page.h"

#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace netwright {
namespace {

QPushButton* makeCard(const Example& example, int height) {
    auto* card = new QPushButton;
    card->setProperty("role", "example");
    card->setAccessibleName(example.title);
    card->setCursor(Qt::PointingHandCursor);
    card->setFixedHeight(card->fontMetrics().height() * height + 30);
    auto* lines = new QVBoxLayout(card);
    lines->setContentsMargins(14, 11, 14, 8);
    lines->setSpacing(3);
    lines->addWidget(makeLabel(example.title, "heading"));
    lines->addWidget(makeLabel(example.description, "muted"));
    lines->addStretch();
    return card;
}

} // namespace

std::vector<Example> bundledExamples() {
    const QDir folder(settings::examplesFolder());
    QFile index(folder.filePath("index.json"));
    std::vector<Example> examples;
    if (index.open(QIODevice::ReadOnly))
        for (const auto entry : QJsonDocument::fromJson(index.readAll()).array()) {
            const QJsonObject fields = entry.toObject();
            examples.push_back({folder.filePath(fields["file"].toString()), fields["title"].toString(),
                                fields["description"].toString()});
        }
    return examples;
}

std::vector<Example> bundledLessons() {
    static std::vector<Example> lessons;
    if (!lessons.empty())
        return lessons;
    for (const QFileInfo& entry :
         QDir(settings::examplesFolder() + "/../lessons").entryInfoList({"*.json"}, QDir::Files, QDir::Name))
        if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly)) {
            const QJsonObject fields = QJsonDocument::fromJson(file.readAll()).object();
            lessons.push_back(
                {entry.filePath(), fields["title"].toString(entry.completeBaseName()), fields["summary"].toString()});
        }
    return lessons;
}

StartPage::StartPage(QAction* open, QWidget* parent) : QScrollArea(parent) {
    setObjectName("startPage");
    setAccessibleName("Start page");
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    auto* content = new QWidget;
    content->setMaximumWidth(1060);
    m_column = new QVBoxLayout(content);
    m_column->setSpacing(10);

    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/netwright.svg").pixmap(56, 56));
    auto* names = new QVBoxLayout;
    names->setSpacing(0);
    names->addWidget(makeLabel("Netwright", "banner"));
    names->addWidget(makeLabel(
        "See, debug and edit neural-network graphs. Drop a model here: ONNX, TensorFlow Lite, torch.export and more.",
        "muted"));
    QPushButton* openButton = makeActionButton("Open a Model…", open);
    openButton->setProperty("role", "primary");
    auto* banner = new QHBoxLayout;
    banner->setSpacing(16);
    banner->addWidget(logo);
    banner->addLayout(names, 1);
    banner->addWidget(openButton);
    m_column->addLayout(banner);

    m_column->addSpacing(22);
    const auto addCards = [this](const QString& heading, const std::vector<Example>& examples,
                                 void (StartPage::*chosen)(const QString&), int lines) {
        m_column->addWidget(makeLabel(heading, "heading"));
        auto* grid = new QGridLayout;
        for (int index = 0; const Example& example : examples) {
            QPushButton* card = makeCard(example, lines);
            connect(card, &QPushButton::clicked, this,
                    [this, chosen, path = example.path] { Q_EMIT(this->*chosen)(path); });
            grid->addWidget(card, index / 4, index % 4);
            ++index;
        }
        m_column->addLayout(grid);
    };
    addCards("Examples", bundledExamples(), &StartPage::exampleChosen, 4);
    m_column->addSpacing(10);
    addCards("Lessons on execution order", bundledLessons(), &StartPage::lessonChosen, 3);
    refreshRecentFiles();

    auto* page = new QWidget;
    auto* centred = new QGridLayout(page);
    centred->addWidget(content, 1, 1);
    centred->setColumnStretch(0, 1);
    centred->setColumnStretch(1, 100);
    centred->setColumnStretch(2, 1);
    centred->setRowStretch(0, 2);
    centred->setRowStretch(2, 3);
    setWidget(page);
}

void StartPage::refreshRecentFiles() {
    delete std::exchange(m_recent, new QWidget);
    m_column->addWidget(m_recent);
    auto* list = new QGridLayout(m_recent);
    list->setContentsMargins(0, 14, 0, 0);
    list->setVerticalSpacing(2);
    list->setColumnStretch(1, 1);
    const QStringList files = settings::recentFiles().mid(0, 6);
    if (!files.isEmpty())
        list->addWidget(makeLabel("Recent", "heading"), 0, 0);
    for (int row = 1; const QString& path : files) {
        auto* link = new QPushButton(toCaption(QFileInfo(path).fileName()));
        link->setProperty("role", "link");
        connect(link, &QPushButton::clicked, this, [this, path] { Q_EMIT fileChosen(path); });
        list->addWidget(link, row, 0, Qt::AlignLeft);
        list->addWidget(makeLabel(QDir::toNativeSeparators(QFileInfo(path).absolutePath()), "muted"), row++, 1);
    }
}

} // namespace netwright
