#include "core/formats/paddle/read.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/blob_names.h"
#include "core/formats/paddle/files.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/settings.h"
#include "core/formats/paddle/slots.h"
#include "core/formats/paddle/types.h"
#include "core/formats/paddle/weights.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::paddle_format {
namespace {

bool isWeight(const Variable& variable) {
    return variable.persistable() && isTensor(variable);
}

/// The outer variables that some blocks use.
struct Usage {
    /// Those that are read before they are written.
    std::set<std::string> read;
    std::set<std::string> written;
};

/// One block while it is read: what each variable holds by now.
struct Scope {
    GraphId graph;
    Scope* outer = nullptr;
    std::map<std::string, const Variable*> declared;
    std::map<std::string, ValueId> latest;
};

class Reader {
public:
    Reader(const Program& program, const Path& path, const std::stop_token& stop)
        : m_program(program), m_path(path), m_stop(stop) {
        m_model.dialect = &dialect();
    }

    Model read() {
        const Block& block = m_program.blocks(0);
        usageOf(0, 0);
        Scope scope = open(block, nullptr);
        m_model.root = scope.graph;
        ModelRecord record;
        addWeights(scope, record);
        Ports feeds;
        Ports fetches;
        for (const auto& [place, op] : std::views::enumerate(block.ops())) {
            const bool isFeed = op.type() == "feed";
            const std::vector<Argument> arguments = argumentsOf(op, isFeed);
            if ((!isFeed && op.type() != "fetch") || arguments.size() != 1 || arguments[0].second.empty()) {
                addNode(scope, op);
                continue;
            }
            PortRecord port;
            *port.mutable_op() = op;
            port.set_place(place);
            const auto column = std::ranges::find(op.attrs(), "col", &Setting::name);
            (isFeed ? feeds : fetches)
                .emplace(column == op.attrs().end() ? 0 : column->i(),
                         Port{isFeed ? addVersion(scope, arguments[0].second) : use(scope, arguments[0].second),
                              recordOf(port)});
        }
        setPorts(block, scope, feeds, fetches);
        declareTypes();
        m_versions.dropNeedless();
        close(block, scope);

        *record.mutable_program() = m_program;
        record.mutable_program()->clear_blocks();
        for (const Block& other : m_program.blocks())
            if (!m_usages.contains(other.idx()))
                *record.mutable_program()->add_blocks() = other;
        for (const Port& port : m_model.graph(scope.graph).inputs)
            record.add_ports(m_model.value(port.value).name);
        record.add_ports("");
        for (const Port& port : m_model.graph(scope.graph).outputs)
            record.add_ports(m_model.value(port.value).name);
        m_model.record = recordOf(record);
        return std::move(m_model);
    }

private:
    /// By column.
    using Ports = std::multimap<int, Port>;

    const Usage& usageOf(int index, int depth) {
        if (index < 0 || index >= m_program.blocks_size() || m_usages.contains(index) || depth > limits::callNesting)
            refuse("'{}' is damaged: block {} is missing, belongs to two operators, or lies more than {} deep.",
                   m_path.string(), index, limits::callNesting);
        Usage& usage = m_usages[index];
        for (const Op& op : m_program.blocks(index).ops()) {
            Usage own;
            for (const Setting& setting : op.attrs())
                for (const int inner : blocksOf(setting)) {
                    own.read.insert_range(usageOf(inner, depth + 1).read);
                    own.written.insert_range(m_usages[inner].written);
                }
            own.read.insert_range(argumentsOf(op, false) | std::views::values);
            own.written.insert_range(argumentsOf(op, true) | std::views::values);
            std::erase_if(own.read, [&](const std::string& name) { return usage.written.contains(name); });
            usage.read.merge(own.read);
            usage.written.merge(own.written);
        }
        for (std::set<std::string>* names : {&usage.read, &usage.written}) {
            names->erase("");
            for (const Variable& variable : m_program.blocks(index).vars())
                if (!isWeight(variable))
                    names->erase(variable.name());
        }
        return usage;
    }

    Scope open(const Block& block, Scope* outer) {
        Scope scope{
            m_model.addGraph({.name = text("block {}", block.idx()), .parent = outer ? outer->graph : GraphId{}}),
            outer};
        for (const Variable& variable : block.vars())
            if (!outer || !isWeight(variable))
                scope.declared.emplace(variable.name(), &variable);
        return scope;
    }

