#include "core/formats/megengine/type_ids.h"

#include "core/base/text.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>

namespace netwright::megengine_format {
namespace {

/// After a slash comes the revision that MGBC adds to the name.
constexpr std::string_view types =
    "AdaptivePooling/V1 AdaptivePoolingBackward/V1 AddUpdate AffineInt Alloc Argmax Argmin Argsort "
    "ArgsortBackward AssertEqual AtlasRuntimeOpr AxisAddRemove BatchConvBiasForward/V1 BatchNorm/V1 "
    "BatchNormBackward/V1 BatchedIncrMeshIndexing BatchedMatrixMul/V2 BatchedMeshIndexing "
    "BatchedSetMeshIndexing BetaRNG Broadcast CambriconRuntimeOpr CheckNonFinite Concat CondExecMark "
    "CondExecMarkIfNeed CondExecMerge CondExecPred CondExecPredLogical CondTake ConvBiasForward/V4 "
    "Convolution/V2 Convolution3D Convolution3DBackwardData Convolution3DBackwardFilter "
    "ConvolutionBackwardData/V2 ConvolutionBackwardFilter/V2 Copy CorrelationBackwardData1 "
    "CorrelationBackwardData2 CorrelationForward Cross Cumsum/V1 CvtColor DctChannelSelect/V1 "
    "DeformableConvBackwardData/V1 DeformableConvBackwardFilter/V1 DeformableConvForward/V1 "
    "DeformablePSROIPoolingBackward DeformablePSROIPoolingForward Diag DiagBackward Dimshuffle Dot Dropout "
    "DropoutBackward Elemwise ElemwiseMultiType ExponentialRNG ExternCOprRunner Eye FakeQuant "
    "FakeQuantBackward Flip GammaRNG GaussianBlur GaussianRNG/V1 GeneralNorm GeneralNormBackward "
    "GetVarShape/V1 GroupLocal/V2 GroupLocalBackwardData/V2 GroupLocalBackwardFilter/V2 GroupNorm "
    "GroupNormBackward Host2DeviceCopy Identity Images2Neibs Images2NeibsBackward ImmutableTensor "
    "IncrMeshIndexing IncrSubtensor IndexingIncrMultiAxisVec IndexingMultiAxisVec IndexingOneHot "
    "IndexingRemap IndexingRemapBackward IndexingSetMultiAxisVec IndexingSetOneHot InstanceNorm "
    "InstanceNormBackward LRN LRNBackward LSQ LSQBackward LSTMBackward LSTMCellForward LSTMForward LayerNorm "
    "LayerNormBackward Linspace Local/V2 LocalBackwardData/V2 LocalBackwardFilter/V2 "
    "LocalShareBackwardData/V1 LocalShareBackwardFilter/V1 LocalShareForward/V1 Loop MagicMindRuntimeOpr "
    "MarkDynamicVar MarkNoBroadcastElemwise MaskConvolution/V2 MaskPropagate MaskedFill MatrixInverse "
    "MatrixMul/V2 MeshIndexing MultiHeadAttn MultiHeadAttnBackward MultinomialRNG MultipleDeviceTensorHolder "
    "MultipleDeviceTensorWithFormatHolder NonZero NvOf Padding PaddingBackward PermutationRNG "
    "PersistentOutputStorage PoissonRNG Pooling/V1 PoolingBackward/V1 PowC RNNBackward RNNCellForward "
    "RNNForward ROIAlign/V1 ROIAlignBackward/V1 ROIPooling ROIPoolingBackward Reduce/V2 "
    "RegionRestrictedConvolution RegionRestrictedConvolutionBackwardData "
    "RegionRestrictedConvolutionBackwardFilter RelayoutFormat/V1 Remap/V1 RemapBackwardData/V1 "
    "RemapBackwardMat/V1 Reshape/V1 Resize/V2 Resize3D ResizeBackward Rotate SVD SetMeshIndexing SetSubtensor"
    " SharedDeviceTensor SharedDeviceTensorWithFormat ShuffleRNG ShuffleRNGBackward Sleep "
    "SlidingWindowTranspose SlidingWindowTransposeBackward Softmax SoftmaxBackward Split Subtensor TQT "
    "TQTBackward TensorRTRuntimeOpr TopK TypeCvt/V2 UniformRNG/V1 VirtualDep VirtualGrad "
    "VolatileSharedDeviceTensor WarpAffine/V2 WarpPerspective/V2 WarpPerspectiveBackwardData/V2 "
    "WarpPerspectiveBackwardMat/V2 Where WhereBackward WinogradFilterPreprocess";

/// Those that mgv2 has a second version of.
bool isRevisedInVersion2(const std::string& type) {
    constexpr std::array starts{"BatchConvBias",   "ConvBias",
                                "Convolution",     "DeformableConv",
                                "GroupNorm",       "Host2DeviceCopy",
                                "ImmutableTensor", "InstanceNorm",
                                "LocalShare",      "Loop",
                                "MultipleDevice",  "SharedDeviceTensorWithFormat"};
    return type == "Softmax" || std::ranges::any_of(starts, [&](const char* start) { return type.starts_with(start); });
}

/// The newer form includes the zero that ends the name.
std::uint64_t hashOf(const std::string& name, bool withZero) {
    constexpr std::uint64_t seed = 20160701;
    return XXH64(name.c_str(), name.size() + (withZero ? 1 : 0), seed);
}

const std::map<std::string, std::string>& revisedNames() {
    static const auto names = [] {
        std::map<std::string, std::string> all;
        for (const std::string& word : split(types, ' '))
            all.emplace(word.substr(0, word.find('/')), replaced(word, "/", ""));
        return all;
    }();
    return names;
}

} // namespace

std::optional<std::string> typeWithId(std::uint64_t id) {
    static const auto byId = [] {
        std::map<std::uint64_t, std::string> all;
        for (const auto& [type, revised] : revisedNames())
            for (const std::uint64_t hash : {hashOf(type, false), hashOf(type, true), hashOf(revised, true)})
                all.emplace(hash, type);
        return all;
    }();
    const auto found = byId.find(id);
    return found == byId.end() ? std::nullopt : std::optional(found->second);
}

std::optional<TypeId> idOfType(const std::string& type, Container container) {
    if (!revisedNames().contains(type))
        return std::nullopt;
    if (container == Container::Mgbc)
        return TypeId{hashOf(revisedNames().at(type), true)};
    const bool isRevised = container == Container::Mgv2 && isRevisedInVersion2(type);
    return TypeId{hashOf(type, isRevised), isRevised ? 2 : 1};
}

} // namespace netwright::megengine_format
