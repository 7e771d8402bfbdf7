#include "core/base/error.h"
#include "core/formats/caffe2/files.h"
#include "core/formats/caffe2/operators.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace netwright::caffe2_format {
namespace {

using Values = Lowering::Values;
/// What each blob holds. A scope handle holds nothing.
using Workspace = std::map<std::string, ValueId>;

class Nets {
public:
    Nets(const Model& model, Lowering& onnx, const Node& node, const Values& inputs)
        : m_model(model), m_onnx(onnx), m_node(node), m_settings(node), m_inputs(inputs),
          m_record(restored<NodeRecord>(node.record)) {}

    Values lower() {
        if (m_node.op.type == "Do")
            return lowerScope();
        if (m_record.op().input().empty() || m_inputs.empty())
            refuse("The condition is missing.");
        Workspace workspace;
        for (std::size_t slot = 0;
             const std::string& blob : std::array{m_record.op().input(), m_record.hidden_input()} | std::views::join)
            if (slot < m_inputs.size())
                workspace[blob] = m_inputs[slot++];
        m_node.op.type == "If" ? branch(workspace) : loop(workspace);
        Values results;
        for (const std::string& blob : std::array{m_record.op().output(), m_record.hidden_output()} | std::views::join)
            results.push_back(m_model.dialect->isScratch(m_node, results.size()) ? ValueId{} : workspace[blob]);
        return results;
    }

private:
    void run(GraphId net, Workspace& workspace) const {
        if (!net)
            return;
        std::unordered_map<ValueId, ValueId> lowered;
        for (const Port& port : m_model.graph(net).inputs)
            lowered[port.value] = workspace[std::string(port.record.bytes())];
        for (const NodeId id : m_model.graph(net).nodes) {
            const Node& node = m_model.node(id);
            const Values inputs(std::from_range,
                                node.inputs | std::views::transform([&](ValueId input) { return lowered[input]; }));
            try {
                for (const auto& [output, result] :
                     std::views::zip(node.outputs, caffe2_format::lower(m_model, m_onnx, node, inputs)))
                    lowered[output] = result;
            } catch (const Refusal& refusal) {
                refuse("In its {}: {}", node.op.type, refusal.what());
            }
        }
        for (const Port& port : m_model.graph(net).outputs)
            workspace[std::string(port.record.bytes())] = lowered[port.value];
    }

    /// The blobs that a net may write, by-products and handles aside.
    std::vector<std::string> resultsOf(GraphId net) const {
        std::vector<std::string> blobs;
        for (const Port& port : net ? m_model.graph(net).outputs : std::vector<Port>()) {
            const Node& maker = m_model.node(m_model.value(port.value).producer);
            if (!m_model.dialect->isScratch(maker,
                                            std::ranges::find(maker.outputs, port.value) - maker.outputs.begin()))
                blobs.emplace_back(port.record.bytes());
        }
        return blobs;
    }

    static Values valuesIn(Workspace& workspace, std::span<const std::string> blobs) {
        Values values;
        for (const std::string& blob : blobs)
            if (!values.emplace_back(workspace[blob]))
                refuse("Nothing in ONNX stands for '{}'.", blob);
        return values;
    }

    Values lowerScope() const {
        const std::vector<std::string> inner = m_settings.strings("inner_blobs");
        const std::vector<std::int64_t> places = m_settings.integers("outer_blobs_idx");
        // Places count through the inputs and then the outputs, each without the handle at its end.
        std::vector<std::string> outer(m_record.op().input().begin(), m_record.op().input().end());
        if (outer.empty() || m_record.op().output().empty() || m_inputs.size() != outer.size())
            refuse("Its scope is missing.");
        outer.pop_back();
        const std::size_t inputCount = outer.size();
        outer.insert(outer.end(), m_record.op().output().begin(), m_record.op().output().end() - 1);
        std::map<std::string, std::string> innerOf;
        for (const auto& [name, place] : std::views::zip(inner, places))
            if (place >= 0 && place < std::ssize(outer))
                innerOf[outer[place]] = name;
        Workspace workspace;
        for (std::size_t slot = 0; slot < inputCount; ++slot)
            workspace[innerOf[outer[slot]]] = m_inputs[slot];
        run(m_settings.graph("net"), workspace);
        Values results;
        for (const std::string& blob : outer | std::views::drop(inputCount))
            results.push_back(workspace[innerOf[blob]]);
        return results;
    }

