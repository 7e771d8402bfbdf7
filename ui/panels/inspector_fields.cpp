#include "ui/panels/inspector_fields.h"

#include "core/base/error.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/transform/typed.h"
#include "ui/dialogs/operator_text.h"
#include "ui/text.h"

#include <QPointer>

#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t mostFields = 100;

/// `stepFor` makes the step from what was typed.
DetailsView::Commit applying(Document& document, std::function<Step(Addresses&, const std::string&)> stepFor) {
    return [document = QPointer(&document), stepFor = std::move(stepFor)](const QString& typed) {
        if (!document)
            return;
        try {
            Addresses addresses(document->model());
            document->apply(stepFor(addresses, typed.toStdString()));
        } catch (const Refusal& refusal) {
            document->messenger().reportFailure("The edit was refused", toQt(refusal.what()));
        }
    };
}

DetailsView::Commit settingAttribute(Document& document, NodeId node, const std::string& name, AttributeKind kind) {
    return applying(document, [=](Addresses& addresses, const std::string& typed) {
        Step step{"set_attribute", {{"node", addresses.of(node)}, {"name", name}}};
        if (!trimmed(typed).empty())
            step.arguments.emplace("value", Literal{parseLiteral(typed, kind)});
        return step;
    });
}

} // namespace

void addNameField(DetailsView& details, Document& document, NodeId node) {
    if (!document.model().dialect->ability<StoresNodeNames>())
        return;
    details.addField("name", {toLine(document.model().node(node).name), "none"},
                     applying(document, [node](Addresses& addresses, const std::string& typed) {
                         return Step{"rename", {{"node", addresses.of(node)}, {"to", typed}}};
                     }));
}

void addValueFields(DetailsView& details, Document& document, ValueId value) {
    const Model& model = document.model();
    const Type& type = document.version()->analysis.typeOf(value);
    details.addField("name", {toLine(model.value(value).name)},
                     applying(document, [value](Addresses& addresses, const std::string& typed) {
                         return Step{"rename", {{"value", addresses.of(value)}, {"to", typed}}};
                     }));
    if (isStored(model, value) || !model.dialect->ability<StoresInputShapes>() ||
        (type.known() && type.kind != Type::Kind::Tensor))
        return details.addFact("type", {toQt(describe(type))});
    const std::vector<std::string> sizes = spellSizes(type.shape.value_or(Shape()));
    if (type.shape)
        details.addField(
            "type", {toQt(nameOf(type.element))},
            applying(document, [value, sizes](Addresses& addresses, const std::string& typed) {
                return Step{"set_shape",
                            {{"value", addresses.of(value)}, {"shape", sizes}, {"type", std::string(trimmed(typed))}}};
            }));
    else
        details.addFact("type", {toQt(describe(type))});
    details.addField("shape", {toLine(joined(sizes, ", ")), type.shape ? "scalar" : "unknown"},
                     applying(document, [value](Addresses& addresses, const std::string& typed) {
                         return Step{"set_shape", {{"value", addresses.of(value)}, {"shape", parseSizes(typed)}}};
                     }));
    if (const Type bound = withSizes(type, document.viewState().viewOptions().sizes); bound != type)
        details.addFact("with your dimensions", {toQt(describe(*bound.shape))});
}

void addAttributeFields(DetailsView& details, Document& document, NodeId node, const Schema* schema,
                        const std::function<void(const QString&, GraphId)>& addBody) {
    const std::vector<Attribute>& attributes = document.model().node(node).attributes;
    for (const Attribute& attribute : attributes | std::views::take(mostFields)) {
        const QString name = toLine(attribute.name);
        const AttributeKind kind = kindOf(attribute.value);
        const std::string brief = describe(attribute.value, 64);
        for (const GraphId body : itemsOf<GraphId>(attribute.value))
            addBody(name, body);
        if (!attribute.reference.empty())
            details.addFact(name, {toLine("@" + attribute.reference)}, "from the caller");
        else if (canBeTyped(kind) && kind != AttributeKind::Tensor && brief == describe(attribute.value, 65) &&
                 toLine(brief).toStdString() == brief)
            details.addField(name, {toQt(brief), "empty"}, settingAttribute(document, node, attribute.name, kind));
        else if (itemsOf<GraphId>(attribute.value).empty())
            details.addFact(name, {toQt(brief)});
    }
    for (const Schema::Setting& setting : schema ? schema->attributes : std::span<const Schema::Setting>())
        if (!findAttribute(attributes, setting.name) && canBeTyped(setting.kind))
            details.addField(toLine(setting.name),
                             {"", kindOf(setting.fallback) == AttributeKind::None
                                      ? "not set"
                                      : toLine(describe(setting.fallback)) + " by default"},
                             settingAttribute(document, node, setting.name, setting.kind));
}

void addMetadataFields(DetailsView& details, Document& document) {
    const bool isFixed = !document.model().dialect->ability<HasMetadata>();
    for (const auto& [name, value] :
         document.model().dialect->properties(document.model()) | std::views::take(mostFields)) {
        const DetailsView::Commit commit = applying(document, [name](Addresses&, const std::string& typed) {
            return Step{"set_metadata", {{"name", name}, {"value", typed}}};
        });
        // A line cannot hold text of several.
        if (isFixed || name == "IR version" || toLine(value).toStdString() != value)
            details.addFact(toLine(name), {toQt(value)});
        else
            details.addField(toLine(name), {toQt(value)}, commit);
    }
    if (!isFixed)
        details.addFact("", {"Add metadata…", [document = QPointer(&document)] {
                                 if (document)
                                     document->messenger().openForm({"set_metadata"});
                             }});
}

} // namespace netwright
