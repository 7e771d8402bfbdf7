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
            m_document->disconnect(this);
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

    /// Calls `refresh` now, and whenever the document sends `signal`.
    template <class Self>
    void follow(void (Document::*signal)(), void (Self::*refresh)()) {
        if (m_document)
            connect(m_document, signal, static_cast<Self*>(this), refresh);
        (static_cast<Self*>(this)->*refresh)();
    }

private:
    QPointer<Document> m_document;
    bool m_onShow = false;
};

} // namespace netwright
