#include "ui/document/marks_keeper.h"

#include "core/base/hash.h"
#include "ui/document/document.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QTimer>

namespace netwright {

Path MarksKeeper::fileInUserData() const {
    const Path model = entryOf(toPath(m_document.path()));
    return toPath(settings::marksFolder()) / text("{:016x}.json", hashOf(model.string()));
}

bool MarksKeeper::isBesideModel() const {
    return !m_document.path().isEmpty() && isTaken(marksFileBeside(toPath(m_document.path())));
}

Path MarksKeeper::file() const {
    return isBesideModel() ? marksFileBeside(toPath(m_document.path())) : fileInUserData();
}

const Model& MarksKeeper::modelInFile() const {
    const VersionPtr& saved = m_document.savedVersion();
    return (saved ? saved : m_document.history().entries().front().version)->model;
}

bool MarksKeeper::hasHomeless() const {
    return m_marks && m_document.path().isEmpty();
}

void MarksKeeper::load() {
    if (m_document.path().isEmpty() || !isTaken(file()))
        return;
    QString news;
    try {
        auto [marks, orphans] = resolved(readMarks(file()), modelInFile());
        m_orphans = std::move(orphans);
        adopt(std::move(marks));
        if (!m_orphans.empty())
            news = toQt(text("The model no longer has {} that you marked. Those marks are kept, in case they return.",
                             countOf(m_orphans, "node")));
    } catch (const Refusal& cause) {
        m_unreadable = file();
        m_whyUnreadable = toQt(cause.what());
        news = "Your marks could not be read. " + m_whyUnreadable;
    }
    // Nothing shows the document yet.
    if (!news.isEmpty())
        QTimer::singleShot(0, this, [this, news] { m_document.messenger().announce(news); });
}

UserMark MarksKeeper::of(NodeId node) const {
    return m_marks && m_marks->contains(node) ? m_marks->at(node) : UserMark();
}

void MarksKeeper::adopt(UserMarks marks) {
    std::erase_if(marks, [](const auto& entry) { return entry.second.empty(); });
    m_marks = marks.empty() ? nullptr : std::make_shared<const UserMarks>(std::move(marks));
    Q_EMIT changed();
}

void MarksKeeper::set(std::span<const NodeId> nodes, std::string UserMark::* kind, const std::string& text) {
    UserMarks marks = m_marks ? *m_marks : UserMarks();
    for (const NodeId node : nodes)
        marks[node].*kind = text;
    adopt(std::move(marks));
    if (!m_document.path().isEmpty())
        store(file());
}

void MarksKeeper::removeAll() {
    m_orphans.clear();
    adopt({});
    if (!m_document.path().isEmpty())
        store(file());
}

void MarksKeeper::followSave() {
    if (m_marks)
        store(file());
}

void MarksKeeper::keepBesideModel(bool beside) {
    const Path from = file();
    const Path to = beside ? marksFileBeside(toPath(m_document.path())) : fileInUserData();
    if (from != to && store(to) && from != m_unreadable) {
        std::error_code ignored;
        std::filesystem::remove(from, ignored);
    }
    Q_EMIT changed();
}

bool MarksKeeper::store(const Path& target) {
    try {
        if (target == m_unreadable && isTaken(target))
            refuse("{} Repair or remove that file, so that what it holds is not lost.", m_whyUnreadable.toStdString());
        if (target == fileInUserData()) {
            std::error_code ignored;
            std::filesystem::create_directories(target.parent_path(), ignored);
        }
        std::vector<StoredMark> stored = addressed(m_marks ? *m_marks : UserMarks(), modelInFile());
        stored.append_range(m_orphans);
        // They hold names from the model, and so are no more open to others than it is.
        writeFiles(madeFrom(m_document.files(), planMarks(stored, target)));
        return true;
    } catch (const Refusal& cause) {
        m_document.messenger().reportFailure("Your marks were not stored", toQt(cause.what()));
        return false;
    }
}

} // namespace netwright
