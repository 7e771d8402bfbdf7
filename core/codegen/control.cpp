// If, Loop and Scan, as Python's own `if` and `for`.

#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::codegen {
namespace {

class Control {
public:
    Control(NodeContext& context, const std::function<void(GraphId)>& writeBody)
        : m_site(context), m_scope(context.scope()), m_source(m_scope.shared().source), m_model(context.model()),
          m_writeBody(writeBody) {}

    void branch() {
        const std::array bodies{bodyNamed("then_branch"), bodyNamed("else_branch")};
        const std::string condition = truthOf(m_site.node().inputs.at(0));
        Codes results;
        for (const ValueId output : m_site.node().outputs)
            results.push_back(output ? m_scope.variableFor(output, m_source.nameOf(output)) : "_");
        for (const GraphId body : bodies) {
            m_site.write(body == bodies[0] ? "if " + condition + ":" : "else:");
            const std::vector<ValueId> made = valuesOf(m_model.graph(body).outputs);
            // What a branch makes for a result goes straight into that.
            for (const auto& [value, result] : std::views::zip(made, results))
                if (m_model.value(value).graph == body)
                    m_scope.promise(originalOf(value), result);
            m_scope.indented([&] {
                m_writeBody(body);
                assign(results, made);
            });
        }
        for (const auto& [slot, result] : std::views::enumerate(results))
            m_site.giveTerm(termFor(m_site.node().outputs[slot], result), slot);
    }

    void loop() {
        const GraphId body = bodyNamed("body");
        const std::vector<ValueId> formals = fedInputs(m_model, body);
        const std::vector<ValueId> made = valuesOf(m_model.graph(body).outputs);
        if (m_site.count() < 2 || formals.size() != m_site.count() || made.size() + 1 < formals.size())
            refuse("Its body does not fit its inputs.");
        const bool startsTrue = !m_site.has(1) || isTrue(m_site.node().inputs[1]);
        const bool goesOn = startsTrue && (isTrue(made[0]) || originalOf(made[0]) == formals[1]);
        const std::string rounds = m_site.has(0) && m_site.scalar(0) != std::to_string(INT64_MAX)
                                       ? "range(" + m_site.scalar(0) + ")"
                                       : "itertools.count()";
        const std::string counter = m_model.value(formals[0]).isRead() ? m_scope.variable("i") : "_";
        m_scope.bind(formals[0], {Term::Kind::Sizes,
                                  "",
                                  {{counter, std::nullopt, true}},
                                  m_source.typeOf(formals[0]).shape.value_or(Shape()).empty()});
        Codes carried;
        if (goesOn) {
            m_scope.bind(formals[1], {Term::Kind::Sizes, "", {Int::of(1)}, true});
        } else {
            carried.push_back(m_scope.variable("keep_going"));
            m_site.write(carried[0] + " = " +
                         (m_site.has(1) ? m_site.x(1) : call("torch.tensor", {"True", m_site.deviceArgument()})));
            m_scope.bind(formals[1], termFor(formals[1], carried[0]));
        }
        const Codes states = startStates(std::span(formals).subspan(2), 2);
        carried.append_range(states);
        const auto stacked = std::span(made).subspan(1 + states.size());
        const Codes lists = startLists(stacked);
        m_site.write(text("for {} in {}:", counter, rounds));
        m_scope.indented([&] {
            if (!goesOn) {
                m_site.write("if not " + carried[0] + ":");
                m_scope.indented([&] { m_site.write("break"); });
            }
            writeRound(body, lists, stacked, carried, std::span(made).subspan(goesOn ? 1 : 0, carried.size()));
        });
        finish(states, lists, stacked, {}, {});
    }

    void scan() {
        if (m_site.opset() < 9)
            refuse("Its form of opset 8 has no counterpart.");
        const GraphId body = bodyNamed("body");
        const std::vector<ValueId> formals = fedInputs(m_model, body);
        const std::vector<ValueId> made = valuesOf(m_model.graph(body).outputs);
        const auto scanned = static_cast<std::size_t>(m_site.integer("num_scan_inputs"));
        if (formals.size() != m_site.count() || scanned < 1 || scanned > formals.size() ||
            made.size() < formals.size() - scanned)
            refuse("Its body does not fit its inputs.");
        const Codes states = startStates(std::span(formals).first(formals.size() - scanned), 0);
        const auto stacked = std::span(made).subspan(states.size());
        const Codes lists = startLists(stacked);
        Codes variables;
        Codes sources;
        for (std::size_t at = 0; at < scanned; ++at) {
            const ValueId formal = formals[states.size() + at];
            m_scope.bind(formal, termFor(formal, variables.emplace_back(m_scope.variable(m_source.nameOf(formal)))));
            sources.push_back(
                text("{}.unbind({}){}", m_site.x(states.size() + at),
                     m_site.integers("scan_input_axes", Integers(scanned)).at(at),
                     m_site.integers("scan_input_directions", Integers(scanned)).at(at) != 0 ? "[::-1]" : ""));
        }
        m_site.write(text("for {} in {}:", joined(variables, ", "), scanned == 1 ? sources[0] : call("zip", sources)));
        m_scope.indented([&] { writeRound(body, lists, stacked, states, std::span(made).first(states.size())); });
        finish(states, lists, stacked, m_site.integers("scan_output_axes"), m_site.integers("scan_output_directions"));
    }

private:
    GraphId bodyNamed(std::string_view name) {
        const AttributeValue* value = m_site.attribute(name);
        // Python allows 20 nested loops, and 100 levels of indentation.
        constexpr int deepest = 90;
        int depth = 0;
        for (GraphId graph = m_site.node().graph; graph; graph = m_model.graph(graph).parent)
            depth += m_model.graph(graph).inputs.empty() ? 1 : 5;
        if (depth > deepest)
            refuse("It is nested deeper than Python allows.");
        return std::vector(std::from_range, value ? itemsOf<GraphId>(*value) : std::span<const GraphId>()).at(0);
    }

