#include "core/formats/caffe2/save.h"

#include "core/analysis/diff/fingerprints.h"
#include "core/analysis/topology.h"
#include "core/base/error.h"
#include "core/formats/blob_names.h"
#include "core/formats/caffe2/operators.h"
#include "core/formats/caffe2/weights.h"
#include "core/formats/neighbours.h"
#include "core/formats/saving.h"
#include "core/graph/address.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace netwright::caffe2_format {
namespace {

using Blobs = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string> concatenated(const Blobs& listed, const Blobs& hidden) {
    std::vector<std::string> all(listed.begin(), listed.end());
    all.insert(all.end(), hidden.begin(), hidden.end());
    return all;
}

/// Only where the file did so with the same operator, since most cannot.
bool mayOverwrite(const Node& node, std::size_t input, std::size_t output) {
    const auto record = restored<NodeRecord>(node.record);
    const std::vector<std::string> reads = concatenated(record.op().input(), record.hidden_input());
    const std::vector<std::string> writes = concatenated(record.op().output(), record.hidden_output());
    return record.op().type() == node.op.type && input < reads.size() && output < writes.size() &&
           reads[input] == writes[output];
}

BlobPlan planFor(const Model& model) {
    return {model, {mayOverwrite, sharesNames}};
}

/// Moves the last `count` blobs that are read to the control inputs that they stand for.
void takeControlInputs(Op& op, const Blobs& bound, std::size_t count, std::vector<std::string>& reads) {
    std::vector<std::string> controls;
    std::size_t next = reads.size() - count;
    for (const std::string& blob : op.control_input())
        if (!std::ranges::contains(bound, blob))
            controls.push_back(blob);
        else if (next < reads.size())
            controls.push_back(reads[next++]);
    std::erase(controls, "");
    reads.resize(reads.size() - count);
    op.mutable_control_input()->Assign(controls.begin(), controls.end());
}

Op operatorAt(const Model& model, const BlobPlan& plan, std::size_t position) {
    const NodeId id = model.graph(model.root).nodes[position];
    const Node& node = model.node(id);
    auto record = restored<NodeRecord>(node.record);
    Op& op = *record.mutable_op();
    // An engine is a kernel of one operator.
    if (op.type() != node.op.qualified())
        op.clear_engine();
    op.set_type(node.op.qualified());
    if (op.name() != node.name)
        op.set_name(node.name);
    for (const Attribute& attribute : node.attributes)
        *op.add_arg() = argumentFor(attribute);
    std::vector<std::string> reads;
    std::vector<std::string> writes;
    for (const ValueId input : node.inputs)
        reads.push_back(input ? plan.blobRead(input, position) : "");
    for (const ValueId output : node.outputs)
        writes.push_back(output ? plan.blobWritten(output) : "");
    if (sharesNames(node)) {
        if (reads != concatenated(op.input(), record.hidden_input()) ||
            writes != concatenated(op.output(), record.hidden_output()))
            refuse("The nets of {} know its inputs and outputs by name, so those cannot be renamed or rewired.",
                   Addresses(model).mention(id));
        return op;
    }
    takeControlInputs(op, record.hidden_input(), controlInputsOf(node), reads);
    for (std::vector<std::string>* blobs : {&reads, &writes}) {
        while (!blobs->empty() && blobs->back().empty())
            blobs->pop_back();
        if (std::ranges::contains(*blobs, ""))
            refuse("{} leaves out an input or output before others, which Caffe2 cannot express.",
                   Addresses(model).mention(id));
    }
    op.mutable_input()->Assign(reads.begin(), reads.end());
    op.mutable_output()->Assign(writes.begin(), writes.end());
    return op;
}

/// The file's own list stays, with its repeats and omissions, for as long as it means the same.
void updateList(Blobs& listed, const Blobs& derived, const std::vector<std::string>& wanted) {
    std::vector<std::string> meant;
    for (std::set<std::string> seen; const std::string& blob : concatenated(listed, derived))
        if (seen.insert(blob).second)
            meant.push_back(blob);
    if (meant != wanted)
        listed.Assign(wanted.begin(), wanted.end());
}

Net netOf(const Model& model, const BlobPlan& plan, const ModelRecord& record) {
    const Graph& graph = model.graph(model.root);
    Net net = record.net();
    std::span<const BlobPlan::Copy> copies = plan.copies();
    for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
        for (; !copies.empty() && copies.front().before == position; copies = copies.subspan(1)) {
            Op& copy = *net.add_op();
            copy.set_type("Copy");
            copy.add_input(plan.blobWritten(copies.front().value));
            copy.add_output(copies.front().to);
        }
        *net.add_op() = operatorAt(model, plan, position);
    }
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const Port& port : graph.inputs)
        inputs.push_back(plan.blobWritten(port.value));
    for (const ValueId weight : graph.weights)
        if (!model.value(weight).isInput)
            inputs.push_back(plan.blobWritten(weight));
    for (const Port& port : graph.outputs)
        outputs.push_back(plan.blobWritten(port.value));
    updateList(*net.mutable_external_input(), record.derived_input(), inputs);
    // Outputs that are worked out again on reading would be more, or in another order, after some edits.
    const bool hasOtherEnds = std::ranges::any_of(graph.nodes, [&](NodeId id) {
        const std::vector<ValueId>& made = model.node(id).outputs;
        return !made.empty() && made.front() && !model.value(made.front()).isRead() &&
               !isScratchOutput(model.node(id).op.type, 0) &&
               !std::ranges::contains(record.derived_output(), plan.blobWritten(made.front()));
    });
    const Topology topology(model, model.root);
    const bool keepOrder = std::ranges::is_sorted(
        graph.outputs, {}, [&](const Port& port) { return topology.position(model.value(port.value).producer); });
    updateList(*net.mutable_external_output(), hasOtherEnds || !keepOrder ? Blobs() : record.derived_output(), outputs);
    return net;
}

