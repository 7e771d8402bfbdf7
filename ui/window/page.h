#pragma once

#include "ui/canvas/graph_view.h"
#include "ui/canvas/minimap.h"
#include "ui/document/recorder.h"
#include "ui/timeline/lesson_bar.h"
#include "ui/window/change_notice.h"

#include <QHBoxLayout>

namespace netwright {

/// One tab: a document and its canvas, under the trail of graphs that led there.
class Page : public QWidget {
    Q_OBJECT

public:
    Page(History history, const QString& path, const QString& name);
    ~Page() override;

    Document& document() { return m_document; }
    GraphView& view() { return *m_view; }
    Minimap& minimap() { return *m_minimap; }
    Recorder& recorder() { return m_recorder; }
    ChangeNotice& notice() { return *m_notice; }

    /// A save waits for the verification of its edits.
    bool isWaitingToSave() const { return m_isWaitingToSave; }
    void setWaitingToSave(bool waits) { m_isWaitingToSave = waits; }

    LessonBar* lessonBar() const { return m_lessonBar; }
    void teach(std::shared_ptr<const Lesson> lesson);
    /// Asks for a file and writes the walk-through of the order being shown to it.
    void exportWalkthrough();
    /// Asks for a file and writes a picture of an area to it.
    void exportArea(const Rect& area);

private:
    struct Crumb {
        QString title;
        std::function<void()> follow;
    };

    /// The graphs that led here, then the open groups around the selection.
    std::vector<Crumb> crumbs();
    void refreshTrail();

    Document m_document;
    Recorder m_recorder{m_document};
    ChangeNotice* m_notice = new ChangeNotice(m_document);
    GraphView* m_view;
    Minimap* m_minimap = nullptr;
    QHBoxLayout* m_trail = new QHBoxLayout;
    QHBoxLayout* m_body = new QHBoxLayout;
    LessonBar* m_lessonBar = nullptr;
    bool m_isWaitingToSave = false;
};

} // namespace netwright
