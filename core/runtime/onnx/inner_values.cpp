#include "core/runtime/onnx/inner_values.h"

#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright {

InnerProbe::InnerProbe(const Version& version, ValueId value)
    : m_model(version.model), m_elements{version.analysis.typeOf(value).element, ElementType::Int64} {
    const Value& probed = version.model.value(value);
    if (version.analysis.typeOf(value).kind != Type::Kind::Tensor || bitsOf(m_elements[0]) < 8)
        refuse("Inside a body or a function, only tensors of numbers can be looked at. '{}' is {}.", probed.name,
               describe(version.analysis.typeOf(value)));
    const ValueId sizes = add(probed.graph, {.op = {"Shape"}, .inputs = {value}});
    m_lists = {flattened(probed.graph, value),
               concatenated(probed.graph, add(probed.graph, {.op = {"Shape"}, .inputs = {sizes}}), sizes)};
    std::vector<GraphId> passed{probed.graph};
    for (GraphId graph = probed.graph; graph != m_model.root;
         passed.push_back(graph = m_model.value(m_lists[0]).graph)) {
        const NodeId owner = m_model.graph(graph).owner;
        const std::string op = owner ? m_model.node(owner).op.qualified() : "";
        if ((owner && op != "If" && op != "Loop" && op != "Scan") || std::ranges::count(passed, graph) > 1)
            refuse("Values inside {} cannot be looked at.", owner ? op : "a function that calls itself");
        m_lists = !owner         ? leaveFunction(graph, m_lists)
                  : op == "If"   ? leaveBranch(graph, m_lists)
                  : op == "Loop" ? leaveLoop(graph, m_lists)
                                 : leaveScan(graph, m_lists);
    }
    for (const GraphId graph : passed) {
        const Topology topology(m_model, graph);
        if (const std::vector<int> order = fileOrder(topology); std::ssize(order) == topology.size())
            m_model.editGraph(graph).nodes = topology.nodes(order);
    }
}

ValueId InnerProbe::fresh(GraphId graph) {
    return m_model.addValue(graph, text("netwright_probe_{}", m_model.valueCapacity()));
}

ValueId InnerProbe::add(GraphId graph, Node node) {
    node.graph = graph;
    node.outputs = {fresh(graph)};
    return m_model.node(m_model.addNode(std::move(node))).outputs.front();
}

ValueId InnerProbe::flattened(GraphId graph, ValueId value) {
    const ValueId target = add(graph, constantNodeFor(m_model, makeTensor({1}, std::array<std::int64_t, 1>{-1})));
    return add(graph, {.op = {"Reshape"}, .inputs = {value, target}});
}

ValueId InnerProbe::concatenated(GraphId graph, ValueId first, ValueId second) {
    return add(graph, {.op = {"Concat"}, .inputs = {first, second}, .attributes = {{"axis", std::int64_t{0}}}});
}

InnerProbe::Lists InnerProbe::emptyLists(GraphId graph) {
    Lists lists;
    for (auto&& [list, element] : std::views::zip(lists, m_elements))
        list = add(graph, constantNodeFor(m_model, std::make_shared<const Tensor>(Tensor{element, {0}})));
    return lists;
}

void InnerProbe::insertOutputs(GraphId graph, std::size_t at, const Lists& lists) {
    std::vector<Port> ports = m_model.graph(graph).outputs;
    ports.insert(ports.begin() + static_cast<std::ptrdiff_t>(std::min(at, ports.size())), {{lists[0]}, {lists[1]}});
    m_model.setOutputs(graph, std::move(ports));
}

InnerProbe::Lists InnerProbe::insertOutputs(NodeId node, std::size_t at) {
    const Lists lists{fresh(m_model.node(node).graph), fresh(m_model.node(node).graph)};
    std::vector<ValueId> outputs = m_model.node(node).outputs;
    while (outputs.size() < at)
        outputs.push_back(fresh(m_model.node(node).graph));
    outputs.insert_range(outputs.begin() + static_cast<std::ptrdiff_t>(at), lists);
    m_model.setOutputs(node, std::move(outputs));
    return lists;
}

