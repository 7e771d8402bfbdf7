#pragma once

#include "core/recipes/user_marks.h"

#include <QObject>

namespace netwright {

class Document;

/// A document's groups, colours, notes and bookmarks. Each change is stored at once, in a file beside the model if
/// there is one, and else in the user's data.
class MarksKeeper : public QObject {
    Q_OBJECT

public:
    explicit MarksKeeper(Document& document) : m_document(document) {}

    /// Once the document knows its file.
    void load();
    /// For when the model has been written, perhaps to another file.
    void followSave();

    /// Null if there are none.
    const std::shared_ptr<const UserMarks>& all() const { return m_marks; }
    UserMark of(NodeId node) const;
    /// An empty text removes that mark.
    void set(std::span<const NodeId> nodes, std::string UserMark::* kind, const std::string& text);
    void removeAll();

    bool isBesideModel() const;
    void keepBesideModel(bool beside);
    /// A model that has no file yet has nowhere to keep them.
    bool hasHomeless() const;

Q_SIGNALS:
    void changed();

private:
    Path fileInUserData() const;
    Path file() const;
    const Model& modelInFile() const;
    void adopt(UserMarks marks);
    /// Reports a failure, and returns whether there was none.
    bool store(const Path& target);

    Document& m_document;
    std::shared_ptr<const UserMarks> m_marks;
    std::vector<StoredMark> m_orphans;
    /// A file that could not be read is not replaced.
    Path m_unreadable;
    QString m_whyUnreadable;
};

} // namespace netwright
