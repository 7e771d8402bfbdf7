#include "core/base/error.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "core/formats/onnx/rules/contrib.h"
#include "core/formats/onnx/rules/rules.h"
#include <list>

namespace netwright::onnx_format {
namespace {

struct Input {
    std::optional<onnx::TypeProto> type;
    std::optional<onnx::TensorProto> data;
};

template <class T>
const T* pointerTo(const std::optional<T>& held) {
    return held ? &*held : nullptr;
}

/// onnx forgets the shapes that a loop carries, since they may change. These are the ones that provably do not: a round
/// that starts with them ends with them.
std::vector<Type> steadyTypesOf(const InferenceRequest& loop, GraphId body, std::vector<Type> types) {
    std::vector<Type> shapeless = types;
    for (std::size_t slot = 2; slot < std::min(types.size(), loop.inputs.size()); ++slot)
        if (loop.inputs[slot] && loop.inputs[slot]->type.kind == Type::Kind::Tensor)
            types[slot] = loop.inputs[slot]->type;
    for (int round = 0; round < 3 && types != shapeless; ++round) {
        const std::vector<Type> results = loop.tryBody(body, types);
        if (results.size() + 1 < types.size())
            break;
        const std::vector<Type> guess = types;
        for (std::size_t slot = 2; slot < types.size(); ++slot) {
            std::optional<Shape>& shape = types[slot].shape;
            const std::optional<Shape>& next = results[slot - 1].shape;
            if (!shape || !next || shape->size() != next->size())
                shape.reset();
            else
                for (auto&& [size, after] : std::views::zip(*shape, *next))
                    size = Formula(size) == Formula(after) ? size : Dim{};
        }
        if (types == guess)
            return types;
    }
    return shapeless;
}

class BodyInferencer final : public onnx::GraphInferencer {
public:
    BodyInferencer(const InferenceRequest& request, GraphId body) : m_request(request), m_body(body) {}

    std::vector<const onnx::TypeProto*> doInferencing(const std::vector<const onnx::TypeProto*>& inputs,
                                                      const std::vector<const onnx::TensorProto*>&) override {
        std::vector<Type> types;
        types.reserve(inputs.size());
        for (const onnx::TypeProto* input : inputs)
            types.push_back(input ? decodeType(*input) : Type{});
        if (m_request.node.op.type == "Loop")
            steady = types = steadyTypesOf(m_request, m_body, std::move(types));
        std::vector<const onnx::TypeProto*> outputs;
        for (const Type& type : m_request.inferBody(m_body, types)) {
            encodeType(type, m_outputs.emplace_back());
            outputs.push_back(&m_outputs.back());
            sawUnknownType |= !type.known();
        }
        // onnx does not look at a loop's condition.
        if (m_request.node.op.type == "Loop" && !outputs.empty() &&
            conflicts(decodeType(*outputs.front()), {Type::Kind::Tensor, ElementType::Bool}))
            throw std::runtime_error("The first output of its body is the condition, and must be bool.");
        return outputs;
    }

    bool sawUnknownType = false;
    /// Of a loop: the types that its body's inputs have in every round.
    std::vector<Type> steady;

private:
    const InferenceRequest& m_request;
    GraphId m_body;
    std::list<onnx::TypeProto> m_outputs;
};

/// One node as onnx's per-operator functions want to see it.
class NodeContext final : public onnx::InferenceContext {
public:
    explicit NodeContext(const InferenceRequest& request) : outputs(request.node.outputs.size()), m_request(request) {
        proto.set_op_type(request.node.op.type);
        proto.set_domain(request.node.op.domain);
        for (const Fact* fact : request.inputs) {
            proto.add_input(fact ? "input" : "");
            Input& input = inputs.emplace_back();
            if (!fact)
                continue;
            // Never null for an input that is there: some operators dereference it unchecked.
            encodeType(fact->type, input.type.emplace());
            if (fact->data)
                input.data = encodeConstant(fact->type, *fact->data);
        }
        for (const ValueId output : request.node.outputs)
            proto.add_output(output ? "output" : "");
        OutlineEncoder encoder;
        for (const Attribute& attribute : request.attributes)
            encoder.encodeAttribute(attribute, *proto.add_attribute());
    }

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        const auto found = std::ranges::find_if(proto.attribute(), [&](const auto& a) { return a.name() == name; });
        return found == proto.attribute().end() ? nullptr : &*found;
    }
    size_t getNumInputs() const override { return inputs.size(); }
    size_t getNumOutputs() const override { return outputs.size(); }
    const onnx::TypeProto* getInputType(size_t index) const override { return pointerTo(inputs.at(index).type); }
    const onnx::TensorProto* getInputData(size_t index) const override { return pointerTo(inputs.at(index).data); }
    const onnx::SparseTensorProto* getInputSparseData(size_t) const override { return nullptr; }
    const onnx::TensorShapeProto* getSymbolicInput(size_t) const override { return nullptr; }
    onnx::TypeProto* getOutputType(size_t index) override { return &outputs.at(index); }
    std::string getDisplayName() const override { return proto.op_type(); }

    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
        const Attribute* attribute = findAttribute(m_request.attributes, name);
        const auto* body = attribute ? std::get_if<GraphId>(&attribute->value) : nullptr;
        return body ? &m_bodies.emplace_back(m_request, *body) : nullptr;
    }