InnerProbe::Lists InnerProbe::leaveFunction(GraphId function, const Lists& lists) {
    const std::size_t count = m_model.graph(function).outputs.size();
    insertOutputs(function, count, lists);
    std::vector<Lists> calls;
    for (const NodeId node : m_model.allNodes())
        if (m_model.node(node).op == m_model.graph(function).function->op)
            calls.push_back(insertOutputs(node, count));
    if (calls.empty())
        refuse("Nothing calls this function.");
    return calls.front();
}

InnerProbe::Lists InnerProbe::leaveBranch(GraphId body, const Lists& lists) {
    const NodeId owner = m_model.graph(body).owner;
    const std::size_t count = m_model.graph(body).outputs.size();
    for (const GraphId branch : bodiesOf(m_model.node(owner)))
        insertOutputs(branch, count, branch == body ? lists : emptyLists(branch));
    return insertOutputs(owner, count);
}

/// The lists go round as two more carried values, since scanned outputs must all have one shape.
InnerProbe::Lists InnerProbe::leaveLoop(GraphId body, const Lists& lists) {
    const NodeId owner = m_model.graph(body).owner;
    std::vector<Port> ports = m_model.graph(body).inputs;
    const std::size_t carried = std::max<std::size_t>(ports.size(), 2) - 2;
    Lists longer;
    for (std::size_t list = 0; list < lists.size(); ++list) {
        ports.push_back({fresh(body)});
        m_model.retype(ports.back().value, {Type::Kind::Tensor, m_elements[list], Shape(1)});
        longer[list] = concatenated(body, ports.back().value, lists[list]);
    }
    m_model.setInputs(body, std::move(ports));
    insertOutputs(body, 1 + carried, longer);
    std::vector<ValueId> inputs = m_model.node(owner).inputs;
    inputs.resize(2 + carried);
    inputs.append_range(emptyLists(m_model.node(owner).graph));
    m_model.setInputs(owner, std::move(inputs));
    return insertOutputs(owner, carried);
}

InnerProbe::Lists InnerProbe::leaveScan(GraphId body, const Lists& lists) {
    const NodeId owner = m_model.graph(body).owner;
    const std::size_t count = m_model.graph(body).outputs.size();
    std::vector<Attribute> attributes = m_model.node(owner).attributes;
    for (Attribute& attribute : attributes)
        if (attribute.name.starts_with("scan_output_")) {
            std::vector<std::int64_t> items(std::from_range, itemsOf<std::int64_t>(attribute.value));
            items.resize(items.size() + lists.size());
            attribute = {attribute.name, items};
        }
    m_model.setOperator(owner, m_model.node(owner).op, std::move(attributes));
    insertOutputs(body, count, lists);
    const Lists stacked = insertOutputs(owner, count);
    return {flattened(m_model.node(owner).graph, stacked[0]), flattened(m_model.node(owner).graph, stacked[1])};
}

Datum InnerProbe::read(const Feed& results) const {
    const Tensor& elements = *results.at(m_lists[0]).tensor;
    const std::vector<std::int64_t> shapes = unpackIntegers(results.at(m_lists[1]).tensor->packed());
    Datum times{Type::Kind::Sequence};
    std::int64_t offset = 0;
    for (auto rank = shapes.begin(); rank != shapes.end(); rank += 1 + *rank) {
        Tensor tensor{elements.element, {rank + 1, rank + 1 + *rank}};
        tensor.data = Blob(elements.data.read(offset, packedBytes(tensor.element, tensor.elementCount())));
        offset += tensor.data.size();
        times.items.push_back(Datum::of(std::make_shared<const Tensor>(std::move(tensor))));
    }
    return times.items.size() == 1 ? times.items.front() : times;
}

} // namespace netwright
