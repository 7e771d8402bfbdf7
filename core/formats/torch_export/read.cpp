#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/json_file.h"
#include "core/formats/small_data.h"
#include "core/formats/torch_export/torch_export.h"
#include "core/formats/weights/weights.h"
#include "core/formats/zip_archive.h"
#include "core/graph/names.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright::torch_export_format {
namespace {

ElementType elementOfCode(std::int64_t code) {
    using enum ElementType;
    static const std::map<std::int64_t, ElementType> elements{
        {1, UInt8},   {2, Int8},        {3, Int16},       {4, Int32},         {5, Int64},        {6, Float16},
        {7, Float32}, {8, Float64},     {10, Complex64},  {11, Complex128},   {12, Bool},        {13, BFloat16},
        {28, UInt16}, {29, Float8E4M3}, {30, Float8E5M2}, {31, Float8E4M3Uz}, {32, Float8E5M2Uz}};
    return elements.contains(code) ? elements.at(code) : Unknown;
}

/// A union is an object with one member.
std::pair<std::string, const Json&> alternativeOf(const Json& choice) {
    if (!choice.is_object() || choice.empty())
        throw std::out_of_range("no union");
    return {choice.begin().key(), choice.front()};
}

Type typeIn(const Json& meta) {
    Type type{Type::Kind::Tensor, elementOfCode(meta.at("dtype")), Shape()};
    for (const Json& size : meta.at("sizes")) {
        const Formula found = size.contains("as_int")
                                  ? Formula(size["as_int"].get<std::int64_t>())
                                  : parseSymbolic(size.at("as_expr").at("expr_str").get<std::string>());
        type.shape->push_back(found.number().value_or(0) < 0 ? Dim{} : found.dim());
    }
    return type;
}

std::vector<std::int64_t> integersIn(const Json& sizes) {
    return {std::from_range,
            sizes | std::views::transform([](const Json& size) { return size.at("as_int").get<std::int64_t>(); })};
}

double realIn(const Json& number) {
    return !number.is_string()     ? number.get<double>()
           : number == "Infinity"  ? HUGE_VAL
           : number == "-Infinity" ? -HUGE_VAL
                                   : std::nan("");
}

/// The name of the value that an argument refers to, or nothing if it is a constant.
std::string referenceIn(const Json& argument) {
    const Json& inner = argument.is_object() && argument.contains("as_tensor") ? argument["as_tensor"] : argument;
    return !inner.is_object() ? "" : inner.value(inner.contains("as_name") ? "as_name" : "name", "");
}

/// "torch.ops.aten.add.Tensor", or "_operator.mul".
Operator operatorOf(const std::string& target) {
    constexpr std::string_view prefix = "torch.ops.";
    const std::vector<std::string> parts =
        split(target.starts_with(prefix) ? target.substr(prefix.size()) : target, '.');
    if (parts.size() < 2)
        return {target};
    return {parts[1], parts[0] == "_operator" ? "operator" : parts[0],
            parts.size() > 2 && parts[2] != "default" ? parts[2] : ""};
}

/// The stack lists each module as its key, its path and its class.
std::string scopeIn(const Json& metadata) {
    std::string scope;
    for (const std::string& module : split(metadata.value("nn_module_stack", ""), ';')) {
        const std::size_t first = module.find(',') + 1;
        if (const std::string path = module.substr(first, module.find(',', first) - first); !path.empty())
            scope += "/" + path;
    }
    return scope;
}

class Reader {
public:
    Reader(const SourceFilePtr& file, const std::stop_token& stop) : m_archive(Blob(file)), m_stop(stop) {}

    Model read() {
        const auto isProgram = [](const std::string& name) {
            return name == "serialized_exported_program.json" || (name.contains("/models/") && name.ends_with(".json"));
        };
        const auto programs =
            m_archive.entries() | std::views::keys | std::views::filter(isProgram) | std::ranges::to<std::vector>();
        if (programs.empty())
            refuse("It holds no exported program. One that was compiled ahead of time has only machine code.");
        const Json program = jsonAt(programs.front());
        const std::string folder = Path(programs.front()).parent_path().parent_path().string() + "/";
        const std::string stem = Path(programs.front()).stem().string();
        readWeights(folder + "data/weights/", stem + "_weights_config.json", stem + ".pt", "serialized_state_dict.pt");
        readWeights(folder + "data/constants/", stem + "_constants_config.json", stem + ".pt",
                    "serialized_constants.pt");

        m_model.dialect = &dialect();
        const Json& module = program.at("graph_module");
        m_model.root = addGraph(module.at("graph"), {}, "main", module.at("signature"));
        Json properties = Json::array({Json::array({"PyTorch", program.value("torch_version", "")})});
        if (programs.size() > 1)
            properties.push_back(
                Json::array({"programs", text("'{}' is shown, which is the first of {}", stem, programs.size())}));
        for (const Json ranges = program.value("range_constraints", Json::object());
             const auto& [name, range] : ranges.items())
            properties.push_back(
                Json::array({name, text("from {} to {}", range.value("min_val", Json()).dump(),
                                        replaced(range.value("max_val", Json()).dump(), "null", "any"))}));
        m_model.record = recordOf(properties);
        return std::move(m_model);
    }

private:
    using Scope = std::unordered_map<std::string, ValueId>;

