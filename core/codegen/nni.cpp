// An NNI graph is PyTorch already: each cell is a class, and each node one statement. Its types name Python code, so
// only those on the lists below are written.

#include "core/formats/nni/nni.h"

#include "core/base/error.h"
#include "core/codegen/writer.h"
#include "core/formats/json_file.h"
#include "core/formats/node_settings.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <ranges>

namespace netwright::codegen {
namespace {

constexpr std::string_view modules =
    "AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d AdaptiveMaxPool3d "
    "AlphaDropout "
    "AvgPool1d AvgPool2d AvgPool3d BatchNorm1d BatchNorm2d BatchNorm3d Bilinear CELU ChannelShuffle ConstantPad1d "
    "ConstantPad2d "
    "Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d CosineSimilarity Dropout Dropout2d Dropout3d "
    "ELU "
    "Embedding EmbeddingBag Flatten Fold GELU GLU GRU GRUCell GroupNorm Hardshrink Hardsigmoid Hardswish Hardtanh "
    "Identity "
    "InstanceNorm1d InstanceNorm2d InstanceNorm3d LSTM LSTMCell LayerNorm LeakyReLU Linear LocalResponseNorm "
    "LogSigmoid LogSoftmax "
    "MaxPool1d MaxPool2d MaxPool3d Mish MultiheadAttention PReLU PixelShuffle RNN RNNCell ReLU ReLU6 ReflectionPad1d "
    "ReflectionPad2d ReplicationPad1d ReplicationPad2d SELU SiLU Sigmoid Softmax Softmax2d Softmin Softplus Softshrink "
    "Softsign "
    "Tanh Tanhshrink Threshold TransformerDecoderLayer TransformerEncoderLayer Unflatten Unfold Upsample "
    "UpsamplingBilinear2d "
    "UpsamplingNearest2d ZeroPad2d";
constexpr std::string_view functions = "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_max_pool2d avg_pool1d "
                                       "avg_pool2d avg_pool3d dropout dropout2d elu gelu glu "
                                       "hardsigmoid hardswish hardtanh interpolate leaky_relu log_softmax max_pool1d "
                                       "max_pool2d max_pool3d mish normalize pad "
                                       "pixel_shuffle relu relu6 selu sigmoid silu softmax softplus tanh";
/// A method's arguments are given by position, unless their names follow it.
constexpr std::string_view methods =
    "abs add:other,alpha add_:other,alpha argmax bmm chunk clamp clone contiguous:memory_format cos detach dim div exp "
    "expand expand_as "
    "flatten log log_softmax masked_fill matmul max min mm mul mul_ narrow neg numel permute pow relu relu_ repeat "
    "reshape rsqrt select "
    "sigmoid sin size softmax:dim,dtype split sqrt squeeze sub:other,alpha t tanh transpose type_as unsqueeze view";

std::optional<std::string> entryIn(std::string_view list, const std::string& name) {
    for (const std::string& entry : split(list, ' '))
        if (entry.substr(0, entry.find(':')) == name)
            return entry;
    return std::nullopt;
}

std::string literalOf(const Json& value) {
    Codes items;
    if (value.is_structured())
        for (const auto& [key, item] : value.items())
            items.push_back(value.is_object() ? stringLiteral(key) + ": " + literalOf(item) : literalOf(item));
    return value.is_null()      ? "None"
           : value.is_boolean() ? boolLiteral(value.get<bool>())
           : value.is_string()  ? stringLiteral(value.get<std::string>())
           : value.is_array()   ? listOf(items)
           : value.is_object()  ? "{" + joined(items, ", ") + "}"
                                : value.dump();
}

std::string literalOf(const Node& node, const Attribute& attribute) {
    return literalOf(Json::parse(nni_format::jsonOf(node, attribute)));
}

std::string withoutPrefix(const std::string& name, const std::string& graph) {
    const std::string own = name.starts_with(graph + "_") ? name.substr(graph.size()) : name;
    return identifierFrom(replaced(own, "aten__", ""));
}

/// In place of a device that is not known. It sorts before any other.
constexpr const char* anywhere = "?";

struct Shared {
    const Version& version;
    const ExportRequest& request;
    const std::stop_token& stop;
    Program program;
    Obstacles obstacles;
    /// The token of each cell's class, which is empty while that is being written.
    std::map<GraphId, std::string> classes;
};

std::string subjectOf(const Node& node) {
    return text("'{}' ({})", node.name, node.op.qualified());
}

class CellWriter {
public:
    CellWriter(Shared& shared, GraphId graph) : m_shared(shared), m_model(shared.version.model), m_graph(graph) {
        const Graph& own = m_model.graph(graph);
        m_name = own.function ? own.function->op.type : own.name;
    }

