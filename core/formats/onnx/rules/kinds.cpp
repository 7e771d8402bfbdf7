#include "core/base/text.h"
#include "core/formats/onnx/rules/contrib.h"
#include "core/formats/onnx/rules/rules.h"

namespace netwright::onnx_format {

OperatorKind kindOfOperator(const Operator& op) {
    static const auto kinds = [] {
        std::unordered_map<std::string, OperatorKind> table;
        const auto add = [&](OperatorKind kind, std::string_view names) {
            for (const std::string& name : split(names, ' '))
                table.emplace(name, kind);
        };
        add(OperatorKind::Layer,
            "Attention Conv ConvInteger ConvTranspose DeformConv Einsum GRU Gemm LSTM LinearClassifier LinearRegressor "
            "MatMul MatMulInteger QLinearConv QLinearMatMul RNN SVMClassifier SVMRegressor TreeEnsemble "
            "TreeEnsembleClassifier TreeEnsembleRegressor");
        add(OperatorKind::Normalization,
            "BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization LpNormalization "
            "MeanVarianceNormalization Normalizer RMSNormalization Scaler");
        add(OperatorKind::Activation, "Celu Clip Elu Erf Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish "
                                      "PRelu Relu Selu Sigmoid Softmax Softplus Softsign Swish Tanh ThresholdedRelu");
        add(OperatorKind::Pooling,
            "ArgMax ArgMin AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool MaxRoiPool "
            "MaxUnpool ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
            "ReduceSum ReduceSumSquare Resize RoiAlign TopK Upsample");
        add(OperatorKind::Movement,
            "Cast CastLike Concat ConstantOfShape DepthToSpace Expand Flatten Gather GatherElements GatherND Identity "
            "Pad Range Reshape Scatter ScatterElements ScatterND Shape Size Slice SpaceToDepth Split Squeeze Tile "
            "Transpose Trilu Unsqueeze");
        add(OperatorKind::Arithmetic,
            "Abs Add And Ceil Cos CumSum Div Equal Exp Floor Greater GreaterOrEqual Less LessOrEqual Log Max Mean Min "
            "Mod Mul Neg Not Or Pow Reciprocal Round Sign Sin Sqrt Sub Sum Where Xor");
        add(OperatorKind::Control, "If Loop Scan SequenceMap");
        return table;
    }();
    if (std::string_view(op.type) == "Constant" && op.domain.empty())
        return OperatorKind::Constant;
    const auto found = kinds.find(op.type);
    return found == kinds.end() ? contribOperators().kindOf(op) : found->second;
}

} // namespace netwright::onnx_format
