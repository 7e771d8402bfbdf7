#include "core/analysis/schedule/orders.h"
#include "core/formats/flat/flat.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/ort/ort.h"
#include "core/formats/small_data.h"
#include "core/graph/abilities.h"

#include <ranges>

namespace netwright::ort_format {
namespace {

using flat::listIn;

constexpr auto tables = std::to_array<flat::Row>({
    {0, "Session", "version:text model:Model state:unread kernels:unread"},
    {0, "Model",
     "ir:i64 opsets:[Opset] producer:text release:text domain:text version:i64 doc:text graph:Graph graph_doc:text "
     "metadata:[Entry]"},
    {0, "Opset", "domain:text version:i64"},
    {0, "Entry", "key:text value:text"},
    {0, "Graph",
     "weights:[Tensor] values:[Value] nodes:[Node] last:u32 edges:unread inputs:[text] outputs:[text] sparse:[Sparse] "
     "optimizations:unread"},
    {0, "Node",
     "name:text doc:text domain:text since:i32 index op:text kind:i32 provider:text inputs:[text] outputs:[text] "
     "attributes:[Attribute] counts:unread captures:unread"},
    {0, "Attribute",
     "name:text doc:text kind:i32 real:f32 integer:i64 text:text tensor:Tensor graph:Graph reals:[f32] integers:[i64] "
     "texts:[text] tensors:[Tensor] graphs:[Graph]"},
    {0, "Tensor", "name:text doc:text sizes:[i64] element:i32 data:range strings:[text] elsewhere:i64=-1"},
    {0, "Sparse", "values:Tensor indices:Tensor sizes:[i64]"},
    {0, "Value", "name:text doc:text type:Type"},
    {0, "Type", "denotation:text of:<type>"},
    {1, "TensorType", "element:i32 shape:Shape"},
    {2, "SequenceType", "content:Type"},
    {3, "MapType", "element:i32 content:Type"},
    {0, "Shape", "axes:[Axis]"},
    {0, "Axis", "size:Size denotation:text"},
    {0, "Size", "kind:i8 number:i64 name:text"},
});

const flat::Layouts& layouts() {
    static const flat::Layouts all = [] {
        flat::Layouts made({}, "i32");
        made.add(tables, "<type>");
        return made;
    }();
    return all;
}

Type typeIn(const Json& table) {
    const Json of = table.value("of", Json::object());
    const Json fields = of.value("fields", Json());
    const int tag = of.value("tag", 0);
    if (!fields.is_object() || tag > 3)
        return {};
    Type type{tag == 1   ? Type::Kind::Tensor
              : tag == 2 ? Type::Kind::Sequence
                         : Type::Kind::Map,
              ElementType{fields.value("element", 0)}};
    if (fields.contains("content"))
        type.contents = {typeIn(fields["content"])};
    if (!fields.contains("shape"))
        return type;
    type.shape.emplace();
    for (const Json& axis : listIn(fields["shape"], "axes")) {
        const Json size = axis.value("size", Json::object());
        const auto number = size.value<std::int64_t>("number", 0);
        type.shape->push_back(size.value("kind", 0) == 1 && number >= 0 ? Dim{number}
                                                                        : Dim{.name = size.value("name", "")});
    }
    return type;
}

std::string domainIn(const Json& table) {
    const std::string domain = table.value("domain", "");
    return domain == "ai.onnx" ? "" : domain;
}

class Reader {
public:
    Reader(SourceFilePtr file, const std::stop_token& stop) : m_file(std::move(file)), m_stop(stop) {}

    Model read() {
        const Json session = flat::decode(Blob(m_file), layouts(), "Session");
        const Json& source = session.at("model");
        m_model.dialect = &onnx_format::dialect();
        m_model.formatVersion = std::max<std::int64_t>(source.value<std::int64_t>("ir", 0), 4);
        m_model.root = addGraph(source.at("graph"), {}, {});
        // The file imports every domain that the runtime knows.
        for (const Json& opset : listIn(source, "opsets"))
            if (const std::string domain = domainIn(opset); domain.empty() || m_domains.contains(domain))
                setVersion(m_model.opsets, domain, opset.value<std::int64_t>("version", 0));
        std::vector<Property> properties{{"producer", source.value("producer", "") + " " + source.value("release", "")},
                                         {"domain", source.value("domain", "")},
                                         {"description", source.value("doc", "")}};
        for (const Json& entry : listIn(source, "metadata"))
            properties.push_back({entry.value("key", ""), entry.value("value", "")});
        for (const Property& property : properties)
            abilityOf<HasMetadata>(m_model).setProperty(m_model, property);
        m_model.dialect = &dialect();
        return std::move(m_model);
    }

private:
    using Scope = std::unordered_map<std::string, ValueId>;

    TensorPtr tensorIn(const Json& table) const {
        Tensor tensor{ElementType{table.value("element", 0)}, listIn(table, "sizes")};
        if (std::ranges::any_of(tensor.sizes, [](std::int64_t size) { return size < 0; }))
            refuse("A tensor has a negative size.");
        tensor.strings = listIn(table, "strings").get<std::vector<std::string>>();
        if (table.contains("data"))
            tensor.data = Blob(m_file, table["data"].at(0), table["data"].at(1));
        if (tensor.element != ElementType::String &&
            tensor.data.size() != packedBytes(tensor.element, tensor.elementCount()))
            tensor.fault = text("The file does not hold the data of '{}'.", table.value("name", ""));
        else
            tensor.data = inMemoryIfSmall(tensor.data);
        return std::make_shared<const Tensor>(std::move(tensor));
    }

