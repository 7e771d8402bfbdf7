#pragma once

#include "core/transform/step.h"
#include "ui/panels/panel_id.h"

#include <QObject>

namespace netwright {

/// Carries what work on a document has to tell or ask the user to whichever widgets show that document.
class Messenger : public QObject {
    Q_OBJECT

public:
    using Then = std::function<void()>;

    /// In the status bar.
    void announce(const QString& news) { Q_EMIT announced(news); }
    void reportFailure(const QString& title, const QString& message) { Q_EMIT failed(title, message); }
    /// A file would be harmed. `goOn` writes it all the same.
    void raiseObjection(const QString& objection, const Then& goOn) { Q_EMIT objected(objection, goOn); }
    void showPanel(PanelId panel) { Q_EMIT panelWanted(panel); }
    /// With what a run made of it, unless it is stored.
    void showTensor(ValueId value, const TensorPtr& computed = nullptr, NodeId reader = {}) {
        Q_EMIT tensorWanted(value, computed, reader);
    }
    void openForm(const Step& preset) { Q_EMIT formWanted(preset); }
    void askForInputs() { Q_EMIT inputsWanted(); }

Q_SIGNALS:
    void announced(const QString& news);
    void failed(const QString& title, const QString& message);
    void objected(const QString& objection, const std::function<void()>& goOn);
    void panelWanted(netwright::PanelId panel);
    void tensorWanted(netwright::ValueId value, const netwright::TensorPtr& computed, netwright::NodeId reader);
    void formWanted(const netwright::Step& preset);
    void inputsWanted();
};

} // namespace netwright
