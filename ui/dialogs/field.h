#pragma once

#include "core/edits/edit.h"
#include "ui/document/document.h"

#include <QLineEdit>
#include <QWidget>

namespace netwright {

/// The part of a form for one parameter.
class Field : public QWidget {
    Q_OBJECT

public:
    /// Nothing if it is left empty. Throws a Refusal if what it holds cannot be read.
    virtual std::optional<Argument> argument() const = 0;

    /// Takes the addresses of values that were picked on the canvas, if it is a field for values.
    virtual void pick(const std::vector<std::string>&) {}

    /// Takes those of a preview's sentences that it shows itself.
    virtual void takeNotes(std::vector<std::string>&) {}
    /// Whether it needs the form's whole width, with its label above it.
    virtual bool isWide() const { return false; }

Q_SIGNALS:
    void changed();
};

/// A field for any type of parameter but an operator and its attributes, which share one.
Field* makeField(const Parameter& parameter, const std::optional<Argument>& start, Document& document);

void chooseTargetFile(QWidget* parent, const std::function<void(const QString&)>& chosen);

/// Makes a line complete the names of the values that can be read in the graph on show.
void offerValueNames(QLineEdit* line, const Document& document);

/// A box to tick for each choice, and a line for each named dimension.
Field* makeChoicesField(const Parameter& parameter, const std::vector<std::string>& start);
Field* makeSizesField(const Model& model);

/// With no start, its first row is wired to the selection's perimeter.
Field* makeNodeSpecsField(const Parameter& parameter, std::vector<NodeSpec> start, Document& document);

} // namespace netwright
