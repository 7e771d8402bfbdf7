#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/blob_names.h"
#include "core/formats/caffe2/caffe2.h"
#include "core/formats/caffe2/operators.h"
#include "core/formats/caffe2/save.h"
#include "core/formats/caffe2/weights.h"
#include "core/formats/companions.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright::caffe2_format {
namespace {

/// One net while it is read: what each blob holds by now.
struct Scope {
    GraphId graph;
    std::map<std::string, ValueId> latest;
    /// The blobs that it reads before it writes them, and those that it writes, in that order.
    std::vector<std::pair<std::string, ValueId>> entering;
    std::vector<std::string> written;
};

class Reader {
public:
    Reader(const Path& path, const std::stop_token& stop) : m_path(path), m_stop(stop) { m_model.dialect = &dialect(); }

    Model read(const Net& net, std::optional<std::pair<Path, Net>> init) {
        Scope scope{m_model.root = m_model.addGraph({.name = net.name()})};
        for (const std::string& blob : net.external_input())
            use(scope, blob);
        const std::size_t listed = scope.entering.size();
        for (const Op& op : net.op())
            addNode(scope, op);
        std::vector<Port> outputs;
        for (const std::string& blob : net.external_output())
            outputs.push_back({use(scope, blob)});
        if (outputs.empty())
            outputs = unreadResultsOf(scope);
        m_model.setOutputs(scope.graph, outputs);

        std::vector<Port> inputs;
        for (const ValueId value : scope.entering | std::views::values)
            inputs.push_back({value});
        m_model.setInputs(scope.graph, std::move(inputs));
        init ? takeWeights(scope, init->first, init->second) : guessWeights(scope);
        for (const ValueId input : fedInputs(m_model, scope.graph))
            m_model.declare(input, likelyTypeOf(input));

        ModelRecord record;
        *record.mutable_net() = net;
        record.mutable_net()->clear_op();
        if (init)
            *record.mutable_init() = std::move(init->second);
        for (const std::string& blob : scope.entering | std::views::keys | std::views::drop(listed))
            record.add_derived_input(blob);
        for (const Port& port : net.external_output().empty() ? outputs : std::vector<Port>())
            record.add_derived_output(blobOf(m_model.value(port.value).name));
        m_model.record = recordOf(record);
        m_versions.dropNeedless();
        return std::move(m_model);
    }

private:
    ValueId addVersion(Scope& scope, const std::string& blob) {
        return scope.latest[blob] = m_versions.add(scope.graph, blob);
    }

    ValueId use(Scope& scope, const std::string& blob) {
        if (const auto found = scope.latest.find(blob); found != scope.latest.end())
            return found->second;
        return scope.entering.emplace_back(blob, addVersion(scope, blob)).second;
    }

    ValueId write(Scope& scope, const std::string& blob) {
        if (const auto found = scope.latest.find(blob);
            found == scope.latest.end() || !m_written.contains(found->second))
            scope.written.push_back(blob);
        return *m_written.insert(addVersion(scope, blob)).first;
    }

    /// A net is a closed body. The record of each port is its blob.
    Scope addBody(const Net& net, GraphId parent) {
        Scope scope{m_model.addGraph({.name = net.name(), .parent = parent})};
        for (const Op& op : net.op())
            addNode(scope, op);
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        for (const auto& [blob, value] : scope.entering)
            inputs.push_back({value, Record(blob)});
        for (const std::string& blob : scope.written)
            outputs.push_back({scope.latest.at(blob), Record(blob)});
        m_model.setInputs(scope.graph, std::move(inputs));
        m_model.setOutputs(scope.graph, std::move(outputs));
        return scope;
    }

    AttributeValue valueOf(const Arg& argument, GraphId graph, std::vector<Scope>& bodies) {
        if (argument.has_n())
            return bodies.emplace_back(addBody(argument.n(), graph)).graph;
        std::vector<GraphId> nets;
        for (const Net& net : argument.nets())
            nets.push_back(bodies.emplace_back(addBody(net, graph)).graph);
        return !nets.empty()      ? AttributeValue(nets)
               : argument.has_f() ? AttributeValue(double{argument.f()})
               : argument.has_i() ? AttributeValue(argument.i())
               : argument.has_s() ? AttributeValue(argument.s())
               : !argument.floats().empty()
                   ? AttributeValue(std::vector<double>(argument.floats().begin(), argument.floats().end()))
               : !argument.strings().empty()
                   ? AttributeValue(std::vector(argument.strings().begin(), argument.strings().end()))
                   : AttributeValue(std::vector(argument.ints().begin(), argument.ints().end()));
    }

    /// If and While need not list what their nets read and write. A blob that they may leave as it is counts as read.
    static void findHiddenWires(const Scope& scope, std::span<const Scope> bodies, NodeRecord& record) {
        std::set<std::string> reads(record.op().input().begin(), record.op().input().end());
        std::set<std::string> writes(record.op().output().begin(), record.op().output().end());
        for (const Scope& body : bodies)
            for (const std::string& blob : body.written) {
                if (writes.insert(blob).second)
                    record.add_hidden_output(blob);
                if (scope.latest.contains(blob) && reads.insert(blob).second)
                    record.add_hidden_input(blob);
            }
        // The condition net runs first, and may make what the loop reads.
        const bool isLoop = record.op().type() == "While";
        for (const Scope& body : bodies)
            for (const std::string& blob : body.entering | std::views::keys)
                if ((!isLoop || scope.latest.contains(blob) || !writes.contains(blob)) && reads.insert(blob).second)
                    record.add_hidden_input(blob);
    }

