#include "core/formats/onnx/decode.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/onnx/external_data.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/protos.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <google/protobuf/io/coded_stream.h>

namespace netwright::onnx_format {
namespace {

using google::protobuf::RepeatedField;
using google::protobuf::RepeatedPtrField;

/// A name that is present but empty stays in the record, since the graph cannot tell it from an absent one.
template <class Message>
std::string takeName(Message& message) {
    std::string name = message.name();
    if (!name.empty())
        message.clear_name();
    return name;
}

template <class Number>
bool takeNumbers(RepeatedField<Number>& numbers, int field, Tensor& tensor) {
    if (numbers.empty())
        return false;
    std::string bytes;
    for (const Number number : numbers) {
        std::array<std::uint8_t, 10> buffer{};
        std::uint8_t* end = buffer.data() + sizeof number;
        if constexpr (std::is_floating_point_v<Number>)
            std::memcpy(buffer.data(), &number, sizeof number);
        else
            end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(static_cast<std::uint64_t>(number),
                                                                                buffer.data());
        bytes.append(buffer.data(), end);
    }
    numbers.Clear();
    tensor.data = Blob(std::move(bytes));
    tensor.sourceField = field;
    return true;
}

Opsets takeOpsets(RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
    Opsets opsets;
    for (const auto& import : imports)
        opsets.push_back({plainDomain(import.domain()), import.version(), recordOf(import)});
    imports.Clear();
    return opsets;
}

/// The names that one graph defines, and those of the graphs around it.
struct Scope {
    GraphId graph;
    const Scope* outer = nullptr;
    /// The keys are the names in the model, which stay where they are.
    absl::flat_hash_map<std::string_view, ValueId> values;
    bool redefines = false;
    /// The weights and the outputs of Constant nodes.
    absl::flat_hash_set<ValueId> constants;

    ValueId find(const std::string& name) const {
        const auto found = values.find(name);
        return found != values.end() ? found->second : outer ? outer->find(name) : ValueId{};
    }
};

class Decoder {
public:
    Decoder(const Payloads& payloads, const Path& path, const std::stop_token& stop)
        : m_payloads(payloads), m_external(path), m_stop(stop) {}

    Model model(onnx::ModelProto& proto) {
        m_model.dialect = &dialect();
        m_model.formatVersion = proto.ir_version();
        m_model.opsets = takeOpsets(*proto.mutable_opset_import());
        m_model.root = graph(*proto.mutable_graph(), nullptr);
        for (auto& function : *proto.mutable_functions())
            m_model.functions.push_back(this->function(function));
        proto.clear_graph();
        proto.clear_functions();
        m_model.record = recordOf(proto);
        m_model.recordTensors = recordTensorsOf(proto);
        return std::move(m_model);
    }

private:
    /// Of what is left of a message once the graph has taken its part, such as training_info.
    std::vector<TensorPtr> recordTensorsOf(google::protobuf::Message& rest) {
        std::vector<TensorPtr> tensors;
        for (const onnx::TensorProto* external : externalTensorsIn(rest)) {
            onnx::TensorProto copy = *external;
            tensors.push_back(tensor(copy));
        }
        return tensors;
    }

    ValueId define(Scope& scope, const std::string& name) {
        const ValueId id = m_model.addValue(scope.graph, name);
        scope.redefines |= !scope.values.emplace(m_model.value(id).name, id).second;
        return id;
    }

    /// Of two constants with one name, the runtime gives every reader the later.
    ValueId defineConstant(Scope& scope, const std::string& name) {
        const ValueId id = define(scope, name);
        if (ValueId& named = scope.values.at(name); scope.constants.contains(named))
            named = id;
        scope.constants.insert(id);
        return id;
    }

    /// A name that nothing defines gets a value with no producer.
    ValueId use(Scope& scope, const std::string& name) {
        const ValueId found = scope.find(name);
        return found ? found : define(scope, name);
    }

    std::vector<Port> ports(Scope& scope, RepeatedPtrField<onnx::ValueInfoProto>& infos, bool defining = false) {
        std::vector<Port> found;
        for (auto& info : infos) {
            const std::string name = takeName(info);
            const ValueId id = defining ? define(scope, name) : use(scope, name);
            const Value& value = m_model.value(id);
            if (value.graph == scope.graph && !value.declared.known())
                m_model.declare(id, decodeType(info.type()));
            found.push_back({id, recordOf(info)});
        }
        infos.Clear();
        return found;
    }

    void addWeight(Scope& scope, const std::string& name, TensorPtr tensor) {
        const auto listed = scope.values.find(name);
        const bool isDefault = listed != scope.values.end() && !m_model.value(listed->second).weight;
        m_model.addWeight(isDefault ? listed->second : defineConstant(scope, name), std::move(tensor));
    }