Net initNetOf(const Model& model, const BlobPlan& plan, const ModelRecord& record, const std::stop_token& stop) {
    std::multimap<std::string, Op> unplaced;
    for (const ValueId id : model.graph(model.root).weights) {
        stopIfAsked(stop);
        const TensorPtr& weight = model.value(id).weight;
        const Op source = restored<Op>(weight->record);
        if (std::optional<Op> op = operatorFor(weight, plan.blobWritten(id)))
            unplaced.emplace(source.output().empty() ? plan.blobWritten(id) : source.output(0), std::move(*op));
    }
    Net init = record.init();
    init.clear_op();
    for (const Op& op : record.init().op())
        if (op.has_type())
            *init.add_op() = op;
        else if (auto found = unplaced.extract(op.output(0)); !found.empty())
            *init.add_op() = std::move(found.mapped());
    for (Op& op : unplaced | std::views::values)
        *init.add_op() = std::move(op);
    return init;
}

} // namespace

FilePlan planFiles(const SaveRequest& request) {
    const Model& model = request.model;
    if (!isInOrder(model, model.root))
        refuse("A Caffe2 net runs its operators in their order, so one with a cycle cannot be saved.");
    if (model.graph(model.root).nodes.empty())
        refuse("A Caffe2 net with no operators could not be opened again.");
    const auto record = restored<ModelRecord>(model.record);
    const BlobPlan plan = planFor(model);
    const Net init = initNetOf(model, plan, record, request.stop);
    FilePlan files = planFile(request.target, contentFrom(bytesFor(netOf(model, plan, record), request.target)));
    const Path found = findInitNet(request.target);
    if (init.op().empty() && !record.has_init()) {
        refuseStrayWeights(request, found);
        return files;
    }
    // A text net may have a binary init net, which whatever loads the two knows by its name.
    const bool keepsName = request.isOverItself && !found.empty() && request.neighbours.isOwned(found);
    const Path initPath = keepsName ? found : initPathsFor(request.target).front();
    files.companions.push_back({initPath, contentFrom(bytesFor(init, initPath))});
    return files;
}

void checkSavable(const Model& before, const Model& after) {
    Fingerprints earlier(before, {});
    Fingerprints later(after, {});
    for (const GraphId graph : after.allGraphs())
        if (graph != after.root && before.find(graph) && earlier.of(graph) != later.of(graph))
            refuse("A nested Caffe2 net cannot be edited. Convert the model to ONNX first.");
    if (isInOrder(after, after.root))
        netOf(after, planFor(after), restored<ModelRecord>(after.record));
}

} // namespace netwright::caffe2_format