    void addNode(Scope& scope, const Op& op) {
        stopIfAsked(m_stop);
        Node node{.name = op.name(), .op = {op.type()}, .graph = scope.graph};
        std::vector<Scope> bodies;
        for (const Arg& argument : op.arg())
            node.attributes.push_back(
                {argument.name(), valueOf(argument, scope.graph, bodies), "", recordOf(argument)});
        NodeRecord record;
        *record.mutable_op() = op;
        record.mutable_op()->clear_arg();
        if (op.type() == "If" || op.type() == "While")
            findHiddenWires(scope, bodies, record);
        for (const std::string& blob : op.control_input())
            if (scope.latest.contains(blob) && m_written.contains(scope.latest.at(blob)) && op.type() != "Do")
                record.add_hidden_input(blob);
        for (const auto* blobs : {&op.input(), &record.hidden_input()})
            for (const std::string& blob : *blobs)
                node.inputs.push_back(use(scope, blob));
        for (const auto* blobs : {&op.output(), &record.hidden_output()})
            for (const std::string& blob : *blobs)
                node.outputs.push_back(write(scope, blob));
        node.record = recordOf(record);
        m_model.addNode(std::move(node));
    }

    std::vector<Port> unreadResultsOf(const Scope& scope) const {
        const auto onlyLogs = [this](Use use) { return m_model.node(use.node).outputs.empty(); };
        std::vector<Port> ports;
        for (const NodeId id : m_model.graph(scope.graph).nodes)
            for (const Node& node = m_model.node(id); const auto& [slot, output] : std::views::enumerate(node.outputs))
                if (const Value& value = m_model.value(output); std::ranges::all_of(value.uses, onlyLogs) &&
                                                                scope.latest.at(blobOf(value.name)) == output &&
                                                                !dialect().isScratch(node, slot))
                    ports.push_back({output});
        return ports;
    }

    /// A net that comes with its values may fill a dummy under the name of its input. One for training fills all.
    void takeWeights(const Scope& scope, const Path& path, Net& init) {
        const bool isTrained = std::ranges::any_of(init.op(), givesValues);
        std::map<std::string, Op*> makers;
        for (Op& op : *init.mutable_op())
            for (const std::string& blob : op.output())
                makers[blob] = &op;
        for (const auto& [blob, value] : scope.entering) {
            const auto maker = makers.find(blob);
            if (maker == makers.end() || maker->second->output_size() != 1 ||
                (isTrained && !givesValues(*maker->second) && isReadAsData(value)))
                continue;
            stopIfAsked(m_stop);
            m_model.addWeight(value, weightFrom(*maker->second, path));
            maker->second->Clear();
            maker->second->add_output(blob);
        }
    }

    bool isReadAsWeight(ValueId id) const {
        return std::ranges::any_of(m_model.value(id).uses,
                                   [this](Use use) { return isWeightSlot(m_model.node(use.node).op.type, use.slot); });
    }

    bool isReadAsData(ValueId id) const {
        const std::vector<Use>& uses = m_model.value(id).uses;
        return !isReadAsWeight(id) &&
               (uses.empty() || std::ranges::any_of(uses, [this](Use use) {
                    return dialect().ability<MarksTraining>()->roleOf(m_model, m_model.node(use.node)) == Role::Forward;
                }));
    }

    void guessWeights(const Scope& scope) {
        const TensorPtr missing = missingWeight(m_path);
        for (const ValueId value : scope.entering | std::views::values)
            if (isReadAsWeight(value))
                m_model.addWeight(value, missing);
    }

    /// The file states no types. A layer that reads an input tells its channels.
    Type likelyTypeOf(ValueId input) const {
        for (const Use use : m_model.value(input).uses) {
            const Node& node = m_model.node(use.node);
            const TensorPtr filters = use.slot == 0 && node.op.type == "Conv" && node.inputs.size() > 1
                                          ? m_model.value(node.inputs[1]).weight
                                          : nullptr;
            if (!filters || (filters->sizes.size() != 4 && filters->element != ElementType::Unknown))
                continue;
            const Settings settings(node);
            const std::size_t axis = settings.isChannelsLast() ? 3 : 1;
            Shape shape{{.name = "batch"}, {.name = "height"}, {.name = "width"}};
            shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis),
                         filters->sizes.size() == 4
                             ? Dim{cappedProduct(std::max<std::int64_t>(filters->sizes[axis], 0),
                                                 std::max<std::int64_t>(settings.integer("group", 1), 0))}
                             : Dim{.name = "channels"});
            return {Type::Kind::Tensor,
                    filters->element == ElementType::Unknown ? ElementType::Float32 : filters->element, shape};
        }
        return {Type::Kind::Tensor, ElementType::Float32};
    }

    const Path& m_path;
    const std::stop_token& m_stop;
    Model m_model;
    BlobVersions m_versions{m_model};
    std::set<ValueId> m_written;
};

Model read(const SourceFilePtr& file, const std::stop_token& stop) {
    const Net net = readNet(*file);
    if (net.op().empty())
        refuse("'{}' holds no operators: it is truncated, or not a model.", file->path().string());
    if (const Path init = findInitNet(file->path()); !init.empty())
        return Reader(file->path(), stop).read(net, std::pair(init, readNet(SourceFile(init))));
    return Reader(file->path(), stop).read(net, std::nullopt);
}

std::vector<Path> companionsOf(const SourceFilePtr& file) {
    return upToFirstPresent(initPathsFor(file->path()));
}

} // namespace

Format format() {
    return {.id = "caffe2",
            .dialect = dialect,
            .kinds = {{"Caffe2", {"*.pb"}}, {"Caffe2 text", {"*.pbtxt", "*.prototxt"}}},
            .recognises = recognises,
            .read = read,
            .companionsOf = companionsOf,
            .planSave = planFiles};
}

} // namespace netwright::caffe2_format
