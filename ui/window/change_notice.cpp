#include "ui/window/change_notice.h"

#include "core/base/text.h"
#include "core/recipes/replay.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QHBoxLayout>

namespace netwright {

ChangeNotice::ChangeNotice(Document& document) : m_document(document), m_text(makeLabel()) {
    setObjectName("notice");
    m_text->setObjectName("noticeText");
    m_replay->setObjectName("replay");
    m_replay->setProperty("role", "primary");
    m_reload->setObjectName("reload");
    auto* ignore = new QPushButton("Ignore");
    ignore->setObjectName("ignore");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 6, 8, 6);
    row->addWidget(m_text, 1);
    for (QPushButton* button : {m_replay, m_reload, ignore})
        row->addWidget(button);
    hide();

    m_quiet.setSingleShot(true);
    m_quiet.setInterval(400);
    connect(&m_quiet, &QTimer::timeout, this, &ChangeNotice::look);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_quiet, qOverload<>(&QTimer::start));
    // A busy folder must not put the look off for ever.
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (!m_quiet.isActive())
            m_quiet.start();
    });
    connect(&document, &Document::fileChanged, this, [this] { isHidden() ? watch() : look(); });
    connect(m_replay, &QPushButton::clicked, this, [this] { Q_EMIT reloadWanted(true); });
    connect(m_reload, &QPushButton::clicked, this, [this] { Q_EMIT reloadWanted(false); });
    connect(ignore, &QPushButton::clicked, this, [this] {
        m_ignored.clear();
        for (const FileStamp& file : m_document.files())
            m_ignored.push_back(FileStamp::of(file.path));
        hide();
    });
    m_quiet.start();
}

void ChangeNotice::watch() {
    QSet<QString> wanted;
    for (const FileStamp& file : m_document.files())
        // The folder tells of a file that is renamed over this one, which ends the file's own watch.
        for (const Path& path : {file.path, file.path.parent_path()})
            if (std::error_code ignored; std::filesystem::exists(path, ignored))
                wanted.insert(fromPath(path));
    for (const QString& path : m_watcher.files() + m_watcher.directories())
        if (!wanted.remove(path))
            m_watcher.removePath(path);
    if (!wanted.isEmpty())
        m_watcher.addPaths(wanted.values());
}

void ChangeNotice::look() {
    if (m_document.saveJob().isRunning())
        return m_quiet.start();
    watch();
    const auto changed = std::ranges::find_if_not(m_document.files(), &FileStamp::isCurrent);
    if (changed == m_document.files().end() || areCurrent(m_ignored))
        return hide();
    const bool isGone = FileStamp::of(changed->path).size < 0;
    const auto edits = editsSince(m_document.history(), m_document.savedVersion());
    m_text->setText(toLine(changed->path.filename().string()) +
                    (isGone ? " is no longer on disk. Save the model to keep it." : " has changed on disk."));
    m_replay->setText(toQt("Reload and Replay " + countOf(edits, "Edit")));
    m_replay->setVisible(!isGone && !edits.empty());
    m_reload->setText(edits.empty() ? "Reload" : "Open It Beside");
    m_reload->setVisible(!isGone);
    if (isHidden())
        Q_EMIT noticed();
    show();
}

} // namespace netwright
