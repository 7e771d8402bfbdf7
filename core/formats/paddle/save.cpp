#include "core/formats/paddle/save.h"

#include "core/analysis/topology.h"
#include "core/base/error.h"
#include "core/formats/blob_names.h"
#include "core/formats/paddle/declarations.h"
#include "core/formats/paddle/files.h"
#include "core/formats/paddle/settings.h"
#include "core/formats/paddle/slots.h"
#include "core/graph/address.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::paddle_format {
namespace {

/// Where it must, and where the file did so with the same operator.
bool mayOverwrite(const Node& node, std::size_t input, std::size_t output) {
    if (std::ranges::contains(updatesOf(node), std::pair(input, output)))
        return true;
    const NodeRecord record = recordFor(node);
    const std::vector<Argument> reads = argumentsOf(record.op(), false);
    const std::vector<Argument> writes = argumentsOf(record.op(), true);
    return record.op().has_type() && bodiesOf(node).empty() && input < reads.size() && output < writes.size() &&
           !reads[input].second.empty() && reads[input].second == writes[output].second;
}

const BlobRules& rules() {
    static const BlobRules all{mayOverwrite, [](const Node&) { return false; }};
    return all;
}

/// An update follows the name of what it updates. The results of a block have names of their own.
Model withUpdatesNamed(Model model) {
    for (const GraphId graph : model.allGraphs())
        for (const NodeId id : model.graph(graph).nodes)
            for (const Node& node = model.node(id); const auto& [input, output] : updatesOf(node))
                if (const std::string blob = blobOf(model.value(node.inputs[input]).name);
                    bodiesOf(node).empty() && blob != blobOf(model.value(node.outputs[output]).name))
                    model.rename(node.outputs[output],
                                 versionedName(blob, static_cast<int>(node.outputs[output].index)));
    return model;
}

Op operatorOf(const std::string& type, const std::string& x, const std::string& out) {
    Op op;
    op.set_type(type);
    slotNamed(*op.mutable_inputs(), "X").add_arguments(x);
    slotNamed(*op.mutable_outputs(), "Out").add_arguments(out);
    return op;
}

Setting& settingNamed(Op& op, const std::string& name) {
    const auto found = std::ranges::find(*op.mutable_attrs(), name, &Setting::name);
    Setting& setting = found == op.mutable_attrs()->end() ? *op.add_attrs() : *found;
    setting.set_name(name);
    setting.set_type(setting.type());
    return setting;
}

/// The feeds and fetches to write. A program that had none gets them once its ports can no longer be told without.
struct Ends {
    explicit Ends(const Model& model) {
        const Graph& graph = model.graph(model.root);
        std::vector<std::string> names;
        for (const Port& port : graph.inputs)
            names.push_back(model.value(port.value).name);
        names.emplace_back();
        for (const Port& port : graph.outputs)
            names.push_back(model.value(port.value).name);
        const bool changed = !std::ranges::equal(names, restored<ModelRecord>(model.record).ports());
        for (const bool isSink : {false, true})
            for (const Port& port : isSink ? graph.outputs : graph.inputs) {
                const auto record = restored<PortRecord>(port.record);
                if (!record.has_op() && (!changed || model.value(port.value).declared.kind == Type::Kind::Opaque))
                    continue;
                (isSink ? fetches : feeds)
                    .push_back({port.value, record.has_op() && !changed ? record.place()
                                            : isSink                    ? SIZE_MAX
                                                                        : 0});
                (isSink ? fetchOps : feedOps)
                    .push_back(record.has_op() ? record.op()
                               : isSink        ? operatorOf("fetch", "", "fetch")
                                               : operatorOf("feed", "feed", ""));
            }
    }

    std::vector<StandIn> feeds;
    std::vector<StandIn> fetches;
    std::vector<Op> feedOps;
    std::vector<Op> fetchOps;
};

class Writer {
public:
    Writer(const Model& model, const std::stop_token& stop)
        : m_model(withUpdatesNamed(model)), m_analysis(analyze(m_model, stop)),
          m_record(restored<ModelRecord>(model.record)), m_stop(stop) {
        numberBlocks();
        for (const ValueId id : m_model.allValues())
            if (const Value& value = m_model.value(id); value.weight && value.graph != m_model.root)
                m_weights[blobOf(value.name)] = value.weight;
        const BlobPlan plan(m_model, rules());
        for (const ValueId weight : m_model.graph(m_model.root).weights)
            m_weights[plan.blobWritten(weight)] = m_model.value(weight).weight;
        writeBlock(m_model.root, plan, {});
    }