    std::string write() {
        const Graph& graph = m_model.graph(m_graph);
        m_class.wanted = camelCase(replaced(m_name, "_model_", ""));
        for (const Port& port : graph.inputs) {
            const std::string& name = m_model.value(port.value).name;
            const std::string plain = name.starts_with("_inputs") ? "x"
                                      : name.ends_with("__1")     ? name.substr(0, name.size() - 3)
                                                                  : name;
            m_class.parameters.push_back(m_codes[port.value] = m_class.add({.wanted = plain, .isParameter = true}));
        }
        const std::vector<NodeId> order = orderOf(m_shared.version, m_graph, m_shared.request, m_shared.stop);
        for (const auto stage : {&CellWriter::addModule, &CellWriter::addStatement})
            for (const NodeId id : order)
                try {
                    (this->*stage)(id, m_model.node(id));
                } catch (const Refusal& refusal) {
                    m_shared.obstacles.add(subjectOf(m_model.node(id)), refusal.what());
                } catch (const std::out_of_range&) {
                    m_shared.obstacles.add(subjectOf(m_model.node(id)), "It has too few inputs.");
                }
        if (graph.outputs.empty())
            m_shared.obstacles.add("'" + m_name + "'", "It has no outputs.");
        m_class.forward.push_back({"return " + joined(codesOf(valuesOf(graph.outputs), ""), ", ")});
        return m_shared.program.finish(m_graph == m_model.root ? 0 : m_shared.program.addInstance({}),
                                       std::move(m_class));
    }

private:
    std::string deviceOf(NodeId id) const {
        const auto placed = m_shared.request.placement.find(id);
        return placed == m_shared.request.placement.end() ? "" : placed->second;
    }

    std::string classOf(const Node& call) {
        const std::vector<GraphId> cell = innerGraphsOf(m_model, call);
        if (cell.empty() || (m_shared.classes.contains(cell[0]) && m_shared.classes[cell[0]].empty()))
            refuse("The cell is missing, or calls itself.");
        constexpr std::ptrdiff_t deepest = 100;
        if (std::ranges::count(m_shared.classes | std::views::values, "") > deepest)
            refuse("Cells are nested more than {} deep.", deepest);
        if (call.inputs.size() != m_model.graph(cell[0]).inputs.size())
            refuse("It is given {}, and takes {}.", countOf(call.inputs, "input"),
                   m_model.graph(cell[0]).inputs.size());
        if (m_shared.classes.try_emplace(cell[0]).second)
            m_shared.classes[cell[0]] = CellWriter(m_shared, cell[0]).write();
        return m_shared.classes[cell[0]];
    }

    void addModule(NodeId id, const Node& node) {
        const std::string& domain = node.op.domain;
        const bool isTorch = domain.contains("__.torch.nn") || domain.contains("__.nni.");
        std::string constructor;
        if (domain == nni_format::cellDomain) {
            constructor = classOf(node) + "()";
        } else if (isTorch && entryIn(modules, node.op.type)) {
            Codes arguments;
            for (const Attribute& attribute : node.attributes) {
                if (identifierFrom(attribute.name) != attribute.name ||
                    (isReserved(attribute.name, true) && isReserved(attribute.name, false)))
                    refuse("'{}' is not the name of a parameter.", attribute.name);
                arguments.push_back(attribute.name + "=" + literalOf(node, attribute));
            }
            constructor = call("nn." + node.op.type, arguments);
        } else {
            return;
        }
        const std::string module = m_modules[node.name] =
            "self." + m_class.add({withoutPrefix(node.name, m_name), true});
        m_devices[node.name] = deviceOf(id);
        m_class.setup.push_back(
            {module + " = " + constructor + (deviceOf(id).empty() ? "" : text(".to({})", stringLiteral(deviceOf(id)))),
             0,
             {id}});
    }

