#include "core/runtime/runtime.h"

#include "core/analysis/schedule/orders.h"
#include "core/base/numbers.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "core/runtime/inputs.h"
#include "core/runtime/runtime_error_text.h"

#include "core/runtime/onnx/probes.h"
#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

namespace netwright {
namespace {

/// Names in files are empty or repeated, so the runtime is given these, with the node's id after them.
constexpr std::string_view marker = "netwright_node_";

/// A copy of a model whose main graph lists only a part. The rest is still there, but no writer reaches it.
class PartBuilder {
public:
    PartBuilder(const Model& model, const Feed& feed) : m_source(model), m_model(model), m_feed(feed) {
        for (const Port& port : model.graph(model.root).inputs)
            m_ports.emplace(port.value, port);
        for (const Port& port : model.graph(model.root).outputs)
            m_outputPorts.emplace(port.value, port);
    }

    void addNode(NodeId id) {
        if (!m_added.insert(id).second)
            return;
        const Node& node = m_source.node(id);
        forEachRead(m_source, node, [this](ValueId value) { supply(value); });
        if (std::ranges::any_of(node.outputs, [this](ValueId output) { return m_feed.contains(output); })) {
            std::vector<ValueId> outputs = node.outputs;
            for (ValueId& output : outputs)
                output = m_feed.contains(output)
                             ? m_model.addValue(m_model.root, text("netwright_unused_{}", output.index))
                             : output;
            m_model.setOutputs(id, std::move(outputs));
        }
        mark(id);
        m_part.nodes.push_back(id);
    }

    void addOutput(ValueId value) {
        supply(value);
        const auto port = m_outputPorts.find(value);
        m_part.outputs.push_back(port == m_outputPorts.end() ? Port{value} : port->second);
    }

    std::span<const ValueId> inputs() const { return m_inputs; }

    const Model& finish(bool withDeclaredTypes) {
        m_part.name = "part";
        // In another format they may say how a weight is to be read.
        if (m_source.dialect != &onnx_format::dialect())
            m_part.annotations = m_source.graph(m_source.root).annotations;
        for (const GraphId function : m_source.functions)
            for (const NodeId node : m_source.graph(function).nodes)
                mark(node);
        if (withDeclaredTypes)
            std::ranges::copy_if(m_source.graph(m_source.root).typeNotes, std::back_inserter(m_part.typeNotes),
                                 [this](const Port& note) {
                                     const Value* value = m_model.find(note.value);
                                     return value && m_added.contains(value->producer);
                                 });
        m_model.editGraph(m_model.root) = std::move(m_part);
        return m_model;
    }

private:
    void mark(NodeId id) {
        if (!isProbe(m_source.node(id)))
            m_model.rename(id, markedNameOf(id));
        for (const GraphId body : bodiesOf(m_source.node(id)))
            for (const NodeId inner : m_source.graph(body).nodes)
                mark(inner);
    }

    void supply(ValueId id) {
        const Value& value = m_source.value(id);
        const auto fed = m_feed.find(id);
        const bool comesAlong = isStored(m_source, id) || (value.producer && isProbe(m_source.node(value.producer)));
        if ((fed == m_feed.end() && !comesAlong) || !m_supplied.insert(id).second)
            return;
        if (fed != m_feed.end())
            return addInput(id, fed->second);
        if (value.producer)
            return addNode(value.producer);
        m_part.weights.push_back(id);
        if (value.isInput)
            m_part.inputs.push_back(m_ports.at(id));
    }

    void addInput(ValueId id, const Datum& datum) {
        const Value& value = m_source.value(id);
        // The runtime's interface cannot make an empty sequence.
        if (datum.kind == Type::Kind::Sequence && datum.items.empty()) {
            const ElementType element = innermostOf(value.declared).element;
            const ValueId made = m_model.addValue(m_model.root, value.name);
            m_part.nodes.push_back(
                m_model.addNode({.op = {"SequenceEmpty"},
                                 .outputs = {made},
                                 .attributes = {{"dtype", std::int64_t{std::to_underlying(element)}}},
                                 .graph = m_model.root}));
            return;
        }
        m_inputs.push_back(id);
        if (value.isInput && value.declared.known())
            return m_part.inputs.push_back(m_ports.at(id));
        // With sizes, the runtime would find fault with branches that these inputs never take.
        const bool isTensor = value.declared.kind == Type::Kind::Tensor || !value.declared.known();
        const Type type = isTensor ? datum.type() : value.declared;
        // Another format's operators may need them in order to be converted.
        m_model.retype(id, m_model.dialect == &onnx_format::dialect() ? withoutShape(type) : type);
        m_part.inputs.push_back({id});
    }

