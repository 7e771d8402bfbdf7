// What a version holds: its graphs, nodes and values, and what analysis says of them.

#include "core/analysis/query/cost.h"
#include "core/analysis/query/query.h"
#include "core/analysis/schedule/schedule.h"
#include "core/graph/dialect.h"
#include "python/engine/engine.h"

namespace netwright::python {
namespace {

Json describeGraph(Snapshot& snapshot, GraphId id) {
    const Model& model = snapshot.model();
    return {{"name", titleOf(model, id)},
            {"address", snapshot.addresses().of(id)},
            {"inputs", jsonOf(fedInputs(model, id))},
            {"outputs", jsonOf(valuesOf(model.graph(id).outputs))},
            {"weights", jsonOf(model.graph(id).weights)}};
}

Json describeNode(const Snapshot& snapshot, NodeId id) {
    const Node& node = snapshot.model().node(id);
    return {{"name", node.name},
            {"op", node.op.type},
            {"domain", node.op.domain},
            {"graph", jsonOf(node.graph)},
            {"inputs", jsonOf(node.inputs)},
            {"outputs", jsonOf(node.outputs)}};
}

Json shapeOf(const Type& type) {
    if (!type.shape)
        return nullptr;
    Json shape = Json::array();
    for (const Dim& dim : *type.shape)
        shape.push_back(dim.size ? Json(*dim.size) : dim.known() && !dim.isMadeUp() ? Json(dim.name) : Json());
    return shape;
}

Json describeValue(const Snapshot& snapshot, ValueId id) {
    const Value& value = snapshot.model().value(id);
    const Type& type = snapshot.version()->analysis.typeOf(id);
    const Type& fed = value.declared.kind == Type::Kind::Optional && !value.declared.contents.empty()
                          ? value.declared.contents.front()
                          : value.declared;
    const bool hasElement = type.shape || type.kind == Type::Kind::Tensor;
    return {{"name", value.name},
            {"producer", jsonOf(value.producer)},
            {"type", describe(type)},
            {"element_type", hasElement && type.element != ElementType::Unknown ? Json(nameOf(type.element)) : Json()},
            {"shape", shapeOf(type)},
            {"is_sequence", fed.kind == Type::Kind::Sequence},
            {"is_constant", constantOf(snapshot.model(), id) != nullptr}};
}

std::vector<NodeId> consumersOf(const Snapshot& snapshot, ValueId id) {
    std::vector<NodeId> consumers;
    for (const Use use : snapshot.model().value(id).uses)
        consumers.push_back(use.node);
    std::ranges::sort(consumers);
    consumers.erase(std::ranges::unique(consumers).begin(), consumers.end());
    return consumers;
}

/// A graph is a tuple of its id, which tells it from a number.
struct AttributeToPython {
    nb::object operator()(std::monostate) const { return nb::none(); }
    nb::object operator()(const TensorPtr& tensor) const { return nb::cast(arrayOf(tensor)); }
    nb::object operator()(GraphId graph) const { return nb::make_tuple(graph); }
    nb::object operator()(const Type& type) const { return nb::cast(describe(type)); }
    template <class Item>
    nb::object operator()(const std::vector<Item>& items) const {
        nb::list list;
        for (const Item& item : items)
            list.append((*this)(item));
        return list;
    }
    nb::object operator()(const auto& plain) const { return nb::cast(plain); }
};

std::vector<std::pair<std::string, nb::object>> attributesOf(const Snapshot& snapshot, NodeId id) {
    std::vector<std::pair<std::string, nb::object>> attributes;
    for (const Attribute& attribute : snapshot.model().node(id).attributes)
        attributes.emplace_back(attribute.name, attribute.reference.empty()
                                                    ? std::visit(AttributeToPython(), attribute.value)
                                                    : nb::cast("@" + attribute.reference));
    return attributes;
}

Array dataOf(const Snapshot& snapshot, ValueId id, bool asCodes) {
    TensorPtr tensor = asCodes ? constantOf(snapshot.model(), id) : dequantizedConstantOf(snapshot.model(), id);
    if (!tensor)
        refuse("'{}' is no weight or constant. To get what a run makes of it, name it in the outputs of Model.run.",
               snapshot.model().value(id).name);
    return arrayOf(std::move(tensor));
}

std::vector<NodeId> selectNodes(const Snapshot& snapshot, const std::string& words) {
    const Query query(words);
    if (query.empty())
        refuse("The query is empty.");
    std::vector<NodeId> nodes;
    for (const Match& match : search(*snapshot.version(), query))
        if (match.node)
            nodes.push_back(match.node);
    return nodes;
}

Json problemsOf(const Snapshot& snapshot) {
    Json list = Json::array();
    for (const Problem& problem : snapshot.version()->analysis.problems)
        list.push_back({{"kind", nameOf(problem.kind)},
                        {"severity", nameOf(problem.severity)},
                        {"message", problem.message},
                        {"nodes", jsonOf(problem.nodes)}});
    return list;
}

Json orderOf(const Snapshot& snapshot, const Job& job, const std::string& by, const SizeValues& sizes) {
    checkDimensions(sizes, sizeNamesOf(*snapshot.version()));
    const Schedule schedule = makeSchedule(snapshot.model(), snapshot.version()->analysis, snapshot.model().root,
                                           {.by = orderNamed(by), .sizes = sizes}, job.stop());
    return {{"nodes", jsonOf(schedule.steps)},
            {"peak_bytes", schedule.peakBytes},
            {"estimated", schedule.guesses.hasUnknown || !schedule.guesses.dimensions.empty()}};
}

Json costOf(const Snapshot& snapshot, const Job& job, const std::vector<NodeId>& nodes, const SizeValues& sizes) {
    checkDimensions(sizes, sizeNamesOf(*snapshot.version()));
    const Cost cost = Costs(snapshot.version(), sizes, job.stop()).of(nodes);
    return {{"multiply_accumulates", cost.multiplyAccumulates},
            {"parameters", cost.parameters},
            {"activation_bytes", cost.activationBytes},
            {"estimated", cost.estimated}};
}

} // namespace

void bindLooking(nb::module_& engine) {
    nb::class_<Snapshot>(engine, "Version")
        .def_prop_ro("format", [](const Snapshot& self) { return std::string(self.model().dialect->name()); })
        .def_prop_ro("main_graph", [](const Snapshot& self) { return self.model().root; })
        .def_prop_ro("functions", [](const Snapshot& self) { return self.model().functions; })
        .def("graph", describeGraph)
        .def("nodes_of", [](const Snapshot& self, GraphId graph) { return self.model().graph(graph).nodes; })
        .def("has_node", [](const Snapshot& self, NodeId node) { return self.model().find(node) != nullptr; })
        .def("node", describeNode)
        .def("attributes", attributesOf)
        .def("value", describeValue)
        .def("consumers", consumersOf)
        .def("data", dataOf, WithoutGil())
        .def("node_at", [](Snapshot& self, const std::string& address) { return self.addresses().node(address); })
        .def("value_at", [](Snapshot& self, const std::string& address) { return self.addresses().value(address); })
        .def("address_of_node", [](Snapshot& self, NodeId node) { return self.addresses().of(node); })
        .def("address_of_value", [](Snapshot& self, ValueId value) { return self.addresses().of(value); })
        .def("select", selectNodes, WithoutGil())
        .def("problems", problemsOf)
        .def("order", orderOf, WithoutGil())
        .def("cost", costOf, WithoutGil());
}

} // namespace netwright::python
