#include "core/formats/onnx/protos.h"

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace netwright::onnx_format {
namespace {

using onnx::AttributeProto;

template <class TensorType>
Type decodeTensorType(Type::Kind kind, const TensorType& tensor) {
    Type type{kind, static_cast<ElementType>(tensor.elem_type())};
    if (tensor.has_shape())
        type.shape = decodeShape(tensor.shape());
    return type;
}

template <class TensorType>
void encodeTensorType(const Type& type, TensorType& tensor) {
    tensor.set_elem_type(static_cast<int>(type.element));
    if (!type.shape)
        return tensor.clear_shape();
    onnx::TensorShapeProto shape = encodeShape(*type.shape);
    if (shape.dim_size() == tensor.shape().dim_size())
        for (int axis = 0; axis < shape.dim_size(); ++axis)
            if (tensor.shape().dim(axis).has_denotation())
                shape.mutable_dim(axis)->set_denotation(tensor.shape().dim(axis).denotation());
    *tensor.mutable_shape() = std::move(shape);
}

template <class T, class Repeated>
std::vector<T> copied(const Repeated& items) {
    return {items.begin(), items.end()};
}

void encodePlainValue(const AttributeValue& value, AttributeProto& proto) {
    switch (kindOf(value)) {
    case AttributeKind::Integer: return proto.set_i(std::get<std::int64_t>(value));
    case AttributeKind::Real: return proto.set_f(static_cast<float>(std::get<double>(value)));
    case AttributeKind::Text: return proto.set_s(std::get<std::string>(value));
    case AttributeKind::Type: return encodeType(std::get<Type>(value), *proto.mutable_tp());
    default: break;
    }
    for (const std::int64_t number : itemsOf<std::int64_t>(value))
        proto.add_ints(number);
    for (const double number : itemsOf<double>(value))
        proto.add_floats(static_cast<float>(number));
    for (const std::string& string : itemsOf<std::string>(value))
        proto.add_strings(string);
    for (const Type& type : itemsOf<Type>(value))
        encodeType(type, *proto.add_type_protos());
}

/// In the order of AttributeKind.
constexpr std::array attributeTypes{AttributeProto::UNDEFINED,  AttributeProto::INT,     AttributeProto::FLOAT,
                                    AttributeProto::STRING,     AttributeProto::TENSOR,  AttributeProto::GRAPH,
                                    AttributeProto::TYPE_PROTO, AttributeProto::INTS,    AttributeProto::FLOATS,
                                    AttributeProto::STRINGS,    AttributeProto::TENSORS, AttributeProto::GRAPHS,
                                    AttributeProto::TYPE_PROTOS};

} // namespace

void restore(const Record& record, google::protobuf::MessageLite& message) {
    if (!record.empty() && !message.ParseFromString(record.bytes()))
        throw std::logic_error("a record does not belong to its element");
}

void shardByPosition(onnx::NodeProto& node) {
    for (auto& configuration : *node.mutable_device_configurations())
        for (auto& sharding : *configuration.mutable_sharding_spec())
            for (const auto& [side, names] : {std::pair('i', &node.input()), std::pair('o', &node.output())})
                if (const auto found = std::ranges::find(*names, sharding.tensor_name());
                    found != names->end() && !found->empty())
                    sharding.set_tensor_name(text("{}{}{}", '\0', side, found - names->begin()));
}

void shardByName(onnx::NodeProto& node) {
    for (auto& configuration : *node.mutable_device_configurations()) {
        auto& shardings = *configuration.mutable_sharding_spec();
        for (int at = shardings.size() - 1; at >= 0; --at) {
            const std::string& place = shardings[at].tensor_name();
            const auto slot =
                place.size() > 2 && place[0] == '\0' ? parseNumber<unsigned>(place.substr(2)) : std::nullopt;
            if (!slot)
                continue;
            const auto& names = place[1] == 'i' ? node.input() : node.output();
            if (std::cmp_less(*slot, names.size()) && !names[static_cast<int>(*slot)].empty())
                shardings[at].set_tensor_name(names[static_cast<int>(*slot)]);
            else
                shardings.DeleteSubrange(at, 1);
        }
    }
}

Dim decodeDim(const onnx::TensorShapeProto::Dimension& dim) {
    // Some exporters write -1 for an unknown size.
    return dim.has_dim_value() && dim.dim_value() >= 0 ? Dim{dim.dim_value()} : Dim{.name = dim.dim_param()};
}

Shape decodeShape(const onnx::TensorShapeProto& shape) {
    Shape dims;
    dims.reserve(static_cast<std::size_t>(shape.dim_size()));
    for (const auto& dim : shape.dim())
        dims.push_back(decodeDim(dim));
    return dims;
}

Type decodeType(const onnx::TypeProto& type) {
    switch (type.value_case()) {
    case onnx::TypeProto::kTensorType: return decodeTensorType(Type::Kind::Tensor, type.tensor_type());
    case onnx::TypeProto::kSparseTensorType:
        return decodeTensorType(Type::Kind::SparseTensor, type.sparse_tensor_type());
    case onnx::TypeProto::kSequenceType:
        return {.kind = Type::Kind::Sequence, .contents = {decodeType(type.sequence_type().elem_type())}};
    case onnx::TypeProto::kOptionalType:
        return {.kind = Type::Kind::Optional, .contents = {decodeType(type.optional_type().elem_type())}};
    case onnx::TypeProto::kMapType:
        return {.kind = Type::Kind::Map,
                .element = static_cast<ElementType>(type.map_type().key_type()),
                .contents = {decodeType(type.map_type().value_type())}};
    case onnx::TypeProto::kOpaqueType: return {Type::Kind::Opaque};
    default: return {};
    }
}

onnx::TensorShapeProto encodeShape(const Shape& shape) {
    onnx::TensorShapeProto proto;
    for (const Dim& dim : shape) {
        auto* added = proto.add_dim();
        if (dim.size)
            added->set_dim_value(*dim.size);
        else if (!dim.name.empty())
            added->set_dim_param(dim.name);
    }
    return proto;
}

void encodeType(const Type& type, onnx::TypeProto& proto) {
    const Type contents = type.contents.empty() ? Type{} : type.contents.front();
    switch (type.kind) {
    case Type::Kind::Unknown: return proto.clear_value();
    case Type::Kind::Tensor: return encodeTensorType(type, *proto.mutable_tensor_type());
    case Type::Kind::SparseTensor: return encodeTensorType(type, *proto.mutable_sparse_tensor_type());
    case Type::Kind::Sequence: return encodeType(contents, *proto.mutable_sequence_type()->mutable_elem_type());
    case Type::Kind::Optional: return encodeType(contents, *proto.mutable_optional_type()->mutable_elem_type());
    case Type::Kind::Map:
        proto.mutable_map_type()->set_key_type(static_cast<int>(type.element));
        return encodeType(contents, *proto.mutable_map_type()->mutable_value_type());
    case Type::Kind::Opaque: proto.mutable_opaque_type();
    }
}

AttributeKind decodeKind(AttributeProto::AttributeType type) {
    if (type == AttributeProto::SPARSE_TENSOR || type == AttributeProto::SPARSE_TENSORS)
        return type == AttributeProto::SPARSE_TENSOR ? AttributeKind::Tensor : AttributeKind::Tensors;
    const auto* found = std::ranges::find(attributeTypes, type);
    return found == attributeTypes.end() ? AttributeKind::None
                                         : static_cast<AttributeKind>(found - attributeTypes.begin());
}

AttributeValue decodePlainValue(const AttributeProto& attribute) {
    // The first IR version had no type field, so there the value that is present tells the type.
    const auto is = [&](AttributeProto::AttributeType type, bool present) {
        return attribute.type() == type || (attribute.type() == AttributeProto::UNDEFINED && present);
    };
    if (is(AttributeProto::INT, attribute.has_i()))
        return attribute.i();
    if (is(AttributeProto::FLOAT, attribute.has_f()))
        return double{attribute.f()};
    if (is(AttributeProto::STRING, attribute.has_s()))
        return attribute.s();
    if (is(AttributeProto::INTS, attribute.ints_size() > 0))
        return copied<std::int64_t>(attribute.ints());
    if (is(AttributeProto::FLOATS, attribute.floats_size() > 0))
        return copied<double>(attribute.floats());
    if (is(AttributeProto::STRINGS, attribute.strings_size() > 0))
        return copied<std::string>(attribute.strings());
    if (is(AttributeProto::TYPE_PROTO, attribute.has_tp()))
        return decodeType(attribute.tp());
    if (is(AttributeProto::TYPE_PROTOS, false))
        return copied<Type>(attribute.type_protos() | std::views::transform(decodeType));
    return {};
}

void NestedEncoder::encodeTensor(const Tensor& tensor, onnx::TensorProto& proto) {
    restore(tensor.record, proto);
    if (tensor.element != ElementType::Unknown)
        proto.set_data_type(static_cast<int>(tensor.element));
    proto.mutable_dims()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    for (const std::string& string : tensor.strings)
        proto.add_string_data(string);
    encodeData(tensor, proto);
}

void NestedEncoder::encodeTensor(const Tensor& tensor, onnx::SparseTensorProto& proto) {
    restore(tensor.record, proto);
    proto.mutable_dims()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    encodeTensor(*tensor.sparseValues, *proto.mutable_values());
    if (tensor.sparseIndices->element != ElementType::Unknown)
        encodeTensor(*tensor.sparseIndices, *proto.mutable_indices());
}

void NestedEncoder::encodeAttribute(const Attribute& attribute, AttributeProto& proto) {
    const AttributeKind kind = kindOf(attribute.value);
    const auto tensors = itemsOf<TensorPtr>(attribute.value);
    restore(attribute.record, proto);
    if (!attribute.name.empty())
        proto.set_name(attribute.name);
    if (attribute.record.empty()) {
        const bool sparse = kind == AttributeKind::Tensor && tensors.front()->isSparse();
        proto.set_type(sparse ? AttributeProto::SPARSE_TENSOR : attributeTypes.at(static_cast<std::size_t>(kind)));
        attribute.reference.empty() ? encodePlainValue(attribute.value, proto)
                                    : proto.set_ref_attr_name(attribute.reference);
    }
    const bool one = kind == AttributeKind::Tensor || kind == AttributeKind::Graph;
    for (const TensorPtr& tensor : tensors) {
        if (tensor->isSparse())
            encodeTensor(*tensor, one ? *proto.mutable_sparse_tensor() : *proto.add_sparse_tensors());
        else
            encodeTensor(*tensor, one ? *proto.mutable_t() : *proto.add_tensors());
    }
    for (const GraphId graph : itemsOf<GraphId>(attribute.value))
        encodeGraph(graph, one ? *proto.mutable_g() : *proto.add_graphs());
}

void OutlineEncoder::encodeData(const Tensor& tensor, onnx::TensorProto& proto) {
    proto.clear_external_data();
    proto.clear_data_location();
    if (tensor.fault.empty() && tensor.strings.empty() && tensor.data.isInMemory())
        proto.set_raw_data(tensor.packed());
}

onnx::TensorProto encodeConstant(const Type& type, const std::string& data) {
    onnx::TensorProto proto;
    proto.set_data_type(static_cast<int>(type.element));
    for (const Dim& dim : type.shape.value_or(Shape{}))
        proto.add_dims(dim.size.value_or(0));
    proto.set_raw_data(data);
    return proto;
}

std::string plainMessage(const std::exception& error) {
    std::string_view message = error.what();
    for (const std::string_view lead : {"InferenceError] ", "` failed: "})
        if (const std::size_t found = message.rfind(lead); found != std::string_view::npos)
            message.remove_prefix(found + lead.size());
    return std::string(trimmed(message.substr(0, message.find("\n\n==> Context"))));
}

} // namespace netwright::onnx_format
