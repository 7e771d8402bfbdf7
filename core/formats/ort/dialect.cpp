#include "core/formats/onnx/onnx.h"
#include "core/formats/ort/ort.h"
#include "core/graph/abilities.h"

namespace netwright::ort_format {
namespace {

const Dialect& onnx() {
    return onnx_format::dialect();
}

/// It means what ONNX means, and differs only in that it cannot be written.
class Ort final : public Dialect, public CountsOperations, public ConvertsToOnnx, public StoresWeights {
public:
    std::string_view name() const override { return "ORT"; }
    bool isReadOnly() const override { return true; }

    std::vector<Property> properties(const Model& model) const override { return onnx().properties(model); }
    std::vector<Property> properties(const Node&) const override { return {}; }
    std::vector<std::string> scopeOf(const Node& node) const override { return onnx().scopeOf(node); }
    OperatorKind kindOf(const Operator& op) const override { return onnx().kindOf(op); }
    OperatorTraits traitsOf(const Operator& op) const override { return onnx().traitsOf(op); }
    TensorPtr constantOf(const Node& node) const override { return onnx().constantOf(node); }
    bool isShapeTarget(const Node& node, int slot) const override { return onnx().isShapeTarget(node, slot); }
    bool readsOnlyShapes(const Node& node) const override { return onnx().readsOnlyShapes(node); }
    std::optional<TableLookup> lookupBy(const Node& node, int slot) const override {
        return onnx().lookupBy(node, slot);
    }
    std::optional<Quantization> quantizationOf(const Model& model, ValueId value) const override {
        return onnx().quantizationOf(model, value);
    }
    Operator identity() const override { return onnx().identity(); }
    const Schema* schema(const Operator& op, const Opsets& opsets) const override { return onnx().schema(op, opsets); }
    std::vector<const Schema*> operators(const Opsets& opsets) const override { return onnx().operators(opsets); }
    InferenceResult infer(const InferenceRequest& request) const override { return onnx().infer(request); }

    std::optional<std::int64_t> countRounds(const InferenceRequest& request) const override {
        return onnx().ability<CountsOperations>()->countRounds(request);
    }
    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request,
                                                         const Type& result) const override {
        return onnx().ability<CountsOperations>()->countMultiplyAccumulates(request, result);
    }

    Model toOnnx(const Model& model, const std::stop_token&) const override {
        Model converted = model;
        converted.dialect = &onnx();
        converted.origin = std::make_shared<const Origin>(FileStamps(), model.origin->all());
        return converted;
    }
};

} // namespace

const Dialect& dialect() {
    static const Ort instance;
    return instance;
}

} // namespace netwright::ort_format
