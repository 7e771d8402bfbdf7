#pragma once

#include "core/analysis/query/selection.h"
#include "core/edits/parameters/parameter.h"
#include "core/graph/abilities.h"
#include "core/transform/node_builder.h"
#include "core/transform/step.h"
#include "core/transform/transaction.h"

namespace netwright {

/// One way to start an edit from the window: a menu entry and the form that it opens.
struct Entry {
    /// "Prune", or "Model › Weights".
    std::string menu;
    std::string title;
    /// The parameters on the form.
    std::vector<std::string> fields;
    /// The field that the selection fills in, if any.
    std::string selected;
    std::string shortcut;
    /// If not, the entry is offered with nothing selected too.
    bool needsSelection = true;
    bool opensNewTab = false;
    bool startsSection = false;
    /// In place of the edit's, if that speaks of more than this form offers.
    std::string summary;
};

/// Without the marks that menus use.
std::string plainTitleOf(const Entry& entry);

/// A step's arguments, checked against its edit and resolved in the version that it starts from.
class Arguments {
public:
    Arguments(const Step& step, const Model& model) : Arguments(step, model, std::make_shared<Addresses>(model)) {}
    /// For several steps that are resolved in one version.
    Arguments(const Step& step, const Model& model, std::shared_ptr<Addresses> addresses)
        : m_step(step), m_model(model), m_addresses(std::move(addresses)) {}

    const Step& step() const { return m_step; }
    bool has(std::string_view name) const { return m_step.arguments.contains(name); }

    template <class T>
    bool holds(std::string_view name) const {
        return has(name) && std::holds_alternative<T>(m_step.arguments.find(name)->second);
    }
    /// An argument that was left out is empty, false or zero.
    template <class T>
    T get(std::string_view name) const {
        const auto found = m_step.arguments.find(name);
        return found == m_step.arguments.end() ? T{} : std::get<T>(found->second);
    }

    NodeId node(std::string_view name) { return m_addresses->node(get<std::string>(name)); }
    ValueId value(std::string_view name) { return m_addresses->value(get<std::string>(name)); }
    /// In the order given, without repeats.
    std::vector<NodeId> nodes(std::string_view name);
    std::vector<ValueId> values(std::string_view name);

    /// What a node of `graph` would read under a name or an address; nothing for an empty one.
    ValueId valueSeenFrom(GraphId graph, const std::string& address);
    /// The same, or the constant that is typed in its place. A value's name goes before a bare number.
    Operand operandSeenFrom(GraphId graph, const std::string& input);
    std::vector<Operand> operands(std::string_view name, GraphId graph);
    Addresses& addresses() { return *m_addresses; }

private:
    const Step& m_step;
    const Model& m_model;
    std::shared_ptr<Addresses> m_addresses;
};

/// What an edit says of a model's outputs, from the most to the least. Verification holds it to that.
enum class Promise {
    SameResults,
    /// Outputs may come, go or be renamed, and each that has a counterpart holds what that did.
    SameValues,
    /// The outputs keep their names, types and shapes.
    ApproximatelySame,
    OtherResults,
};

/// The one definition of an edit, from which its menu entries, forms, flags and recipe steps all come.
struct Edit {
    std::string id;
    Promise promise = Promise::OtherResults;
    /// The abilities that a format must have for it: need<HasOpsets>.
    std::vector<Requirement> needs;
    std::string summary;
    std::vector<Parameter> parameters;
    std::vector<Entry> entries;
    /// Throws a Refusal if it cannot be done.
    void (*apply)(Transaction&, Arguments&) = nullptr;
    /// Why it does not apply to a selection of the right kind, or nothing. May be null.
    std::string (*whyNot)(const Model&, const Selection&) = nullptr;

    /// Fills in what a form starts with, beyond the selection. May be null.
    void (*suggest)(const Model&, const Selection&, Step&) = nullptr;

    /// It looks only at the elements that its arguments name, and at those as the draft has them. Many such steps can
    /// share one draft.
    bool isLocal = false;

    /// For an edit whose promise depends on its arguments. May be null.
    Promise (*promiseOf)(const Step&) = nullptr;

    /// Refuses a name that it does not have.
    const Parameter& parameter(std::string_view name) const;
};

} // namespace netwright
