#include "core/codegen/writer.h"

#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace netwright::codegen {
namespace {

void checkTypes(const Source& source, const Node& node) {
    for (const std::vector<ValueId>* side : {&node.inputs, &node.outputs})
        for (const ValueId value : *side) {
            const Type& outer = source.typeOf(value);
            const Type& type =
                outer.kind == Type::Kind::Sequence && !outer.contents.empty() ? outer.contents.front() : outer;
            if (type.known() && type.kind != Type::Kind::Tensor && type.kind != Type::Kind::SparseTensor &&
                &type != &outer)
                refuse("PyTorch has nothing for a {}.", describe(outer));
            if (outer.kind == Type::Kind::Map || outer.kind == Type::Kind::Optional)
                refuse("PyTorch has nothing for a {}.", describe(withoutShape(outer)));
            if (type.element != ElementType::Unknown)
                dtypeLiteral(type.element);
        }
}

void writeNode(Scope& scope, NodeId id, std::size_t depth) {
    const Source& source = scope.shared().source;
    const Node& node = source.model().node(id);
    const auto writeBody = [&](GraphId body) { writeNodes(scope, source.model().graph(body).nodes, depth); };
    const auto giveUp = [&](const std::string& reason) {
        scope.shared().obstacles.add(node.op == linearOperator() ? "MatMul" : node.op.qualified(), reason);
        for (const ValueId output : node.outputs)
            scope.bind(output, {.code = "None"});
    };
    try {
        NodeContext context(scope, id);
        const bool isStandard = node.op.domain.empty() || node.op.domain == "ai.onnx" || node.op == linearOperator();
        if (!isStandard && node.op.domain != "com.microsoft")
            refuse("It has no counterpart.");
        checkTypes(source, node);
        if (!isStandard ? !writeContrib(context)
                        : !foldSizes(context) && !writeRandom(context) && !writeElementwise(context) &&
                              !writeReduction(context) && !writeMovement(context) && !writeLayer(context) &&
                              !writeWindow(context) && !writeRecurrent(context) && !writeControl(context, writeBody))
            refuse("It has no counterpart.");
        context.checkDone();
    } catch (const Refusal& refusal) {
        giveUp(refusal.what());
    } catch (const std::out_of_range&) {
        giveUp("Its attributes and inputs do not fit together.");
    }
}

/// "layers." is "Layer", and "stage2." is "Stage2Block".
std::string classNameFor(const Source::Part& part, bool isListed) {
    if (!part.function.empty())
        return camelCase(part.function);
    std::string name = camelCase(isListed ? splitNumber(part.name).first : part.name);
    if (!isListed || name.ends_with("Block") || name.ends_with("Layer"))
        return name;
    return name.size() <= 2 ? "Block" : name.ends_with('s') ? name.substr(0, name.size() - 1) : name + "Block";
}

/// Writes the parts among some units as classes, and calls them.
class PartWriter {
public:
    PartWriter(Scope& scope, std::span<const Unit> units, std::size_t depth)
        : m_scope(scope), m_source(scope.shared().source), m_depth(depth) {
        std::map<std::string, std::multimap<std::int64_t, int>> numbered;
        for (const Unit& unit : units)
            if (unit.part >= 0) {
                const auto [stem, number] = splitNumber(m_source.parts[unit.part].name);
                if (number || !m_source.parts[unit.part].function.empty())
                    numbered[number ? stem : stem + "_"].emplace(number.value_or(0), unit.part);
            }
        for (const auto& [stem, members] : numbered) {
            const auto likenessOf = [this](const auto& entry) { return m_source.parts[entry.second].likeness; };
            const bool areAlike = std::ranges::adjacent_find(members, std::not_equal_to(), likenessOf) == members.end();
            if (members.size() < 2 || !(areAlike || stem.empty() || stem.ends_with('.') || stem.ends_with(' ')))
                continue;
            for (std::size_t index = 0; const int part : members | std::views::values)
                m_places[part] = {m_lists.size(), index++};
            const std::string name = snakeCase(stem);
            m_lists.push_back({name.empty() ? "blocks" : name == "block" ? "blocks" : name, Codes(members.size())});
        }
    }