    GraphId graph(onnx::GraphProto& proto, const Scope* outer) {
        Scope scope{m_model.addGraph({.name = takeName(proto), .parent = outer ? outer->graph : GraphId{}}), outer};
        m_model.setInputs(scope.graph, ports(scope, *proto.mutable_input(), true));
        for (auto& weight : *proto.mutable_initializer()) {
            const std::string name = takeName(weight);
            addWeight(scope, name, tensor(weight));
        }
        for (auto& weight : *proto.mutable_sparse_initializer()) {
            const std::string name = takeName(*weight.mutable_values());
            addWeight(scope, name, tensor(weight));
        }
        nodes(scope, *proto.mutable_node());
        m_model.setOutputs(scope.graph, ports(scope, *proto.mutable_output()));
        std::vector<Port> notes = ports(scope, *proto.mutable_value_info());
        std::vector<Annotation> annotations;
        for (const auto& annotation : proto.quantization_annotation()) {
            annotations.push_back({use(scope, annotation.tensor_name()), {}, recordOf(annotation)});
            for (const auto& parameter : annotation.quant_parameter_tensor_names())
                annotations.back().mentions.push_back(use(scope, parameter.value()));
        }
        proto.clear_initializer();
        proto.clear_sparse_initializer();
        proto.clear_quantization_annotation();

        Graph& built = m_model.editGraph(scope.graph);
        built.typeNotes = std::move(notes);
        built.annotations = std::move(annotations);
        built.record = recordOf(proto);
        return scope.graph;
    }

    GraphId function(onnx::FunctionProto& proto) {
        Function function{{proto.name(), plainDomain(proto.domain()), proto.overload()},
                          takeOpsets(*proto.mutable_opset_import())};
        for (const std::string& name : proto.attribute())
            function.parameters.push_back({name});
        for (onnx::AttributeProto fallback : proto.attribute_proto())
            function.parameters.push_back(
                {fallback.name(), fallback.has_t() ? tensor(*fallback.mutable_t()) : decodePlainValue(fallback)});

        Scope scope{m_model.addGraph({.name = proto.name(), .function = std::move(function)})};
        std::vector<Port> inputs;
        for (const std::string& name : proto.input())
            inputs.push_back({define(scope, name)});
        m_model.setInputs(scope.graph, std::move(inputs));
        nodes(scope, *proto.mutable_node());
        std::vector<Port> outputs;
        for (const std::string& name : proto.output())
            outputs.push_back({use(scope, name)});
        m_model.setOutputs(scope.graph, std::move(outputs));
        std::vector<Port> notes = ports(scope, *proto.mutable_value_info());
        proto.clear_input();
        proto.clear_output();

        Graph& built = m_model.editGraph(scope.graph);
        built.typeNotes = std::move(notes);
        built.record = recordOf(proto);
        built.function->recordTensors = recordTensorsOf(proto);
        return scope.graph;
    }

    void nodes(Scope& scope, RepeatedPtrField<onnx::NodeProto>& protos) {
        // Outputs come first, because a file need not list a producer before its readers.
        scope.values.reserve(scope.values.size() + static_cast<std::size_t>(protos.size()));
        std::vector<std::vector<ValueId>> outputs;
        for (const auto& proto : protos) {
            outputs.emplace_back();
            for (const std::string& name : proto.output())
                outputs.back().push_back(name.empty()                    ? ValueId{}
                                         : proto.op_type() == "Constant" ? defineConstant(scope, name)
                                                                         : define(scope, name));
        }
        auto made = outputs.begin();
        for (auto& proto : protos) {
            stopIfAsked(m_stop);
            const NodeId id = m_model.addNode(node(scope, proto, std::move(*made++)));
            if (scope.redefines)
                for (const ValueId output : m_model.node(id).outputs)
                    if (ValueId* named = output ? &scope.values.at(m_model.value(output).name) : nullptr;
                        named && !(scope.constants.contains(*named) && scope.constants.contains(output)))
                        *named = output;
        }
        protos.Clear();
    }

    Node node(Scope& scope, onnx::NodeProto& proto, std::vector<ValueId> outputs) {
        Node built{.name = takeName(proto),
                   .op = {proto.op_type(), plainDomain(proto.domain()), proto.overload()},
                   .outputs = std::move(outputs),
                   .graph = scope.graph};
        built.inputs.reserve(static_cast<std::size_t>(proto.input_size()));
        for (const std::string& name : proto.input())
            built.inputs.push_back(name.empty() ? ValueId{} : use(scope, name));
        built.attributes.reserve(static_cast<std::size_t>(proto.attribute_size()));
        for (auto& attribute : *proto.mutable_attribute())
            built.attributes.push_back(this->attribute(scope, attribute));
        for (const auto& entry : proto.metadata_props())
            if (entry.key() == priorityKey)
                built.priority = parseInteger(entry.value()).value_or(0);
        if (!built.op.type.empty())
            proto.clear_op_type();
        shardByPosition(proto);
        proto.clear_input();
        proto.clear_output();
        proto.clear_attribute();
        built.record = recordOf(proto);
        return built;
    }