    Json jsonAt(const std::string& name) const {
        if (m_archive.at(name).size() > limits::jsonBytes)
            refuse("'{}' has more than {}, which is the limit.", name, humanBytes(limits::jsonBytes));
        return parseJson(unpacked(m_archive.at(name)), "'" + name + "'");
    }

    /// Since PyTorch 2.9, each tensor is a file of its own. Before, all were in one checkpoint.
    void readWeights(const std::string& folder, const std::string& listing, const std::string& checkpoint,
                     const std::string& oldest) {
        for (const std::string& name : {folder + checkpoint, oldest})
            if (const Blob* pickled = m_archive.find(name))
                for (const weights_format::Entry& entry : weights_format::readCheckpoint(*pickled, m_stop).tensors)
                    m_weights[entry.name] = entry.tensor;
        for (const Json config = m_archive.find(folder + listing) ? jsonAt(folder + listing).at("config")
                                                                  : Json::object();
             const auto& [name, entry] : config.items()) {
            const Json meta = entry.value("tensor_meta", Json());
            const Blob* data = m_archive.find(folder + entry.value("path_name", ""));
            if (data && meta.is_object() && !entry.value("use_pickle", false) &&
                bitsOf(elementOfCode(meta.at("dtype"))) >= 8 && data->size() > 0)
                m_weights[name] =
                    weights_format::viewOf(*data, elementOfCode(meta["dtype"]), integersIn(meta.at("sizes")),
                                           integersIn(meta.at("strides")), meta.at("storage_offset").at("as_int"));
        }
    }

    TensorPtr weightFor(const std::string& name, const Type& type) const {
        Tensor tensor{type.element};
        for (const Dim& dim : type.shape.value_or(Shape()))
            tensor.sizes.push_back(dim.size.value_or(0));
        if (const auto found = m_weights.find(name); found != m_weights.end())
            tensor = *found->second;
        else if (tensor.elementCount() > 0)
            tensor.fault = text("The archive does not hold '{}' as a plain tensor.", name);
        tensor.data = inMemoryIfSmall(tensor.data);
        return std::make_shared<const Tensor>(std::move(tensor));
    }

    ValueId define(const Json& source, GraphId graph, Scope& scope, const std::string& key, const std::string& name) {
        if (scope.contains(key))
            refuse("It defines '{}' twice.", key);
        const ValueId value = scope[key] = m_model.addValue(graph, m_names.fresh(name));
        const auto isListed = [&](const char* table) { return source.contains(table) && source[table].contains(key); };
        if (isListed("tensor_values"))
            m_model.declare(value, typeIn(source["tensor_values"][key]));
        for (const auto& [table, element] : {std::pair("sym_int_values", ElementType::Int64),
                                             {"sym_bool_values", ElementType::Bool},
                                             {"sym_float_values", ElementType::Float32}})
            if (isListed(table))
                m_model.declare(value, Type::tensor(element, {}));
        return value;
    }

    /// Only the main graph has a signature, which tells its weights from its inputs.
    GraphId addGraph(const Json& source, GraphId parent, const std::string& name, const Json& signature) {
        const GraphId graph = m_model.addGraph({.name = name, .parent = parent});
        Scope scope;
        std::vector<Port> ports;
        for (const auto [position, input] : std::views::enumerate(source.at("inputs"))) {
            const std::string key = referenceIn(alternativeOf(input).second);
            const Json spec = parent ? Json::object() : alternativeOf(signature.at("input_specs").at(position)).second;
            const std::string weight =
                spec.value("parameter_name", spec.value("buffer_name", spec.value("tensor_constant_name", "")));
            if (key.empty() && !parent)
                continue;
            const ValueId value = define(source, graph, scope, key.empty() ? text("constant {}", position) : key,
                                         weight.empty() ? key : weight);
            if (weight.empty())
                ports.push_back({value});
            else
                m_model.addWeight(value, weightFor(weight, m_model.value(value).declared));
        }
        m_model.setInputs(graph, std::exchange(ports, {}));
        for (const Json& node : source.at("nodes"))
            addNode(source, node, graph, scope);
        for (const Json& output : source.at("outputs"))
            if (const std::string key = referenceIn(alternativeOf(output).second); !key.empty())
                ports.push_back({scope.at(key)});
        m_model.setOutputs(graph, std::move(ports));
        return graph;
    }

