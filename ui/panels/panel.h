#pragma once

#include "ui/document/document.h"

#include <QPointer>
#include <QWidget>

namespace netwright {

/// A widget that shows whichever document is in front, or none.
class Panel : public QWidget {
public:
    using QWidget::QWidget;

    void setDocument(Document* document) {
        if (m_document)
            m_document->disconnectFrom(this);
        m_document = document;
        attach();
    }

    void setOnShow(bool onShow) {
        if (std::exchange(m_onShow, onShow) != onShow)
            onShow ? catchUp() : rest();
    }

protected:
    /// Null when no document is open.
    Document* document() const { return m_document; }

    /// False while it is closed or behind another tab, when it need not keep up.
    bool isOnShow() const { return m_onShow; }
    virtual void catchUp() {}
    virtual void rest() {}
    /// Follows the new document's signals.
    virtual void attach() = 0;

    /// Calls `refresh` now, and whenever the document or a part of it sends `signal`.
    template <class Part, class Self>
    void follow(void (Part::*signal)(), void (Self::*refresh)()) {
        if (m_document)
            for (QObject* part : m_document->parts())
                if (const auto* sender = qobject_cast<Part*>(part))
                    connect(sender, signal, static_cast<Self*>(this), refresh);
        (static_cast<Self*>(this)->*refresh)();
    }

private:
    QPointer<Document> m_document;
    bool m_onShow = false;
};

} // namespace netwright