    Attribute attribute(const Scope& scope, onnx::AttributeProto& proto) {
        Attribute built{.name = proto.name(), .reference = proto.ref_attr_name()};
        const auto takeTensors = [&](auto& protos) {
            std::vector<TensorPtr> tensors;
            for (auto& one : protos)
                tensors.push_back(tensor(one));
            protos.Clear();
            return tensors;
        };
        if (proto.has_t()) {
            built.value = tensor(*proto.mutable_t());
            proto.clear_t();
        } else if (proto.has_sparse_tensor()) {
            built.value = tensor(*proto.mutable_sparse_tensor());
            proto.clear_sparse_tensor();
        } else if (proto.has_g()) {
            built.value = graph(*proto.mutable_g(), &scope);
            proto.clear_g();
        } else if (proto.tensors_size() > 0) {
            built.value = takeTensors(*proto.mutable_tensors());
        } else if (proto.sparse_tensors_size() > 0) {
            built.value = takeTensors(*proto.mutable_sparse_tensors());
        } else if (proto.graphs_size() > 0) {
            std::vector<GraphId> bodies;
            for (auto& body : *proto.mutable_graphs())
                bodies.push_back(graph(body, &scope));
            built.value = std::move(bodies);
            proto.clear_graphs();
        } else if (built.reference.empty()) {
            built.value = decodePlainValue(proto);
        }
        if (proto.has_t() || proto.has_sparse_tensor() || proto.has_g() || proto.tensors_size() > 0 ||
            proto.sparse_tensors_size() > 0 || proto.graphs_size() > 0)
            refuse("The attribute '{}' holds several kinds of value at once, which ONNX forbids.", built.name);
        built.record = recordOf(proto);
        return built;
    }

    void takeData(onnx::TensorProto& proto, Tensor& built) const {
        using T = onnx::TensorProto;
        built.external.reset();
        built.fault.clear();
        if (const Payload* payload = m_payloads.find(proto.raw_data())) {
            built.data = payload->bytes;
            built.sourceField = payload->field;
        } else if (proto.has_raw_data()) {
            built.data = Blob(std::move(*proto.mutable_raw_data()));
            built.sourceField = T::kRawDataFieldNumber;
        } else {
            std::ignore = takeNumbers(*proto.mutable_float_data(), T::kFloatDataFieldNumber, built) ||
                          takeNumbers(*proto.mutable_double_data(), T::kDoubleDataFieldNumber, built) ||
                          takeNumbers(*proto.mutable_int32_data(), T::kInt32DataFieldNumber, built) ||
                          takeNumbers(*proto.mutable_int64_data(), T::kInt64DataFieldNumber, built) ||
                          takeNumbers(*proto.mutable_uint64_data(), T::kUint64DataFieldNumber, built);
        }
        if (built.sourceField == T::kInt32DataFieldNumber || built.sourceField == T::kInt64DataFieldNumber ||
            built.sourceField == T::kUint64DataFieldNumber)
            built.encoding = Tensor::Encoding::Varints;
    }

    TensorPtr tensor(onnx::TensorProto& proto) {
        using T = onnx::TensorProto;
        Tensor built{static_cast<ElementType>(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
        // Runtimes go by the location. Data that is there as well only stands in for a file that is missing.
        if (proto.data_location() == T::EXTERNAL)
            m_external.attach(proto, built);
        const bool isExternal = built.external && (built.fault.empty() || proto.raw_data().empty());
        const bool keepsEmptyField = isExternal && proto.raw_data().empty();
        if (!isExternal)
            takeData(proto, built);
        if (!keepsEmptyField)
            proto.clear_raw_data();
        built.strings.assign(proto.string_data().begin(), proto.string_data().end());
        proto.clear_string_data();
        proto.clear_dims();
        if (built.element != ElementType::Unknown)
            proto.clear_data_type();
        built.record = recordOf(proto);
        return std::make_shared<const Tensor>(std::move(built));
    }

    TensorPtr tensor(onnx::SparseTensorProto& proto) {
        Tensor built{.sizes = {proto.dims().begin(), proto.dims().end()},
                     .sparseValues = tensor(*proto.mutable_values()),
                     .sparseIndices = tensor(*proto.mutable_indices())};
        built.element = built.sparseValues->element;
        proto.clear_values();
        proto.clear_indices();
        proto.clear_dims();
        built.record = recordOf(proto);
        return std::make_shared<const Tensor>(std::move(built));
    }

    const Payloads& m_payloads;
    ExternalFiles m_external;
    const std::stop_token& m_stop;
    Model m_model;
};

} // namespace

Model decode(onnx::ModelProto& proto, const Payloads& payloads, const Path& path, const std::stop_token& stop) {
    return Decoder(payloads, path, stop).model(proto);
}

} // namespace netwright::onnx_format