    AttributeValue constantIn(const std::string& kind, const Json& content, GraphId graph) {
        if (kind == "as_graph")
            return addGraph(content.at("graph"), graph, content.value("name", ""), {});
        if (kind == "as_scalar_type")
            return nameOf(elementOfCode(content));
        if (kind == "as_device")
            return content.value("type", "");
        if (kind == "as_float")
            return realIn(content);
        if (kind == "as_floats")
            return std::vector(std::from_range, content | std::views::transform(realIn));
        const auto integerOf = [](const Json& item) {
            return item.is_boolean() ? std::int64_t{item.get<bool>()} : item.get<std::int64_t>();
        };
        if (kind == "as_ints" || kind == "as_bools")
            return std::vector(std::from_range, content | std::views::transform(integerOf));
        if (content.is_boolean() || content.is_number_integer())
            return integerOf(content);
        return content.is_string() ? content.get<std::string>() : content.dump();
    }

    void addArgument(Node& node, Json& slots, const std::string& name, const Json& argument, const Scope& scope) {
        const auto [kind, content] = alternativeOf(argument);
        const auto read = [&](const std::string& slot, const std::string& key) {
            slots.push_back(slot);
            node.inputs.push_back(scope.at(key));
        };
        const bool mayRefer = kind.contains("tensor") || kind.contains("sym_") || kind == "as_custom_obj";
        if (kind == "as_none")
            return;
        if (!mayRefer)
            return node.attributes.push_back({name, constantIn(kind, content, node.graph)});
        if (!content.is_array())
            return referenceIn(content).empty() ? addArgument(node, slots, name, content, scope)
                                                : read(name, referenceIn(content));
        std::vector<std::string> items;
        for (const Json& item : content) {
            if (!referenceIn(item).empty())
                read(text("{}[{}]", name, items.size()), referenceIn(item));
            items.push_back(!referenceIn(item).empty() ? referenceIn(item)
                            : item.contains("as_none") ? "None"
                                                       : alternativeOf(item).second.dump());
        }
        if (kind != "as_tensors")
            node.attributes.push_back({name, items});
    }

    void addNode(const Json& graphSource, const Json& source, GraphId graph, Scope& scope) {
        stopIfAsked(m_stop);
        Node node{.op = operatorOf(source.at("target")), .graph = graph};
        // The arguments of these have no names.
        constexpr std::array namesOfCond{"pred", "true_fn", "false_fn", "operands"};
        Json slots = Json::array();
        for (const auto [position, input] : std::views::enumerate(source.at("inputs"))) {
            const std::string unnamed = node.op.type == "cond" && position < std::ssize(namesOfCond)
                                            ? namesOfCond.at(position)
                                            : text("arg{}", position);
            addArgument(node, slots, input.value("name", "").empty() ? unnamed : input.value("name", ""),
                        input.at("arg"), scope);
        }
        for (const Json& output : source.at("outputs")) {
            const Json& content = alternativeOf(output).second;
            for (const Json& item : content.is_array() ? content : Json::array({content}))
                node.outputs.push_back(referenceIn(item).empty()
                                           ? ValueId{}
                                           : define(graphSource, graph, scope, referenceIn(item), referenceIn(item)));
        }
        while (!node.outputs.empty() && !node.outputs.back())
            node.outputs.pop_back();
        const Value* first = node.outputs.empty() ? nullptr : m_model.find(node.outputs.front());
        const Json metadata = source.value("metadata", Json::object());
        const std::string module = scopeIn(metadata);
        node.name = m_nodeNames.fresh((module.empty() ? "" : module + "/") + (first ? first->name : node.op.type));
        const std::vector<std::string> modules = split(metadata.value("nn_module_stack", ""), ',');
        node.record = recordOf(Json{{"slots", slots},
                                    {"result", first ? std::to_underlying(first->declared.element) : 0},
                                    {"class", modules.empty() ? "" : modules.back()},
                                    {"source", metadata.value("stack_trace", "")}});
        m_model.addNode(std::move(node));
    }

    ZipArchive m_archive;
    const std::stop_token& m_stop;
    std::map<std::string, TensorPtr> m_weights;
    Model m_model;
    Names m_names;
    Names m_nodeNames;
};

} // namespace

Model read(const SourceFilePtr& file, const std::stop_token& stop) {
    return readAs("an exported PyTorch program", *file, [&] { return Reader(file, stop).read(); });
}

} // namespace netwright::torch_export_format