    /// Lists and numbers stay where they are, so only what is surely a tensor is moved.
    Codes codesOf(std::span<const ValueId> values, const std::string& device) {
        Codes codes;
        for (const ValueId value : values) {
            const Node* maker = value ? m_model.find(m_model.value(value).producer) : nullptr;
            if (!value)
                refuse("It leaves out an input.");
            const bool isTensor = !maker || (!maker->op.type.ends_with("Construct") &&
                                             maker->op.type != "prim::Constant" && maker->op.type != "aten::size");
            const bool moves = !device.empty() && isTensor && m_places[value] != device;
            codes.push_back(m_codes.contains(value) ? m_codes[value] : "None");
            if (moves)
                codes.back() = text("{}.to({})", atom(codes.back()), stringLiteral(device));
        }
        return codes;
    }

    static std::string constantOf(const Node& node) {
        const Attribute* value = findAttribute(node.attributes, "value");
        const std::string code = value ? literalOf(node, *value) : "None";
        const std::string type = NodeSettings(node).string("type");
        return type == "Device"                                 ? call("torch.device", {code})
               : type == "bool" && (code == "0" || code == "1") ? boolLiteral(code == "1")
                                                                : code;
    }

    /// After the tensor come four arguments for each axis: the axis, the start, the stop and the step.
    static std::string sliceOf(const Codes& arguments) {
        const auto bound = [&](std::size_t at) {
            return arguments.at(at) == "None" || arguments[at] == std::to_string(INT64_MAX) ? "" : arguments[at];
        };
        Codes ranges;
        for (std::size_t at = arguments.size() == 4 ? 1 : 2; at < arguments.size(); at += 4)
            ranges.push_back(bound(at) + ":" + bound(at + 1) +
                             (bound(at + 2).empty() || bound(at + 2) == "1" ? "" : ":" + bound(at + 2)));
        return atom(arguments.at(0)) + listOf(ranges);
    }

    static std::string chosenOf(const Node& node, const std::string& list) {
        const NodeSettings settings(node);
        const std::string reduction = settings.string("reduction", "sum");
        Codes items;
        for (const std::int64_t index : settings.integers("chosen"))
            items.push_back(text("{}[{}]", atom(list), index));
        if (items.size() <= 1)
            return items.empty() ? "None" : items[0];
        if (reduction == "concat" || reduction == "none")
            return reduction == "none" ? listOf(items) : text("torch.cat({}, dim=1)", listOf(items));
        if (reduction != "sum" && reduction != "mean")
            refuse("Its reduction '{}' has no counterpart.", reduction);
        return reduction == "sum" ? joined(items, " + ") : text("({}) / {}", joined(items, " + "), items.size());
    }

    static std::string methodCall(const std::string& name, const Codes& arguments) {
        static const std::map<std::string, std::string_view> symbols{
            {"eq", "=="},       {"ne", "!="}, {"lt", "<"},  {"le", "<="}, {"gt", ">"}, {"ge", ">="},
            {"floordiv", "//"}, {"add", "+"}, {"sub", "-"}, {"mul", "*"}, {"div", "/"}};
        const bool isPlainSum = (name == "add" || name == "sub") && arguments.size() == 3 && arguments[2] == "1";
        if (symbols.contains(name) && (arguments.size() == 2 || isPlainSum))
            return binary(arguments[0], symbols.at(name), arguments[1]);
        if (name == "cat" || name == "stack")
            return text("torch.{}({}, dim={})", name, arguments.at(0), arguments.at(1));
        if (name == "__getitem__" || name == "index")
            return text("{}[{}]", atom(arguments.at(0)),
                        name == "index" ? call("tuple", {arguments.at(1)}) : arguments.at(1));
        if (name == "Int" || name == "Float" || name == "Bool" || name == "len" || name == "__not__")
            return name == "__not__" ? "not " + atom(arguments.at(0)) : call(lowercase(name), {arguments.at(0)});
        const bool reduces = name == "mean" || name == "sum";
        const std::optional<std::string> entry =
            reduces ? name + (arguments.size() == 2 ? ":dtype" : ":dim,keepdim,dtype") : entryIn(methods, name);
        if (!entry && !entryIn(functions, name))
            refuse("It has no counterpart.");
        if (!entry)
            return call("F." + name, arguments);
        const Codes keywords = split(entry->substr(std::min(name.size() + 1, entry->size())), ',');
        Codes rest;
        for (std::size_t at = 1; at < arguments.size(); ++at)
            rest.push_back(keywords.empty()                         ? arguments[at]
                           : keywords.at(at - 1) == "memory_format" ? ""
                                                                    : keyword(keywords[at - 1], arguments[at], "None"));
        return atom(arguments.at(0)) + call("." + name, rest);
    }