    const Model& m_source;
    Model m_model;
    const Feed& m_feed;
    Graph m_part;
    std::vector<ValueId> m_inputs;
    std::unordered_map<ValueId, Port> m_ports;
    std::unordered_map<ValueId, Port> m_outputPorts;
    std::unordered_set<NodeId> m_added;
    std::unordered_set<ValueId> m_supplied;
};

/// The runtime's message, with the nodes' own names.
std::string unmarked(const Model& model, std::string message) {
    Addresses addresses(model);
    for (std::size_t from = 0; (from = message.find(marker, from)) != std::string::npos; from += 1)
        if (const NodeId id = nodeMarkedIn(std::string_view(message).substr(from)); model.find(id)) {
            const std::string name = model.node(id).name.empty() ? addresses.of(id) : model.node(id).name;
            // Inside a function, the runtime puts more around the name.
            const std::size_t end = std::min(message.find_first_of("') ", from), message.size());
            from = message.find_last_of("'( ", from) + 1;
            message.replace(from, end - from, name);
            from += name.size() - 1;
        }
    return message;
}

} // namespace

Part::Part(const Runtime& runtime, const Model& model, std::span<const NodeId> nodes, const Feed& feed,
           std::span<const ValueId> outputs, RunRequest request, bool withDeclaredTypes)
    : m_runtime(runtime), m_request(std::move(request)) {
    PartBuilder builder(model, feed);
    for (const NodeId node : nodes)
        builder.addNode(node);
    for (auto&& [value, output] : std::views::zip(outputs, m_request.outputs)) {
        builder.addOutput(value);
        output.name = model.value(value).name;
    }
    for (const ValueId input : builder.inputs())
        m_inputs.emplace_back(input, model.value(input).name);
    m_request.optimize = runtime.optimize;
    m_request.libraries = runtime.libraries;
    m_request.folder = std::filesystem::current_path().root_path().string();
    const Model converted = convertToOnnx(builder.finish(withDeclaredTypes || runtime.optimize), runtime.stop);
    m_request.nodeCount = std::ssize(converted.allNodes());
    m_request.model = onnx_format::encodeForRuntime(converted, m_request.folder, m_scratch, runtime.seed, runtime.stop);
}

RunRequest& Part::requestFor(std::span<const Feed> feeds) {
    m_request.inputs.clear();
    m_request.furtherInputs.clear();
    for (const Feed& feed : feeds) {
        RunRequest::Inputs& inputs = &feed == feeds.data() ? m_request.inputs : m_request.furtherInputs.emplace_back();
        for (const auto& [input, name] : m_inputs)
            inputs.emplace_back(name, feed.at(input));
    }
    return m_request;
}

RunAnswer Part::ask(std::span<const Feed> feeds) {
    return decodeAnswer(m_runtime.worker(encodeMessage(requestFor(feeds)), m_runtime.stop));
}

RunFailure failureIn(const RunAnswer& answer, const Model& model) {
    using enum RunFailure::Cause;
    const NodeId marked = nodeMarkedIn(answer.error);
    RunFailure failure(unmarked(model, runtimeErrorText(answer.error)), model.find(marked) ? marked : NodeId{},
                       answer.isUnsupported ? Unsupported : Fault);
    failure.hasLoaded = answer.hasLoaded;
    for (const NodeId node : nodesMarkedIn(answer.error))
        if (model.find(node) && model.node(node).graph != model.root)
            failure.inner = node;
    return failure;
}

std::expected<Feed, RunFailure> outputsIn(RunAnswer& answer, const Model& model, std::span<const ValueId> outputs) {
    if (isOutOfMemory(answer.error))
        return std::unexpected(RunFailure(runtimeErrorText(answer.error), {}, RunFailure::Cause::Exhaustion));
    if (!answer.error.empty())
        return std::unexpected(failureIn(answer, model));
    Feed results;
    for (auto&& [value, output] : std::views::zip(outputs, answer.outputs))
        results.emplace(value, std::move(*output.datum));
    return results;
}

std::string markedNameOf(NodeId node) {
    return text("{}{}_", marker, node.index);
}

NodeId nodeMarkedIn(std::string_view text) {
    const std::size_t at = text.find(marker);
    if (at == std::string_view::npos)
        return {};
    text.remove_prefix(at + marker.size());
    return {parseNumber<std::uint32_t>(text.substr(0, text.find('_'))).value_or(NodeId::none)};
}

std::vector<NodeId> nodesMarkedIn(std::string_view text) {
    std::vector<NodeId> nodes;
    for (std::size_t at = 0; (at = text.find(marker, at)) != std::string_view::npos; ++at)
        nodes.push_back(nodeMarkedIn(text.substr(at)));
    return nodes;
}

std::vector<NodeId> nodesToRun(const Model& model, const Feed& feed, std::span<const ValueId> outputs) {
    const Topology topology(model, model.root);
    std::vector<bool> needed(topology.size());
    std::vector<int> pending;
    const auto needNode = [&](int position) {
        if (position >= 0 && !needed[position])
            pending.push_back(position);
        if (position >= 0)
            needed[position] = true;
    };
    const auto needValue = [&](ValueId id, NodeId reader) {
        const Value& value = model.value(id);
        if (value.graph != model.root)
            refuse("'{}' lies inside a subgraph or a function, so a run cannot end at it.", value.name);
        if (feed.contains(id))
            return;
        if (!value.producer && !value.weight)
            refuse("The model cannot run: nothing {} '{}'{}.", value.isInput ? "is given for the input" : "produces",
                   value.name, reader ? ", which " + Addresses(model).mention(reader) + " reads" : "");
        needNode(topology.position(value.producer));
    };
    for (const ValueId output : resultsOfRun(model, outputs))
        needValue(output, {});
    for (int position = 0; outputs.empty() && position < topology.size(); ++position)
        needNode(position);
    while (!pending.empty()) {
        const int position = pending.back();
        pending.pop_back();
        for (const ValueId read : topology.reads(position))
            needValue(read, topology.node(position));
    }

    std::vector<int> order = fileOrder(topology);
    std::erase_if(order, [&](int position) { return !needed[position]; });
    if (std::ssize(order) < std::ranges::count(needed, true)) {
        Addresses addresses(model);
        std::vector<std::string> names;
        for (const NodeId node : topology.nodes(findCycles(topology).front()))
            names.push_back(addresses.mention(node));
        refuse("The model cannot run: {} form a cycle.", listed(names));
    }
    return topology.nodes(order);
}

std::vector<ValueId> resultsOfRun(const Model& model, std::span<const ValueId> outputs) {
    std::set<ValueId> distinct(outputs.begin(), outputs.end());
    if (outputs.empty())
        distinct.insert_range(valuesOf(model.graph(model.root).outputs));
    if (distinct.empty())
        refuse("The model has no outputs, so there is nothing to run.");
    return {distinct.begin(), distinct.end()};
}

RunAnswer runPart(const Runtime& runtime, const Model& model, std::span<const NodeId> nodes, const Feed& feed,
                  std::span<const ValueId> outputs, RunRequest request) {
    RunAnswer answer = Part(runtime, model, nodes, feed, outputs, std::move(request)).ask({&feed, 1});
    if (!answer.error.empty())
        throw failureIn(answer, model);
    return answer;
}

SeriesResults runSeries(const Runtime& runtime, const Model& model, const RunSeries& series) {
    ScratchFolder scratch;
    const RunRequest request{.mostAtOnce = series.mostAtOnce,
                             .outputs = std::vector<RunRequest::Output>(series.outputs.size()),
                             .profileFolder = series.watched.empty() ? "" : scratch.path().string()};
    RunAnswer answer =
        Part(runtime, model, series.nodes, series.feeds.front(), series.outputs, request, true).ask(series.feeds);
    SeriesResults results;
    for (std::size_t run = 0; run < series.feeds.size(); ++run)
        results.runs.push_back(
            outputsIn(run == 0 || answer.further.empty() ? answer : answer.further[run - 1], model, series.outputs));
    for (const RunAnswer::Timing& timing : answer.timings)
        if (const NodeId node = nodeMarkedIn(timing.name); series.watched.contains(node))
            results.watchedThatRan.insert(node);
    return results;
}

std::vector<ValueId> argumentsOf(const Model& model, NodeId node) {
    std::vector<ValueId> reads = readsOf(model, node);
    const std::vector<ValueId>& inputs = model.node(node).inputs;
    std::ranges::stable_sort(reads, {}, [&](ValueId read) { return std::ranges::find(inputs, read); });
    return reads;
}

} // namespace netwright