    Call write(const Unit& unit) {
        const Source::Part& part = m_source.parts[unit.part];
        Class& outer = m_scope.written();
        const auto listed = m_places.find(unit.part);
        List single{snakeCase(part.name), Codes(1)};
        List& list = listed == m_places.end() ? single : m_lists[listed->second.first];
        if (list.attribute.empty()) {
            list.attribute = outer.add({list.name, true});
            list.line = outer.setup.size();
            outer.setup.emplace_back();
        }
        Call call{.holder = "self." + list.attribute,
                  .name = list.name,
                  .listLength = list.items.size(),
                  .nodes = unit.nodes};
        if (&list != &single)
            call.index = listed->second.second;
        const std::optional<std::string> device = sharedDeviceOf(unit);
        call.device = m_scope.deviceFor(device.value_or(""));

        Program& program = m_scope.shared().program;
        const int instance =
            program.addInstance({m_scope.instance(), list.attribute, call.index ? std::to_string(*call.index) : ""});
        Scope inner(m_scope.shared(), &m_scope, instance, device);
        inner.written().wanted = classNameFor(part, call.index.has_value());
        writeNodes(inner, unit.nodes, m_depth + 1);
        handOut(inner, call);
        call.arguments.assign_range(inner.arguments());
        list.items[call.index.value_or(0)] = program.finish(instance, std::move(inner.written())) + "()" +
                                             (call.device.empty() ? "" : text(".to({})", stringLiteral(call.device)));
        if (std::ranges::none_of(list.items, &std::string::empty))
            outer.setup[list.line].code = call.holder + " = " + (call.index ? moduleListOf(list.items) : list.items[0]);
        return call;
    }

private:
    struct List {
        std::string name;
        Codes items;
        std::string attribute;
        std::size_t line = 0;
    };

    static std::string moduleListOf(const Codes& items) {
        Codes runs;
        for (const auto run : items | std::views::chunk_by(std::equal_to())) {
            const std::string repeated = text("{} for _ in range({})", run.front(), run.size());
            if (run.size() == items.size())
                return text("nn.ModuleList({})", repeated);
            run.size() > 2 ? runs.push_back("*(" + repeated + ")") : runs.append_range(run);
        }
        return text("nn.ModuleList({})", listOf(runs));
    }

    std::optional<std::string> sharedDeviceOf(const Unit& unit) const {
        std::set<std::string> devices;
        for (const NodeId id : unit.nodes)
            if (m_source.noteOf(id).isStatement)
                devices.insert(m_source.noteOf(id).device);
        return devices.size() > 1 ? std::nullopt : std::optional(devices.empty() ? "" : *devices.begin());
    }

    /// Returns what is read outside, with the model's outputs last and in their order.
    void handOut(Scope& inner, Call& call) {
        const Model& model = m_source.model();
        const GraphId graph = model.node(call.nodes.front()).graph;
        const std::unordered_set<NodeId> inside(std::from_range, call.nodes);
        const auto isOutside = [&](Use use) { return !inside.contains(holderIn(model, graph, use.node)); };
        for (const NodeId id : call.nodes)
            for (const ValueId output : model.node(id).outputs)
                if (output && !isStored(model, output) &&
                    (!model.value(output).outputOf.empty() || std::ranges::any_of(model.value(output).uses, isOutside)))
                    inner.termOf(output).isConstant() ? m_scope.bind(output, inner.termOf(output))
                                                      : call.results.push_back(output);
        const std::vector<Port>& ports = model.graph(model.root).outputs;
        std::ranges::stable_sort(call.results, {}, [&](ValueId result) {
            const bool isPort =
                model.value(result).uses.empty() || !std::ranges::any_of(model.value(result).uses, isOutside);
            return isPort ? std::ranges::find(ports, result, &Port::value) - ports.begin() : -1;
        });
        Codes codes;
        Codes annotations;
        for (const ValueId result : call.results) {
            Term term = inner.termOf(result);
            codes.push_back(term.kind != Term::Kind::Sizes ? term.code
                            : term.isScalar                ? term.items[0].code
                                                           : term.listCode());
            annotations.push_back(Scope::annotationOf(term));
            const std::string own = m_source.nameOf(result);
            term.device = call.device.empty() ? term.device : call.device;
            m_scope.bind(
                result, Scope::heldBy(m_scope.variableFor(result, result != call.results.front()           ? own
                                                                  : call.index && call.name.ends_with('s') ? "hidden"
                                                                                                           : call.name),
                                      term));
        }
        writeReturn(inner, codes, annotations);
    }

    Scope& m_scope;
    const Source& m_source;
    std::size_t m_depth;
    std::vector<List> m_lists;
    /// By part: its list, and its position there.
    std::map<int, std::pair<std::size_t, std::size_t>> m_places;
};

} // namespace

void writeNodes(Scope& scope, std::span<const NodeId> nodes, std::size_t depth) {
    Source& source = scope.shared().source;
    std::vector<NodeId> computed(std::from_range, nodes);
    std::erase_if(computed, [&](NodeId id) {
        const Node& node = source.model().node(id);
        return node.outputs.size() == 1 && node.outputs[0] && constantOf(source.model(), node.outputs[0]);
    });
    const std::vector<Unit> units = unitsOf(source, computed, depth);
    PartWriter parts(scope, units, depth);
    std::vector<Call> calls;
    for (const Unit& unit : units) {
        stopIfAsked(scope.shared().stop);
        if (unit.part >= 0) {
            calls.push_back(parts.write(unit));
            continue;
        }
        writeCalls(scope, std::exchange(calls, {}));
        writeNode(scope, unit.nodes.front(), depth);
    }
    writeCalls(scope, calls);
}

} // namespace netwright::codegen