    void close(const Block& block, const Scope& scope) {
        GraphRecord record;
        *record.mutable_block() = block;
        record.mutable_block()->clear_ops();
        for (const Variable& variable : block.vars())
            if (!scope.latest.contains(variable.name()) && !isWeight(variable))
                record.add_idle(variable.name());
        m_model.editGraph(scope.graph).record = recordOf(record);
    }

    void addWeights(Scope& scope, ModelRecord& record) {
        std::vector<std::string> names;
        Weights weights;
        for (const Block& block : m_program.blocks())
            for (const Variable& variable : block.vars())
                if (isWeight(variable) && weights.emplace(variable.name(), placeholderFor(typeOf(variable))).second)
                    scope.declared.emplace(names.emplace_back(variable.name()), &variable);
        const WeightFiles files = readWeights(m_path, weights);
        record.set_weights_file(files.combined);
        record.set_has_weight_files(files.separate);
        for (const std::string& name : names)
            m_model.addWeight(addVersion(scope, name), weights.at(name));
    }

    static const Variable* declarationOf(const Scope& scope, const std::string& name) {
        const auto found = scope.declared.find(name);
        return found != scope.declared.end() ? found->second
               : scope.outer                 ? declarationOf(*scope.outer, name)
                                             : nullptr;
    }

    static bool holdsSomething(const Scope& scope, const std::string& name) {
        return scope.latest.contains(name) ||
               (scope.outer && !scope.declared.contains(name) && holdsSomething(*scope.outer, name));
    }

    /// The record of a variable that is declared nowhere has only its name.
    ValueId addVersion(Scope& scope, const std::string& name) {
        const ValueId value = m_versions.add(scope.graph, name);
        const Variable* declared = declarationOf(scope, name);
        Variable undeclared;
        undeclared.set_name(name);
        m_model.setRecord(value, recordOf(declared ? *declared : undeclared));
        return scope.latest[name] = value;
    }

    ValueId use(Scope& scope, const std::string& name) {
        if (const auto found = scope.latest.find(name); found != scope.latest.end() || name.empty())
            return name.empty() ? ValueId{} : found->second;
        if (scope.outer && !scope.declared.contains(name))
            return use(*scope.outer, name);
        const ValueId value = addVersion(scope, name);
        if (!scope.outer && scope.declared.contains(name))
            m_unwritten[name] = value;
        return value;
    }

    /// It captures what it only reads. What it writes outside is carried: an input and an output, as in a loop.
    GraphId addBody(int index, Scope& outer, std::span<const std::string> carried) {
        const Block& block = m_program.blocks(index);
        Scope scope = open(block, &outer);
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        for (const std::string& name : carried)
            inputs.push_back({addVersion(scope, name)});
        for (const Op& op : block.ops())
            addNode(scope, op);
        for (const std::string& name : carried)
            outputs.push_back({scope.latest.at(name)});
        m_model.setInputs(scope.graph, std::move(inputs));
        m_model.setOutputs(scope.graph, std::move(outputs));
        close(block, scope);
        return scope.graph;
    }

    /// Reads the blocks, and puts what they carry in front of the operator's other arguments.
    void addBodies(Scope& scope, Node& node, NodeRecord& record, std::vector<Argument>& reads,
                   std::vector<Argument>& writes) {
        Usage usage;
        for (const Setting& setting : record.op().attrs())
            for (const int index : blocksOf(setting)) {
                usage.read.insert_range(m_usages.at(index).read);
                usage.written.insert_range(m_usages.at(index).written);
            }
        const std::optional<BlockSlots> slots = blockSlotsOf(node.op.type);
        std::vector<std::string> carried;
        if (const auto condition = std::ranges::find(reads, "Condition", &Argument::first);
            node.op.type == "while" && condition != reads.end() && !condition->second.empty())
            usage.read.insert(carried.emplace_back(condition->second));
        const std::size_t conditions = carried.size();
        for (const std::string& name : usage.written)
            if (conditions == 0 || name != carried.front())
                carried.push_back(name);
        std::set<std::string> used = usage.read;
        used.insert_range(carried);
        record.set_carried(static_cast<std::uint32_t>(carried.size()));
        record.mutable_used()->Assign(used.begin(), used.end());

        std::erase_if(reads,
                      [&](const Argument& read) { return slots ? read.first != "Cond" : used.contains(read.second); });
        std::erase_if(writes, [&](const Argument& write) {
            return slots ? write.first == "Out" : std::ranges::contains(carried, write.second);
        });
        std::vector<Argument> starts;
        std::vector<Argument> ends;
        for (const std::string& name : carried) {
            const bool hasStart = usage.read.contains(name) || holdsSomething(scope, name);
            starts.emplace_back(starts.size() < conditions ? "Condition"
                                : slots                    ? slots->reads
                                                           : "X",
                                hasStart ? name : "");
            ends.emplace_back("Out", name);
        }
        reads.insert_range(reads.begin(), starts);
        writes.insert_range(writes.begin(), ends);
        for (const Setting& setting : record.op().attrs()) {
            std::vector<GraphId> bodies;
            for (const int index : blocksOf(setting))
                bodies.push_back(addBody(index, scope, carried));
            if (!bodies.empty())
                node.attributes.push_back(
                    {setting.name(), setting.type() == Setting::BLOCK ? AttributeValue(bodies.front()) : bodies});
        }
    }