    Program program() const {
        Program whole = m_record.program();
        whole.mutable_blocks()->Assign(m_blocks.begin(), m_blocks.end());
        return whole;
    }
    const Weights& weights() const { return m_weights; }
    WeightFiles source() const { return {m_record.weights_file(), m_record.has_weight_files()}; }

private:
    /// One block while it is written.
    struct Scope {
        Block& block;
        const BlobPlan& plan;
        Declarations declarations;
        /// The variables that belong to the blocks around it.
        std::set<std::string> outer;

        void declare(const std::string& name, ValueId value) {
            if (!outer.contains(name))
                declarations.add(name, value);
        }
    };

    /// They keep their order, and those that no operator refers to stay among them.
    void numberBlocks() {
        std::vector<std::pair<Block, GraphId>> blocks;
        for (const GraphId graph : m_model.allGraphs())
            blocks.emplace_back(restored<GraphRecord>(m_model.graph(graph).record).block(), graph);
        for (const Block& orphan : m_record.program().blocks())
            blocks.emplace_back(orphan, GraphId{});
        std::ranges::stable_sort(
            blocks, {}, [&](const auto& entry) { return entry.second == m_model.root ? -1 : entry.first.idx(); });
        std::map<int, int> numbers{{-1, -1}};
        for (const auto& [block, graph] : blocks) {
            numbers.emplace(block.idx(), m_numbers[graph] = static_cast<int>(m_blocks.size()));
            m_blocks.push_back(block);
        }
        for (auto&& [number, block] : std::views::enumerate(m_blocks)) {
            const GraphId graph = blocks[number].second;
            block.set_idx(static_cast<int>(number));
            // A backward block's parent is not always the block that runs it.
            const bool keepsParent = !graph || block.has_forward_block_idx();
            block.set_parent_idx(graph == m_model.root ? -1
                                 : keepsParent         ? numbers[block.parent_idx()]
                                                       : m_numbers.at(m_model.graph(graph).parent));
            if (block.has_forward_block_idx())
                block.set_forward_block_idx(numbers[block.forward_block_idx()]);
        }
    }

    void writeBlock(GraphId id, const BlobPlan& plan, std::set<std::string> outer) {
        const Graph& graph = m_model.graph(id);
        Scope scope{m_blocks.at(m_numbers.at(id)), plan, {m_model, m_analysis}, std::move(outer)};
        for (const ValueId value : id == m_model.root ? m_model.allValues() : std::vector<ValueId>())
            if (const Value& given = m_model.value(value); given.weight || (given.graph == id && !given.producer))
                scope.declare(given.graph == id && (given.isDefined() || given.isRead()) ? plan.blobWritten(value)
                                                                                         : blobOf(given.name),
                              value);
        const std::optional<Ends> ends = id == m_model.root ? std::optional<Ends>(m_model) : std::nullopt;
        std::vector<ListEntry> entries;
        for (const NodeId node : graph.nodes)
            entries.push_back({node});
        std::span<const BlobPlan::Copy> copies = plan.copies();
        std::size_t position = 0;
        for (const ListEntry& entry : ends ? interleave(m_model, ends->feeds, ends->fetches) : entries) {
            stopIfAsked(m_stop);
            if (!entry.node) {
                writeEnd(scope, *ends, entry);
                continue;
            }
            for (; !copies.empty() && copies.front().before == position; copies = copies.subspan(1)) {
                *scope.block.add_ops() =
                    operatorOf("assign", plan.blobWritten(copies.front().value), copies.front().to);
                scope.declarations.addCopy(copies.front().to, copies.front().value);
            }
            writeNode(scope, entry.node, position++);
        }
        scope.declarations.writeTo(scope.block, restored<GraphRecord>(graph.record), m_weights);
    }

    static void writeEnd(Scope& scope, const Ends& ends, const ListEntry& entry) {
        Op& op = *scope.block.add_ops() = (entry.isSink ? ends.fetchOps : ends.feedOps)[entry.standIn];
        const ValueId value = (entry.isSink ? ends.fetches : ends.feeds)[entry.standIn].value;
        for (Slot& slot : entry.isSink ? *op.mutable_inputs() : *op.mutable_outputs())
            std::ranges::fill(*slot.mutable_arguments(), scope.plan.blobWritten(value));
        for (const auto& [slot, holder] : argumentsOf(op, entry.isSink))
            scope.declarations.addHolder(holder, entry.isSink ? FETCH_LIST : FEED_MINIBATCH);
        settingNamed(op, "col").set_i(static_cast<int>(entry.standIn));
    }

