#include "core/debug/excerpts.h"

#include "core/edits/catalogue.h"
#include "core/graph/abilities.h"

#include <unordered_set>

namespace netwright {

Excerpts::Excerpts(const Runtime& runtime, const Trace& trace, Place place)
    : m_runtime(runtime), m_trace(trace), m_place(std::move(place)) {
    // A port must state a type and a rank, which the run knows where inference may not.
    const Model& whole = trace.version->model;
    Model typed = whole;
    for (const ValueId id : whole.allValues()) {
        const Value& value = whole.value(id);
        const Summary* summary = trace.summaryAt(id, m_place);
        const Type& inferred = trace.version->analysis.typeOf(id);
        if (!summary || summary->type.kind != Type::Kind::Tensor ||
            (value.graph == whole.root && inferred.shape && inferred.element == summary->type.element))
            continue;
        typed.retype(id, summary->type);
        if (!value.isInput && value.outputOf.empty())
            typed.editGraph(value.graph).typeNotes.push_back({id});
    }
    m_typed = makeVersion(std::move(typed), runtime.stop);
}

Excerpt Excerpts::of(std::span<const NodeId> nodes) const {
    const Model& whole = m_trace.version->model;
    const std::unordered_set<NodeId> kept(std::from_range, nodes);
    std::unordered_set<ValueId> read;
    Addresses addresses(whole);
    std::vector<ValueId> entering;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const NodeId node : nodes)
        for (const ValueId value : argumentsOf(whole, node))
            if (read.insert(value).second && !kept.contains(whole.value(value).producer) &&
                (!isStored(whole, value) || m_trace.feed.contains(value))) {
                entering.push_back(value);
                inputs.push_back(addresses.of(value));
            }
    for (const NodeId node : nodes)
        for (const ValueId output : whole.node(node).outputs)
            if (output && (!read.contains(output) || !whole.value(output).outputOf.empty()))
                outputs.push_back(addresses.of(output));
    const VersionPtr part = applyStep(m_typed, {"extract", {{"inputs", inputs}, {"outputs", outputs}}}, m_runtime.stop);
    Model converted = convertToOnnx(part->model, m_runtime.stop);
    // It is another model than its source, and so is never saved over itself.
    converted.origin = std::make_shared<const Origin>(FileStamps(), converted.origin->all());
    return {std::move(converted), std::move(entering)};
}

bool Excerpts::hasDataFor(const Excerpt& excerpt) const {
    return !m_trace.failure || std::ranges::all_of(excerpt.inputs, [this](ValueId input) {
        return m_trace.summaryAt(input, m_place) || !m_place.empty();
    });
}

NamedData Excerpts::dataFor(const Excerpt& excerpt) const {
    NamedData data;
    for (const ValueId input : excerpt.inputs)
        data.emplace_back(m_trace.version->model.value(input).name, fetch(m_runtime, m_trace, input, whenOf(m_place)));
    return data;
}

} // namespace netwright