    /// If not, a failure says nothing against this node.
    bool knewAllTypes() const {
        const auto untyped = [](const Fact* fact) {
            return fact && (!fact->type.known() ||
                            (fact->type.kind == Type::Kind::Tensor && fact->type.element == ElementType::Unknown));
        };
        return std::ranges::none_of(m_request.inputs, untyped) &&
               std::ranges::none_of(m_bodies, &BodyInferencer::sawUnknownType);
    }

    std::span<const Type> carriedTypes() const {
        return m_bodies.empty() || m_bodies.front().steady.size() < 2 ? std::span<const Type>()
                                                                      : std::span(m_bodies.front().steady).subspan(2);
    }

    onnx::NodeProto proto;
    std::vector<Input> inputs;
    std::vector<onnx::TypeProto> outputs;

private:
    const InferenceRequest& m_request;
    std::list<BodyInferencer> m_bodies;
};

std::string lackOfImport(const Operator& op) {
    return text("The model imports no opset for the domain '{}'.", op.domain.empty() ? "ai.onnx" : op.domain);
}

/// Why onnx has no usable schema for an operator, or nothing if it is simply someone else's.
std::string whyUndefined(const InferenceRequest& request, const onnx::OpSchema* deprecated) {
    const Operator& op = request.node.op;
    const auto version = versionOf(request.opsets, op.domain);
    if (!version)
        return lackOfImport(op);
    if (deprecated)
        return text("{} was withdrawn in opset {}.", op.type, deprecated->since_version());
    if (op.domain == "com.microsoft") {
        std::vector<std::string> names;
        for (const Schema& schema : contribOperators().schemas())
            names.push_back(schema.op.type);
        return text("ONNX Runtime has no operator '{}'.{}", op.type, suggestion(op.type, names));
    }
    const auto newest = newestOpset(op.domain);
    if (!newest)
        return "";
    for (std::int64_t later = std::max<std::int64_t>(*version, 0) + 1; later <= *newest; ++later)
        if (findOpSchema(op, {{op.domain, later}}))
            return text("{} needs opset {}, and the model has {}.", op.type, later, *version);
    return contribOperators().find(op) ? text("{} was withdrawn in opset 10.", op.type)
                                       : text("ONNX has no operator '{}'.", op.type);
}

InferenceResult inferOfRuntime(const InferenceRequest& request, const Schema& schema, const onnx::NodeProto& proto) {
    InferenceResult inferred{.schemaViolation = findContribViolation(request, schema)};
    if (!inferred.schemaViolation.empty())
        return inferred;
    inferred.outputs = inferContrib(Operands(request));
    // The runtime imports its domains by itself.
    inferred.isTolerated = true;
    if (const Operator& op = schema.op; !versionOf(request.opsets, op.domain))
        inferred.schemaViolation = lackOfImport(op);
    else if (op.domain.empty() && !onnx::checker::check_is_experimental_op(proto))
        inferred.schemaViolation = text("In this opset, only ONNX Runtime defines {}.", op.type);
    return inferred;
}

InferenceResult inferWithoutSchema(const InferenceRequest& request, const onnx::NodeProto& proto,
                                   const onnx::OpSchema* deprecated) {
    const Operator& op = request.node.op;
    if (const Schema* schema = findContribSchema(op, request.opsets))
        return inferOfRuntime(request, *schema, proto);
    return {.schemaViolation = whyUndefined(request, deprecated),
            .isTolerated = !versionOf(request.opsets, op.domain) && isStandard(op)};
}

/// Names the slots, which onnx's own message does not.
std::string checkArity(const InferenceRequest& request, const onnx::OpSchema& schema) {
    const auto check = [&](std::string_view side, std::int64_t count, int fewest, int most, const auto& slots) {
        if (count >= fewest && count <= most)
            return std::string();
        std::vector<std::string> names;
        names.reserve(slots.size());
        for (const auto& slot : slots)
            names.push_back(slot.GetName());
        return text("{} takes {}{}{}, and this node has {}.", schema.Name(),
                    fewest == most   ? ""
                    : count < fewest ? "at least "
                                     : "at most ",
                    counted(count < fewest ? fewest : most, side),
                    names.empty() ? "" : " (" + joined(names, ", ") + ")", count);
    };
    const std::string inputs =
        check("input", std::ssize(request.inputs), schema.min_input(), schema.max_input(), schema.inputs());
    return !inputs.empty() ? inputs
                           : check("output", std::ssize(request.node.outputs), schema.min_output(), schema.max_output(),
                                   schema.outputs());
}