    void branch(Workspace& workspace) const {
        const std::array nets{m_settings.graph("then_net"), m_settings.graph("else_net")};
        const std::array written{resultsOf(nets[0]), resultsOf(nets[1])};
        // A blob that only one branch gives a value has none afterwards, unless it had one before.
        std::vector<std::string> results;
        for (const std::string& blob : written | std::views::join)
            if (!std::ranges::contains(results, blob) && (workspace[blob] || (std::ranges::contains(written[0], blob) &&
                                                                              std::ranges::contains(written[1], blob))))
                results.push_back(blob);
        if (results.empty())
            return;
        const auto bodyFor = [&](GraphId net) {
            return m_onnx.body({}, [&](const Values&) {
                Workspace own = workspace;
                run(net, own);
                return valuesIn(own, results);
            });
        };
        const Values made =
            m_onnx.addWithOutputs(results.size(), "If", valuesIn(workspace, {&m_record.op().input(0), 1}),
                                  {{"then_branch", bodyFor(nets[0])}, {"else_branch", bodyFor(nets[1])}});
        for (const auto& [blob, value] : std::views::zip(results, made))
            workspace[blob] = value;
    }

    /// The condition net runs once before the Loop, and then at the end of each round.
    void loop(Workspace& workspace) const {
        const std::array nets{m_settings.graph("loop_net"), m_settings.graph("cond_net")};
        const std::string& condition = m_record.op().input(0);
        run(nets[1], workspace);
        std::vector<std::string> carried{condition};
        for (const GraphId net : nets)
            for (const std::string& blob : resultsOf(net))
                if (workspace[blob] && !std::ranges::contains(carried, blob))
                    carried.push_back(blob);
        const Values start = valuesIn(workspace, carried);
        std::vector<Type> types{Type::tensor(ElementType::Int64, {}), Type::tensor(ElementType::Bool, {})};
        for (const ValueId value : start)
            types.push_back(withoutSizes(m_onnx.typeOf(value)));
        types[2] = {Type::Kind::Tensor, ElementType::Bool};
        const auto asScalar = [this](ValueId flag) { return m_onnx.add("Reshape", {flag, m_onnx.integers({})}); };
        const GraphId body = m_onnx.body(types, [&](const Values& formals) {
            Workspace own = workspace;
            for (const auto& [blob, formal] : std::views::zip(carried, formals | std::views::drop(2)))
                own[blob] = formal;
            for (const GraphId net : nets)
                run(net, own);
            Values results = valuesIn(own, carried);
            results.insert(results.begin(), asScalar(results.front()));
            return results;
        });
        Values inputs{{}, asScalar(start.front())};
        inputs.append_range(start);
        for (const auto& [blob, value] :
             std::views::zip(carried, m_onnx.addWithOutputs(carried.size(), "Loop", inputs, {{"body", body}})))
            workspace[blob] = value;
    }

    const Model& m_model;
    Lowering& m_onnx;
    const Node& m_node;
    Settings m_settings;
    const Values& m_inputs;
    NodeRecord m_record;
};

} // namespace

Values lower(const Model& model, Lowering& onnx, const Node& node, const Values& inputs) {
    const bool hasNets = node.op.type == "If" || node.op.type == "While" || node.op.type == "Do";
    return hasNets ? Nets(model, onnx, node, inputs).lower() : lowerPlain(onnx, node, inputs);
}

} // namespace netwright::caffe2_format