    void writeNode(Scope& scope, NodeId id, std::size_t position) {
        const Node& node = m_model.node(id);
        NodeRecord record = recordFor(node);
        std::vector<std::string> reads;
        std::vector<std::string> writes;
        for (const ValueId input : node.inputs) {
            reads.push_back(input ? scope.plan.blobRead(input, position) : "");
            if (input && !m_model.value(input).isDefined() && m_model.value(input).graph == node.graph)
                scope.declare(reads.back(), input);
        }
        for (const ValueId output : node.outputs)
            if (!writes.emplace_back(output ? scope.plan.blobWritten(output) : "").empty())
                scope.declare(writes.back(), output);
        for (const auto& [input, output] : updatesOf(node))
            if (reads[input] != writes[output]) {
                *scope.block.add_ops() = operatorOf("assign", reads[input], writes[output]);
                reads[input] = writes[output];
            }
        Op& op = *record.mutable_op();
        writeSettings(node, op);
        if (bodiesOf(node).empty()) {
            fillSlots(id, op, false, reads);
            fillSlots(id, op, true, writes);
        } else {
            writeBodies(scope, id, position, record, {reads, writes});
        }
        op.set_type(node.op.qualified());
        *scope.block.add_ops() = std::move(op);
    }

    void fillSlots(NodeId id, Op& op, bool outputs, std::vector<std::string> variables) const {
        const std::vector<std::string> names = slotNamesOf(m_model.node(id), outputs);
        while (variables.size() > names.size() && variables.back().empty())
            variables.pop_back();
        if (variables.size() > names.size())
            refuse("Paddle finds {0} by the names of their slots, and Netwright knows only {1} for {2}.",
                   outputs ? "outputs" : "inputs", names.size(), Addresses(m_model).mention(id));
        variables.resize(names.size());
        std::map<std::string, std::vector<std::string>> filled;
        for (const auto& [name, variable] : std::views::zip(names, variables))
            filled[name].push_back(variable.empty() ? std::string(noVariable) : variable);
        Slots& slots = outputs ? *op.mutable_outputs() : *op.mutable_inputs();
        for (auto& [name, arguments] : filled) {
            const auto old = std::ranges::find(slots, name, &Slot::parameter);
            const bool hadGaps = old != slots.end() && std::ranges::contains(old->arguments(), noVariable);
            while (!hadGaps && !arguments.empty() && arguments.back() == noVariable)
                arguments.pop_back();
            if (name.starts_with(attributeMark))
                nameVariables(op, name.substr(1), arguments);
            else if (name != earlierArray && (!arguments.empty() || old != slots.end()))
                slotNamed(slots, name).mutable_arguments()->Assign(arguments.begin(), arguments.end());
        }
    }

    static void nameVariables(Op& op, const std::string& attribute, const std::vector<std::string>& variables) {
        Setting& setting = settingNamed(op, attribute);
        if (setting.type() == Setting::VARS)
            setting.mutable_vars_name()->Assign(variables.begin(), variables.end());
        else if (setting.type() == Setting::VAR && variables.empty())
            refuse("The attribute '{}' of {} names a variable, so it needs one or else a value.", attribute, op.type());
        else if (setting.type() == Setting::VAR)
            setting.set_var_name(variables.front());
    }

    struct Wires {
        std::vector<std::string> reads;
        std::vector<std::string> writes;
    };

