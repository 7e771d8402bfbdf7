#include "ui/debug/run_actions.h"

#include "core/debug/reproducer.h"
#include "core/transform/typed.h"
#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QInputDialog>
#include <QPointer>

#include <cmath>

namespace netwright {
namespace {

void askForLine(QWidget* parent, Document& document, const QString& title, const QString& question,
                const QString& start, const std::function<void(const std::string&)>& answered) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setLabelText(question);
    dialog->setTextValue(start);
    QObject::connect(dialog, &QInputDialog::textValueSelected, &document,
                     [answered](const QString& typed) { answered(typed.trimmed().toStdString()); });
    QObject::connect(&document, &Document::versionChanged, dialog, &QDialog::reject);
    dialog->open();
}

} // namespace

void runOnFile(Document& document, const QString& path) {
    Debugger& debugger = document.debugger();
    InputChoices inputs = debugger.inputs();
    inputs.files = {path.toStdString()};
    inputs.sources.clear();
    debugger.configure(inputs, debugger.options());
    debugger.run();
}

void askForOverride(QWidget* parent, Document& document, ValueId value) {
    askForLine(parent, document, "Override " + toLine(document.model().value(value).name),
               "One number for all elements, a list of numbers, or the path of an array.\nThe run goes on from there; "
               "the model stays as it is.",
               "0", [&document, value](const std::string& typed) {
                   document.debugger().overrideValue(value, InputSource{typed});
               });
}

void askForMagnitudeLimit(QWidget* parent, Document& document) {
    askForLine(parent, document, "Break Above a Magnitude",
               "Stop at each node whose output is the first to pass this magnitude.", "65504",
               [&document](const std::string& typed) {
                   try {
                       const double limit = std::abs(parseReal(typed, "The limit"));
                       document.debugger().changeBreakpoints([limit](Breakpoints& set) { set.magnitudeAbove = limit; });
                   } catch (const Refusal& refusal) {
                       document.messenger().reportFailure("The breakpoint was not set", toQt(refusal.what()));
                   }
               });
}

void chooseReproducer(QWidget* parent, Document& document, NodeId node) {
    chooseTarget(parent, "Save a Reproducer", "ONNX (*.onnx)", "reproducer.onnx",
                 [document = QPointer(&document), trace = document.debugger().trace(), node](const QString& path) {
                     if (!document)
                         return;
                     const auto plan = [trace, node, target = toPath(path),
                                        options = document->debugger().options()](const std::stop_token& stop) {
                         return planReproducer(RunWorker(options, stop).runtime(), *trace, node, target);
                     };
                     startWriting(*document, document->debugger().job(),
                                  {"The reproducer was not saved", plan, announceSaved(*document)});
                 });
}

void showNonFinitePath(Document& document) {
    document.viewState().focusOn(document.debugger().nonFinite().path);
}

} // namespace netwright