/// onnx 1.22 divides by these without looking, which would end the process.
void refuseZeroDivisors(const NodeContext& context) {
    const onnx::AttributeProto* heads = context.getAttribute("kv_num_heads");
    if (heads && heads->i() == 0)
        throw std::runtime_error("kv_num_heads is 0");
    const onnx::TensorProto* split =
        context.proto.op_type() == "SplitToSequence" && context.inputs.size() > 1 ? context.getInputData(1) : nullptr;
    if (split && split->dims_size() == 0 && split->raw_data().find_first_not_of('\0') == std::string::npos)
        throw std::runtime_error("The size of the parts is 0");
}

void inferTypes(const onnx::OpSchema& schema, NodeContext& context) {
    refuseZeroDivisors(context);
    if (schema.has_type_and_shape_inference_function())
        return schema.GetTypeAndShapeInferenceFunction()(context);
    const onnx::FunctionProto* body = schema.HasFunction() ? schema.GetFunction() : nullptr;
    if (!body || !context.knewAllTypes())
        return;
    std::vector<onnx::TypeProto> inputs;
    inputs.reserve(context.inputs.size());
    for (const Input& input : context.inputs)
        inputs.push_back(input.type.value_or(onnx::TypeProto()));
    std::vector<onnx::AttributeProto> attributes(context.proto.attribute().begin(), context.proto.attribute().end());
    for (const auto& [name, attribute] : schema.attributes())
        if (!context.getAttribute(name) && attribute.default_value.has_name())
            attributes.push_back(attribute.default_value);
    const auto outputs = onnx::shape_inference::InferFunctionOutputTypes(*body, inputs, attributes);
    std::ranges::copy(outputs | std::views::take(context.outputs.size()), context.outputs.begin());
}

std::string describeInputs(const InferenceRequest& request) {
    std::vector<std::string> types;
    for (const Fact* fact : request.inputs)
        if (fact)
            types.push_back(describe(fact->type));
    return types.empty() ? "" : text(" (given {})", listed(types, 6));
}

/// Runs one of onnx's checks, and returns its complaint.
template <class Check>
std::string errorTextOf(Check check) {
    try {
        check();
        return "";
    } catch (const Cancelled&) {
        throw;
    } catch (const Refusal&) {
        throw;
    } catch (const std::exception& error) {
        return plainMessage(error);
    }
}

InferenceResult inferInKnownOpset(const InferenceRequest& request) {
    NodeContext context(request);
    const onnx::OpSchema* schema = findOpSchema(request.node.op, request.opsets);
    if (!schema || schema->deprecated())
        return inferWithoutSchema(request, context.proto, schema);
    InferenceResult inferred{.schemaViolation = checkArity(request, *schema)};
    // An attribute that is still a reference has no value to check or to infer from.
    if (!inferred.schemaViolation.empty() ||
        std::ranges::any_of(request.attributes, [](const Attribute& a) { return !a.reference.empty(); }))
        return inferred;
    inferred.schemaViolation = errorTextOf([&] { schema->Verify(context.proto); });
    if (!inferred.schemaViolation.empty())
        return inferred;

    if (const std::string conflict = errorTextOf([&] { inferTypes(*schema, context); }); !conflict.empty()) {
        if (context.knewAllTypes())
            inferred.shapeConflict = conflict + describeInputs(request);
        return inferred;
    }
    const std::string violation = errorTextOf([&] { schema->CheckInputOutputType(context); });
    if (!violation.empty() && context.knewAllTypes())
        inferred.schemaViolation = violation + describeInputs(request);
    for (const onnx::TypeProto& output : context.outputs) {
        Type type = decodeType(output);
        const bool empty = type.kind == Type::Kind::Tensor && type.element == ElementType::Unknown && !type.shape;
        inferred.outputs.push_back({empty ? Type{} : std::move(type)});
    }
    for (auto&& [output, carried] : std::views::zip(inferred.outputs, context.carriedTypes()))
        output.type = merged(output.type, carried);
    if (violation.empty() && request.node.op.domain.empty()) {
        inferred.disputedSize = inferSizes(Operands(request), inferred.outputs);
        inferElements(Operands(request), inferred.outputs);
        std::string conflict = findKernelConflict(Operands(request));
        if (conflict.empty()) {
            conflict = findBakedSize(Operands(request));
            inferred.isTolerated = true;
        }
        if (!conflict.empty())
            inferred.kernelConflict = conflict + describeInputs(request);
    }
    return inferred;
}

} // namespace

InferenceResult inferNode(const InferenceRequest& request) {
    InferenceResult inferred = inferInKnownOpset(request);
    // A newer opset may allow whatever ours do not.
    const std::string& domain = request.node.op.domain;
    const auto newest = newestOpset(domain);
    if (newest && versionOf(request.opsets, domain) > newest)
        return {.outputs = std::move(inferred.outputs)};
    return inferred;
}

} // namespace netwright::onnx_format