    AttributeValue attributeIn(const Json& table, GraphId graph, const std::vector<const Scope*>& scopes) {
        const auto each = [&](const char* field, const auto& convert) {
            return std::vector(std::from_range, listIn(table, field) | std::views::transform(convert));
        };
        // The kinds are numbered as in ONNX.
        switch (table.value("kind", 0)) {
        case 1: return table.value("real", 0.0);
        case 2: return table.value<std::int64_t>("integer", 0);
        case 3: return table.value("text", "");
        case 4: return tensorIn(table.at("tensor"));
        case 5: return addGraph(table.at("graph"), graph, scopes);
        case 6: return listIn(table, "reals").get<std::vector<double>>();
        case 7: return listIn(table, "integers").get<std::vector<std::int64_t>>();
        case 8: return listIn(table, "texts").get<std::vector<std::string>>();
        case 9: return each("tensors", [this](const Json& one) { return tensorIn(one); });
        default: refuse("The attribute '{}' is of a kind that the format does not write.", table.value("name", ""));
        }
    }

    GraphId addGraph(const Json& source, GraphId parent, std::vector<const Scope*> scopes) {
        const GraphId graph = m_model.addGraph({.name = parent ? "body" : "main", .parent = parent});
        Scope own;
        const auto define = [&](const std::string& name) {
            return own.contains(name) ? own[name] : own[name] = m_model.addValue(graph, name);
        };
        scopes.push_back(&own);
        const auto find = [&](const std::string& name) {
            for (const Scope* scope : scopes | std::views::reverse)
                if (const auto found = scope->find(name); found != scope->end())
                    return found->second;
            return name.empty() ? ValueId{} : define(name);
        };
        const auto addWeight = [&](const Json& named, TensorPtr tensor) {
            if (const ValueId value = define(named.value("name", "")); !m_model.value(value).weight)
                m_model.addWeight(value, std::move(tensor));
        };
        for (const Json& weight : listIn(source, "weights"))
            addWeight(weight, tensorIn(weight));
        for (const Json& sparse : listIn(source, "sparse")) {
            const TensorPtr values = tensorIn(sparse.at("values"));
            addWeight(sparse["values"],
                      std::make_shared<const Tensor>(Tensor{.element = values->element,
                                                            .sizes = listIn(sparse, "sizes"),
                                                            .sparseValues = values,
                                                            .sparseIndices = tensorIn(sparse.at("indices"))}));
        }
        std::vector<Port> ports;
        for (const Json& name : listIn(source, "inputs"))
            ports.push_back({define(name)});
        m_model.setInputs(graph, std::exchange(ports, {}));
        for (const Json& node : listIn(source, "nodes"))
            for (const std::string& name : listIn(node, "outputs").get<std::vector<std::string>>())
                if (!name.empty())
                    define(name);
        for (const Json& node : listIn(source, "nodes"))
            addNode(node, graph, scopes, find);
        for (const std::string& name : listIn(source, "outputs").get<std::vector<std::string>>())
            ports.push_back({name.empty() ? define(name) : find(name)});
        m_model.setOutputs(graph, std::move(ports));
        for (const Json& value : listIn(source, "values"))
            if (const auto found = own.find(value.value("name", "")); found != own.end() && value.contains("type"))
                m_model.retype(found->second, typeIn(value["type"]));
        // Fused nodes come last in the file.
        const Topology topology(m_model, graph);
        if (const std::vector<int> order = fileOrder(topology); std::ssize(order) == topology.size())
            m_model.editGraph(graph).nodes = topology.nodes(order);
        return graph;
    }

    void addNode(const Json& source, GraphId graph, const std::vector<const Scope*>& scopes,
                 const std::function<ValueId(const std::string&)>& find) {
        stopIfAsked(m_stop);
        Node node{.name = source.value("name", ""), .op = {source.value("op", ""), domainIn(source)}, .graph = graph};
        m_domains.insert(node.op.domain);
        for (const Json& name : listIn(source, "inputs"))
            node.inputs.push_back(find(name));
        for (const Json& name : listIn(source, "outputs")) {
            const ValueId output = find(name);
            if (output && (m_model.value(output).isDefined() || std::ranges::contains(node.outputs, output)))
                refuse("It defines '{}' twice.", m_model.value(output).name);
            node.outputs.push_back(output);
        }
        for (const Json& attribute : listIn(source, "attributes"))
            node.attributes.push_back({attribute.value("name", ""), attributeIn(attribute, graph, scopes)});
        std::ranges::sort(node.attributes, {}, &Attribute::name);
        m_model.addNode(std::move(node));
    }

    SourceFilePtr m_file;
    const std::stop_token& m_stop;
    Model m_model;
    std::set<std::string> m_domains;
};

} // namespace

Format format() {
    return {.id = "ort",
            .dialect = dialect,
            .kinds = {{"ONNX Runtime", {"*.ort"}}},
            .recognises = [](std::string_view start) { return start.size() >= 8 && start.substr(4, 4) == "ORTM"; },
            .read =
                [](const SourceFilePtr& file, const std::stop_token& stop) {
                    return readAs("an ONNX Runtime model", *file, [&] { return Reader(file, stop).read(); });
                }};
}

} // namespace netwright::ort_format