    void addNode(Scope& scope, const Op& op) {
        stopIfAsked(m_stop);
        Node node{.op = {op.type()}, .graph = scope.graph};
        NodeRecord record;
        *record.mutable_op() = op;
        for (const Setting& setting : op.attrs())
            if (AttributeValue value = valueOf(setting); kindOf(value) != AttributeKind::None)
                node.attributes.push_back({setting.name(), std::move(value)});
        std::vector<Argument> reads = argumentsOf(op, false);
        std::vector<Argument> writes = argumentsOf(op, true);
        if (std::ranges::any_of(op.attrs(), [](const Setting& setting) { return !blocksOf(setting).empty(); }))
            addBodies(scope, node, record, reads, writes);
        else if (op.type() == "write_to_array" && writes.size() == 1 && holdsSomething(scope, writes[0].second))
            reads.emplace_back(earlierArray, writes[0].second);
        for (const auto& [slot, name] : reads) {
            record.add_input_slots(slot);
            node.inputs.push_back(use(scope, name));
        }
        for (const auto& [slot, name] : writes) {
            record.add_output_slots(slot);
            node.outputs.push_back(name.empty() ? ValueId{} : addVersion(scope, name));
        }
        for (std::vector<ValueId>* side : {&node.inputs, &node.outputs})
            while (!side->empty() && !side->back())
                side->pop_back();
        if (const Variable* result = writes.empty() ? nullptr : declarationOf(scope, writes[0].second))
            record.set_yields_scalar(typeOf(*result).shape == Shape());
        node.record = recordOf(record);
        m_model.addNode(std::move(node));
    }

    /// A program for training has no feeds or fetches. Its ports are what nothing writes, and what nothing reads.
    void setPorts(const Block& block, const Scope& scope, const Ports& feeds, const Ports& fetches) {
        std::vector<Port> inputs(std::from_range, feeds | std::views::values);
        std::vector<Port> outputs(std::from_range, fetches | std::views::values);
        for (std::set<std::string> seen; const Variable& variable : block.vars()) {
            const auto latest = scope.latest.find(variable.name());
            if (latest == scope.latest.end() || !seen.insert(variable.name()).second)
                continue;
            if (m_unwritten.contains(variable.name()))
                inputs.push_back({m_unwritten.at(variable.name())});
            const Value& value = m_model.value(latest->second);
            if (const Node* maker = m_model.find(value.producer);
                maker && fetches.empty() && !value.isRead() &&
                !dialect().isScratch(*maker,
                                     std::ranges::find(maker->outputs, latest->second) - maker->outputs.begin()))
                outputs.push_back({latest->second});
        }
        m_model.setInputs(scope.graph, std::move(inputs));
        m_model.setOutputs(scope.graph, std::move(outputs));
    }

    /// A variable that is written again may change its shape, so only its last write and its ports are sure to have the
    /// stated one.
    void declareTypes() {
        for (const ValueId id : m_model.allValues()) {
            const Value& value = m_model.value(id);
            const auto variable = restored<Variable>(value.record);
            const bool endsBlock = value.producer && !bodiesOf(m_model.node(value.producer)).empty();
            if (value.isInput && variable.has_type() && !isTensor(variable))
                m_model.declare(id, {Type::Kind::Opaque});
            else if (!value.weight && (value.isInput || endsBlock || m_versions.of(variable.name()).back() == id))
                m_model.declare(id, typeOf(variable));
        }
    }

    const Program& m_program;
    const Path& m_path;
    const std::stop_token& m_stop;
    Model m_model;
    BlobVersions m_versions{m_model};
    std::map<int, Usage> m_usages;
    std::map<std::string, ValueId> m_unwritten;
};

} // namespace

Model read(const SourceFile& file, const std::stop_token& stop) {
    return Reader(readProgram(file), file.path(), stop).read();
}

} // namespace netwright::paddle_format
