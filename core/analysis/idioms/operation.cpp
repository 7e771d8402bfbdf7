#include "core/analysis/idioms/operation.h"

#include "core/base/text.h"

#include <unordered_map>

namespace netwright {
namespace {

/// "Conv2d", "conv2d" and "ConvForward" are all "conv".
std::string stemOfOperator(std::string_view type) {
    std::string stem = lowercase(type);
    std::erase(stem, '_');
    for (const std::string_view ending : {"forward", "v1", "v2", "1d", "2d", "3d"})
        if (stem.ends_with(ending))
            stem.resize(stem.size() - ending.size());
    return stem;
}

std::unordered_map<std::string, Operation> makeVocabulary() {
    using enum Operation;
    const std::initializer_list<std::pair<Operation, std::string_view>> words{
        {Convolution, "conv convolution convbias convinteger qlinearconv fusedconv nhwcconv depthwiseconv deformconv"},
        {TransposedConvolution, "convtranspose conv2dtranspose convolutionbackwarddata transposeconv"},
        {Product, "matmul gemm matrixmul batchedmatrixmul batchmatmul fusedmatmul fusedgemm qlinearmatmul qgemm "
                  "matmulinteger matmulintegertofloat dynamicquantizematmul bmm mm baddbmm"},
        {Linear, "fc linear fullyconnected matmulnbits addmm"},
        {Gather, "gather"},
        {Embedding,
         "embedding embeddinglookup lookuptable embedlayernormalization sparselengthssum gatherblockquantized"},
        {Recurrent,
         "lstm gru rnn dynamicquantizelstm recurrentnetwork unidirectionalsequencelstm bidirectionalsequencelstm svdf"},
        {Attention,
         "attention scaleddotproductattention qattention multiheadattention groupqueryattention decoderattention "
         "decodermaskedselfattention decodermaskedmultiheadattention"},
        {BatchNormalization, "batchnormalization batchnorm spatialbn nativebatchnormlegitnotraining"},
        {Normalization,
         "layernormalization layernorm nativelayernorm rmsnormalization rmsnorm simplifiedlayernormalization "
         "skiplayernormalization skipsimplifiedlayernormalization"},
        {Activation, "gelu fastgelu biasgelu quickgelu"},
        {Sigmoid, "sigmoid logistic"},
        {HardSigmoid, "hardsigmoid"},
        {Tanh, "tanh"},
        {Clip, "clip relu6 clamp hardtanh"},
        {Erf, "erf"},
        {Softmax, "softmax logsoftmax"},
        {GlobalPooling, "globalaveragepool globalmaxpool qlinearglobalaveragepool adaptiveavgpool adaptivepooling"},
        {Resize, "resize resizebilinear resizenearestneighbor upsamplenearest upsamplebilinear upsample resizenearest "
                 "nearestinterp bilinearinterp depthtospace pixelshuffle"},
        {Add, "add sum elementwiseadd qlinearadd"},
        {Subtract, "sub subtract elementwisesub"},
        {Multiply, "mul multiply elementwisemul qlinearmul"},
        {Divide, "div divide elementwisediv"},
        {Power, "pow elementwisepow"},
        {Root, "sqrt"},
        {Reciprocal, "reciprocal"},
        {Mean, "reducemean mean"},
        {Sinusoid, "sin cos"},
        {Select, "where maskedfill"},
        {Triangle, "trilu tril triu"},
        {TopK, "topk"},
        {NonMaxSuppression, "nonmaxsuppression multiclassnms multiclassnms3 tflitedetectionpostprocess"},
        {Concat, "concat qlinearconcat concatenation cat"},
        {Reshape, "reshape view unflatten expanddims reshape2 flatten flatten2 flattencontiguousrange squeeze squeeze2 "
                  "unsqueeze unsqueeze2"},
        {Transpose, "transpose permute transpose2 dimshuffle channelshuffle"},
        {Range, "range arange"},
        {PassOn, "cast castlike identity dropout assign contiguous clone"},
        {Quantize, "quantizelinear quantize"},
        {Dequantize, "dequantizelinear dequantize"},
    };
    std::unordered_map<std::string, Operation> vocabulary;
    for (const auto& [operation, names] : words)
        for (std::string& name : split(names, ' '))
            vocabulary.emplace(std::move(name), operation);
    return vocabulary;
}

} // namespace

Operation operationOf(const Dialect& dialect, const Operator& op) {
    using enum Operation;
    static const std::unordered_map<std::string, Operation> vocabulary = makeVocabulary();
    if (const auto found = vocabulary.find(stemOfOperator(op.type)); found != vocabulary.end())
        return found->second;
    switch (dialect.kindOf(op)) {
    case OperatorKind::Activation: return Activation;
    case OperatorKind::Normalization: return Normalization;
    case OperatorKind::Pooling: return Pooling;
    default: return Other;
    }
}

bool isLayer(Operation operation) {
    using enum Operation;
    return operation == Convolution || operation == TransposedConvolution || operation == Linear ||
           operation == Embedding || operation == Recurrent;
}

bool isActivation(Operation operation) {
    using enum Operation;
    return operation >= Activation && operation <= Erf;
}

} // namespace netwright