    std::string expressionOf(const Node& node, const Codes& arguments) const {
        const std::string& type = node.op.type;
        if (const auto module = m_modules.find(type == "shared" ? NodeSettings(node).string("reference") : node.name);
            module != m_modules.end())
            return call(module->second, arguments);
        if (!candidatesIn(m_model, node).empty())
            refuse("The choice is undecided.");
        if (type == "prim::ListConstruct" || type == "prim::TupleConstruct")
            return type.contains("List") ? listOf(arguments)
                                         : "(" + joined(arguments, ", ") + (arguments.size() == 1 ? ",)" : ")");
        if (type == "MergedSlice")
            return sliceOf(arguments);
        if (type == "ChosenInputs")
            return chosenOf(node, arguments.at(0));
        if (node.op.domain == "Function" && entryIn(functions, type))
            return call("F." + type, arguments);
        if (!type.starts_with("aten::") || !node.op.domain.empty())
            refuse("{}", type == "shared" ? "The module that it shares is not in its graph."
                                          : "It is not a part of PyTorch that is written.");
        return methodCall(type.substr(6), arguments);
    }

    void addStatement(NodeId id, const Node& node) {
        if (node.op.domain == nni_format::cellDomain && !m_modules.contains(node.name))
            return;
        const std::string holder = node.op.type == "shared" ? NodeSettings(node).string("reference") : node.name;
        std::string device = m_devices.contains(holder) ? m_devices[holder] : deviceOf(id);
        // A module with weights and no device is wherever its cell is, which for the model itself is the CPU.
        const OperatorKind kind = m_model.dialect->kindOf(node.op);
        const bool hasWeights =
            m_modules.contains(holder) && (kind == OperatorKind::Layer || kind == OperatorKind::Normalization ||
                                           node.op.domain == nni_format::cellDomain);
        const auto placeOf = [this](ValueId input) { return m_places[input]; };
        const std::string upstream =
            node.inputs.empty() ? "" : std::ranges::max(node.inputs | std::views::transform(placeOf));
        const bool follows = device.empty() && !hasWeights;
        device = follows && upstream != anywhere ? upstream : device;
        const bool goesHome = device.empty() && hasWeights;
        Codes arguments = codesOf(node.inputs, device);
        for (const auto& [input, argument] : std::views::zip(node.inputs, arguments))
            if (goesHome && !placeOf(input).empty())
                argument = text("{}.to(next({}.parameters(), {}).device)", atom(argument), m_modules[holder], argument);

        const bool handsOn = node.op.type.ends_with("Unpack") || node.op.type == "noop_identity";
        std::string result = handsOn ? arguments.at(0)
                             : node.op.type == "prim::Constant"
                                 ? constantOf(node)
                                 : m_class.add({snakeCase(withoutPrefix(node.name, m_name))});
        if (!handsOn && node.op.type != "prim::Constant")
            m_class.forward.push_back({result + " = " + expressionOf(node, arguments), 0, {id}, true});
        for (const auto& [output, part] : std::views::zip(node.outputs, nni_format::partsOf(node))) {
            m_codes[output] = part ? text("{}[{}]", atom(result), *part) : result;
            // A cell may have put its result anywhere.
            m_places[output] = node.op.domain == nni_format::cellDomain && !m_shared.request.placement.empty()
                                   ? anywhere
                               : follows ? upstream
                                         : device;
        }
    }

    Shared& m_shared;
    const Model& m_model;
    GraphId m_graph;
    std::string m_name;
    Class m_class;
    std::unordered_map<ValueId, std::string> m_codes;
    std::unordered_map<ValueId, std::string> m_places;
    /// By the name of their node.
    std::map<std::string, std::string> m_modules;
    std::map<std::string, std::string> m_devices;
};

} // namespace

Script exportNni(const Version& version, const ExportRequest& request, const std::stop_token& stop) {
    Shared shared{version, request, stop};
    CellWriter(shared, version.model.root).write();
    shared.obstacles.refuseIfAny();
    return shared.program.print();
}

} // namespace netwright::codegen