    void writeBodies(Scope& scope, NodeId id, std::size_t position, NodeRecord& record, const Wires& wires) {
        const Node& node = m_model.node(id);
        const auto carried =
            std::span(wires.writes).first(std::min<std::size_t>(record.carried(), wires.writes.size()));
        std::set<std::string> used(std::from_range, carried);
        std::unordered_map<ValueId, std::string> bound;
        for (const GraphId body : bodiesOf(node)) {
            const Graph& graph = m_model.graph(body);
            if (graph.inputs.size() != record.carried() || graph.outputs.size() != record.carried() ||
                carried.size() != record.carried() || used.contains(""))
                refuse("The block of {} writes {} outside, which are its inputs and outputs. They cannot be added or "
                       "removed.",
                       Addresses(m_model).mention(id), counted(record.carried(), "variable"));
            for (const auto& [input, output, name] : std::views::zip(graph.inputs, graph.outputs, carried))
                bound[input.value] = bound[output.value] = name;
            for (const ValueId capture : capturesOf(m_model, body))
                used.insert(bound[capture] = scope.plan.blobRead(capture, position));
            for (const ValueId weight : graph.weights)
                used.insert(bound[weight] = blobOf(m_model.value(weight).name));
        }
        Op& op = *record.mutable_op();
        for (const Attribute& attribute : node.attributes)
            for (const auto& [index, body] : std::views::enumerate(itemsOf<GraphId>(attribute.value))) {
                Setting& setting = settingNamed(op, attribute.name);
                setting.type() == Setting::BLOCK ? setting.set_block_idx(m_numbers.at(body))
                                                 : setting.set_blocks_idx(static_cast<int>(index), m_numbers.at(body));
                writeBlock(body, BlobPlan(m_model, body, bound, rules(), scope.plan), used);
            }
        listUses(id, record, wires, used);
    }

    /// The file's own lists stay for as long as the block uses the same variables.
    void listUses(NodeId id, NodeRecord& record, const Wires& wires, const std::set<std::string>& used) const {
        Op& op = *record.mutable_op();
        const std::optional<BlockSlots> slots = blockSlotsOf(op.type());

        const auto wasListed = [&](bool outputs) {
            const std::vector<Argument> arguments = argumentsOf(op, outputs);
            return std::ranges::all_of(
                (outputs ? wires.writes : wires.reads) | std::views::drop(record.carried()),
                [&](const std::string& name) { return std::ranges::contains(arguments | std::views::values, name); });
        };
        const bool listsNothingGone =
            !slots ||
            std::ranges::all_of(slotNamed(*op.mutable_inputs(), slots->reads).arguments(),
                                [&](const std::string& name) { return used.contains(name) || isStillNamed(name); });
        if (std::ranges::equal(used, record.used()) && wasListed(false) && wasListed(true) && listsNothingGone)
            return;
        if (!slots)
            refuse("{} knows its variables by name in ways that Netwright cannot follow, so they cannot be renamed or "
                   "rewired.",
                   Addresses(m_model).mention(id));
        for (Slots* side : {op.mutable_inputs(), op.mutable_outputs()})
            for (Slot& slot : *side)
                slot.clear_arguments();
        slotNamed(*op.mutable_inputs(), slots->reads).mutable_arguments()->Assign(used.begin(), used.end());
        for (const auto& [slot, name] : std::views::zip(record.input_slots(), wires.reads))
            if (slot == slots->condition)
                slotNamed(*op.mutable_inputs(), slot).add_arguments(name);
        for (const auto& [slot, name] : std::views::zip(record.output_slots(), wires.writes))
            slotNamed(*op.mutable_outputs(), slot).add_arguments(name);
    }

    bool isStillNamed(const std::string& name) const {
        return std::ranges::any_of(m_model.allValues(),
                                   [&](ValueId id) { return blobOf(m_model.value(id).name) == name; });
    }

    Model m_model;
    Analysis m_analysis;
    ModelRecord m_record;
    const std::stop_token& m_stop;
    std::vector<Block> m_blocks;
    std::map<GraphId, int> m_numbers;
    Weights m_weights;
};

bool isOrdered(const Model& model) {
    return std::ranges::all_of(model.allGraphs(), [&](GraphId graph) { return isInOrder(model, graph); });
}

} // namespace

FilePlan planProgram(const SaveRequest& request) {
    if (!isOrdered(request.model))
        refuse("A Paddle program runs its operators in their order, so one with a cycle cannot be saved.");
    const Writer writer(request.model, request.stop);
    return planWithWeights(request, bytesFor(writer.program(), request.target), writer.weights(), writer.source());
}

void checkProgram(const Model& model) {
    if (isOrdered(model))
        std::ignore = Writer(model, {});
}

std::vector<Listed> listProgram(const Model& model) {
    const Ends ends(model);
    std::vector<Listed> listing;
    for (const ListEntry& entry : interleave(model, ends.feeds, ends.fetches))
        listing.push_back({entry.node, entry.node     ? model.node(entry.node).op.qualified()
                                       : entry.isSink ? "fetch"
                                                      : "feed"});
    return listing;
}

} // namespace netwright::paddle_format
