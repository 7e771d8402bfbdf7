#include "ui/debug/run_actions.h"

#include "core/debug/reproducer.h"
#include "core/transform/typed.h"
#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QInputDialog>
#include <QPointer>

#include "core/debug/reduction.h"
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

using PlanFromTrace = std::function<std::vector<FilePlan>(const Runtime&, const Trace&, const Path&)>;

void saveFromTrace(QWidget* parent, Document& document, const QString& name, const PlanFromTrace& planFiles) {
    const auto write = [document = QPointer(&document), trace = document.debugger().trace(),
                        planFiles](const QString& path) {
        if (!document)
            return;
        const auto plan = [trace, planFiles, target = toPath(path),
                           options = document->debugger().options()](const std::stop_token& stop) {
            return planFiles(RunWorker(options, stop).runtime(), *trace, target);
        };
        startWriting(*document, document->debugger().job(),
                     {"The reproducer was not saved", plan, announceSaved(*document)});
    };
    chooseTarget(parent, "Save a Reproducer", "ONNX (*.onnx)", name, write);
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
    const bool isInside = document.model().value(value).graph != document.model().root;
    askForLine(parent, document, "Override " + toLine(document.model().value(value).name),
               QString("One number for all elements, a list of numbers, or the path of an array.\nThe run goes on from "
                       "there; the model stays as it is.") +
                   (isInside ? "\nIt holds in the iteration or call that the Values panel shows." : ""),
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

void chooseReproducer(QWidget* parent, Document& document, NodeId node, const Place& place) {
    saveFromTrace(parent, document, "reproducer.onnx",
                  [node, place](const Runtime& runtime, const Trace& trace, const Path& target) {
                      return planReproducer(runtime, trace, node, target, place);
                  });
}

void chooseReduction(QWidget* parent, Document& document) {
    saveFromTrace(parent, document, "reduced.onnx", planReducedFailure);
}

void chooseDump(QWidget* parent, Document& document) {
    chooseFile(parent, "Choose Another Runtime's Values", "Arrays named after the model's values (*.npz)",
               [document = QPointer(&document)](const QString& path) {
                   if (document)
                       document->debugger().compareWith(toPath(path));
               });
}

void showNonFinitePath(Document& document) {
    const Model& model = document.model();
    const GraphId shown = document.viewState().scope();
    std::vector<NodeId> path = document.debugger().nonFinite().path;
    std::erase_if(path, [&](NodeId node) { return model.node(node).graph != shown; });
    if (!path.empty())
        document.viewState().focusOn(path);
}

} // namespace netwright
