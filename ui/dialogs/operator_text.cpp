#include "ui/dialogs/operator_text.h"

#include "core/base/text.h"
#include "ui/text.h"

#include <algorithm>

namespace netwright {

QString signatureOf(const Schema& schema) {
    const auto names = [](const std::vector<Schema::Slot>& side) {
        std::vector<std::string> list;
        list.reserve(side.size());
        for (const Schema::Slot& slot : side)
            list.push_back(slot.name + (slot.variadic ? "…" : slot.optional ? "?" : ""));
        return joined(list, ", ");
    };
    return toLine(text("{}({}) → {}", schema.op.type, names(schema.inputs), names(schema.outputs)));
}

QString firstSentenceOf(const Schema& schema) {
    const QString doc = toQt(schema.doc).simplified().remove('`');
    const qsizetype end = doc.indexOf(". ");
    return (end < 0 ? doc : doc.left(end + 1)).left(260);
}

bool canBeTyped(AttributeKind kind) {
    return kind != AttributeKind::Graph && kind != AttributeKind::Graphs && kind != AttributeKind::Type &&
           kind != AttributeKind::Types && kind != AttributeKind::Tensors;
}

std::vector<const Schema*> operatorsMatching(const Operators& operators, const QString& typed) {
    const std::string wanted = lowercase(typed.trimmed().toStdString());
    std::vector<const Schema*> found = operators.all();
    found.append_range(operators.newer());
    std::erase_if(found, [&](const Schema* schema) { return !lowercase(schema->op.qualified()).contains(wanted); });
    std::ranges::stable_sort(found, {}, [&](const Schema* schema) {
        const std::string name = lowercase(schema->op.type);
        return std::pair(name != wanted, !name.starts_with(wanted));
    });
    return found;
}

} // namespace netwright