    /// Behind any Identity nodes of its own graph.
    ValueId originalOf(ValueId value) const {
        const Node* maker = m_model.find(m_model.value(value).producer);
        const bool handsOn =
            maker && maker->op.type == "Identity" && maker->inputs.size() == 1 && maker->inputs[0] &&
            (m_model.value(maker->inputs[0]).graph == maker->graph || isStored(m_model, maker->inputs[0]));
        return handsOn ? originalOf(maker->inputs[0]) : value;
    }

    bool isTrue(ValueId value) const {
        const Fact& fact = m_source.version.analysis.factOf(value);
        const TensorPtr tensor = constantOf(m_model, originalOf(value));
        const Node* maker = m_model.find(m_model.value(originalOf(value)).producer);
        return (tensor && tensor->fault.empty() && tensor->numbers(1) == std::vector{1.0}) ||
               (maker && maker->op.type == "Cast" && fact.type.element == ElementType::Bool && !maker->inputs.empty() &&
                isStored(m_model, maker->inputs[0]) && isTrue(maker->inputs[0]));
    }

    std::string truthOf(ValueId value) {
        const Term term = m_site.term(0);
        return term.kind == Term::Kind::Sizes ? term.items.at(0).code : isTrue(value) ? "True" : term.code;
    }

    Term termFor(ValueId value, const std::string& code) const {
        return {.kind = m_source.typeOf(value).kind == Type::Kind::Sequence ? Term::Kind::List : Term::Kind::Tensor,
                .code = code,
                .device = m_site.device()};
    }

    /// All at once, since one may get what another held.
    void assign(const Codes& variables, std::span<const ValueId> values) {
        Codes targets;
        Codes sources;
        for (const auto& [variable, value] : std::views::zip(variables, values))
            if (const std::string code = m_scope.tensorOf(value, m_site.device());
                code != variable && variable != "_") {
                targets.push_back(variable);
                sources.push_back(code);
            }
        if (!targets.empty())
            m_site.write(joined(targets, ", ") + " = " + joined(sources, ", "));
    }

    Codes startStates(std::span<const ValueId> formals, std::size_t firstSlot) {
        Codes states;
        for (const ValueId formal : formals) {
            const std::string start = m_site.x(firstSlot + states.size());
            const std::string name = m_source.nameOf(formal);
            m_site.write(states.emplace_back(m_scope.variable(name.empty() ? "state" : name)) + " = " + start);
            m_scope.bind(formal, termFor(formal, states.back()));
        }
        return states;
    }

    Codes startLists(std::span<const ValueId> stacked) {
        Codes lists;
        for (const ValueId value : stacked)
            m_site.write(lists.emplace_back(m_scope.variable(m_source.nameOf(value) + "_steps")) + " = []");
        return lists;
    }

    void writeRound(GraphId body, const Codes& lists, std::span<const ValueId> stacked, const Codes& carried,
                    std::span<const ValueId> next) {
        m_writeBody(body);
        for (const auto& [list, value] : std::views::zip(lists, stacked))
            m_site.write(text("{}.append({})", list, m_scope.tensorOf(value, m_site.device())));
        assign(carried, next);
    }

    void finish(const Codes& states, const Codes& lists, std::span<const ValueId> stacked, const Integers& axes,
                const Integers& directions) {
        for (std::size_t slot = 0; slot < std::min(states.size(), m_site.node().outputs.size()); ++slot)
            m_site.giveTerm(termFor(m_site.node().outputs[slot], states[slot]), slot);
        for (std::size_t at = 0; at < lists.size(); ++at) {
            const std::int64_t axis = axes.empty() ? 0 : axes.at(at);
            const std::string steps = lists[at] + (!directions.empty() && directions.at(at) != 0 ? "[::-1]" : "");
            // With no rounds there is nothing to stack, and the result is empty.
            const Type& type = m_source.typeOf(stacked[at]);
            Integers sizes{0};
            for (const Dim& dim : type.shape.value_or(Shape()))
                sizes.push_back(dim.size.value_or(0));
            const std::string nothing =
                call("torch.zeros", {listOf(sizes),
                                     type.element == ElementType::Unknown
                                         ? ""
                                         : keyword("dtype", dtypeLiteral(type.element), "torch.float32"),
                                     m_site.deviceArgument()});
            m_site.give(text("{} if {} else {}{}",
                             call("torch.stack", {steps, keyword("dim", std::to_string(axis), "0")}), lists[at],
                             nothing, axis == 0 ? "" : text(".movedim(0, {})", axis)),
                        states.size() + at);
        }
    }

    NodeContext& m_site;
    Scope& m_scope;
    const Source& m_source;
    const Model& m_model;
    const std::function<void(GraphId)>& m_writeBody;
};

} // namespace

bool writeControl(NodeContext& context, const std::function<void(GraphId)>& writeBody) {
    if (context.op() != "If" && context.op() != "Loop" && context.op() != "Scan")
        return false;
    Control control(context, writeBody);
    context.op() == "If" ? control.branch() : context.op() == "Loop" ? control.loop() : control.scan();
    return true;
}

} // namespace netwright::codegen
