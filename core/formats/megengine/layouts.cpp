#include "core/formats/megengine/layouts.h"

#include <array>

namespace netwright::megengine_format {
namespace {

using flat::Row;

// Both versions of the container use the same names for the same things, so that one reader and one writer serve.
constexpr auto containers = std::to_array<Row>({
    {0, "Device", "locator:text"},
    {0, "Quantized", "scale:f32 zero_point:u8"},
    {67, "DType", "element:i8 quantized:<quantization>"},
    {0, "Blob", "content:bytes"},
    {0, "Graph1", "version hash:u64 shared operators:[Operator1] outputs:[u32*2] metadata:Metadata1"},
    {0, "Operator1",
     "id:u64 parameters:<parameters> inputs:[u32] devices:[Device] output_names:[text] dtype:DType "
     "tensors:[Tensor1] priority:i32 blobs:[Blob] further:[<parameters>] name:text"},
    {0, "Tensor1", "name:text shape:[u32] device:Device dtype:DType size skipped"},
    {0, "Metadata1", "is_valid:bool modified:bool user_info:text options:u64"},
    {0, "Graph2",
     "version model_version operators:[Operator2] variables:[Variable] outputs:[Output] aliases:[Alias] "
     "shared metadata:Metadata2"},
    {0, "Operator2",
     "type:text id:u64 name:text parameters:<parameters> further:[<parameters>] inputs:[u32] "
     "outputs:[u32] devices:[Device] dtype:DType tensors:[Tensor2] revision priority:i32 blobs:[Blob]"},
    {0, "Tensor2", "name:text shape:[u32] device:Device dtype:DType arrangement:<arrangement> data:range"},
    {0, "Variable", "name:text shape:[u32] device:Device dtype:DType arrangement:<arrangement>"},
    {0, "Output", "variable original"},
    {0, "Alias", "original name:text"},
    {0, "PackedImage", "align_axis:u8"},
    {0, "LowBits", "bits:u8 alignment:u8"},
    {0, "Metadata2", "is_valid:bool modified:bool options:u64 user_info:text"},
});

// Before release 1.3, ConvBias had one more field, so its last was in slot 11.
constexpr auto parameterTables = std::to_array<Row>({
    {1, "Empty", ""},
    {2, "Axis", "axis:i32"},
    {3, "Convolution",
     "mode:kernel pad_h pad_w stride_h=1 stride_w=1 dilate_h=1 dilate_w=1 sparse:sparse format:format "
     "compute_mode:precision"},
    {4, "MaskPropagate", "pad_h pad_w stride_h=1 stride_w=1 kernel_h=1 kernel_w=1 dilate_h=1 dilate_w=1"},
    {5, "ConvPooling",
     "method convMode:kernel poolMode nonlineMode pool_shape_h=1 pool_shape_w=1 pool_stride_h=1 "
     "pool_stride_w=1 pool_pad_h pool_pad_w conv_stride_h=1 conv_stride_w=1 conv_pad_h conv_pad_w"},
    {6, "ConvBias",
     "nonlineMode:activation mode:kernel sparse:sparse format:format pad_h pad_w stride_h=1 stride_w=1 "
     "dilate_h=1 dilate_w=1 compute_mode:precision old_compute_mode"},
    {7, "SeparableConv",
     "mode:kernel borderMode is_symm_kernel:bool=1 pad_h pad_w stride_h=1 stride_w=1 ksize_h=3 ksize_w=3 "
     "anchor_h=1 anchor_w=1"},
    {8, "Images2Neibs", "pad_h pad_w stride_h=1 stride_w=1 dilate_h=1 dilate_w=1 window_h=3 window_w=3"},
    {9, "Pooling", "mode:pooling pad_h pad_w stride_h=2 stride_w=2 window_h=2 window_w=2 format:format"},
    {10, "LRN", "n=5 k:f32=2 alpha:f32=0.0001 beta:f32=0.75"},
    {11, "BN", "param_dim:statistics fwd_mode:phase epsilon:f64=0.0001 avg_factor:f64=1 scale:f32=1 bias:f32"},
    {12, "ROIPooling", "mode scale:f32=1"},
    {13, "WarpPerspective", "imode:interpolation=1 bmode:border format:format border_val:f32"},
    {14, "SpatialTfGridGenerator", "mode"},
    {15, "SpatialTfSampler", "mode"},
    {16, "MGBAddUpdate", "alpha:i8*5 beta:i8*5 bias:i8*5"},
    {17, "Elemwise", "mode:elemwise"},
    {18, "ElemwiseMultiType", "mode:multitype"},
    {19, "PowC", "exp:f32"},
    {20, "MatrixMul", "transposeA:bool transposeB:bool compute_mode format"},
    {21, "Retired21", ""},
    {22, "SVD", "full_matrices:bool compute_uv:bool=1"},
    {23, "Reduce", "mode:reduction axis:i32=2147483647 data_type"},
    {24, "Cumsum", "axis:i32=2147483647 exclusive:bool=1 reverse:bool"},
    {25, "CondTake", "mode val:f32 eps:f32=1e-06"},
    {26, "Argsort", "order:order"},
    {27, "IndexingRemap", "is_non_overlapping:bool"},
    {28, "MGBSleep", "device:bool=1 host:bool seconds:f64"},
    {29, "Linspace", "endpoint:bool=1"},
    {30, "LinspaceFull", "start:f64 stop:f64=1 endpoint:bool=1"},
    {31, "Eye", "k:i32 dtype:i8"},
    {32, "UniformRNG", "seed:u64 dtype:i8"},
    {33, "GaussianRNG", "seed:u64 mean:f32 std:f32=1 dtype:i8"},
    {34, "Flip", "vertical:bool horizontal:bool"},
    {35, "Rotate", "clockwise:bool=1"},
    {36, "ROICopy", "row_from row_to col_from col_to"},
    {37, "CvtColor", "mode"},
    {38, "WarpAffine", "imode:interpolation=1 border_mode:border border_val:f32 format:format=1"},
    {39, "GaussianBlur", "border_mode:border kernel_height kernel_width sigma_x:f32 sigma_y:f32"},
    {40, "Resize", "imode:interpolation=1 format:format=1"},
    {41, "Convolution3D",
     "mode pad_d pad_h pad_w stride_d=1 stride_h=1 stride_w=1 dilate_d=1 dilate_h=1 dilate_w=1 sparse "
     "data_type format"},
    {42, "Conv3DBias", "nonlineMode mode pad_d pad_h pad_w stride_d=1 stride_h=1 stride_w"},
    {43, "SeparableConv3D",
     "mode borderMode is_symm_kernel:bool=1 pad_d pad_h pad_w stride_d stride_h=1 stride_w=1 ksize_d ksize_h=3"
     " ksize_w=3 anchor_d anchor_h=1 anchor_w=1"},
    {44, "TopK", "mode:topk"},
    {45, "RelayoutFormat", "mode oc group=1"},
    {46, "SeparableFilter",
     "format:format borderMode:border is_symm_kernel:bool=1 ksize_h=3 ksize_w=3 anchor_h=1 anchor_w=1"},
    {47, "LocalShare",
     "mode:kernel pad_h pad_w stride_h=1 stride_w=1 dilate_h=1 dilate_w=1 spatial_groups_h=1 "
     "spatial_groups_w=1 sparse:sparse format:format computeMode:precision"},
    {48, "ROIAlign",
     "mode format:format spatial_scale:f32=1 offset:f32 pooled_height=1 pooled_width=1 sample_height=2 "
     "sample_width=2"},
    {49, "DeformablePSROIPooling",
     "no_trans:bool=1 spatial_scale:f32=1 trans_std:f32=1 pooled_h=1 pooled_w=1 part_size=1 sample_per_part=1"},
    {50, "BatchConvBias",
     "nonlineMode:activation mode:kernel pad_h pad_w stride_h=1 stride_w=1 dilate_h=1 dilate_w=1 sparse:sparse"
     " format:format compute_mode:precision"},
    {51, "DTypeSetting", "dtype:i8=8"},
    {52, "PersistentOutputStorage", "share_key:i32=-1"},
    {53, "OptionalAxis", "axis:i32=-1"},
    {54, "OptionalAxisV1", "axis:i32=7"},
    {55, "ExecutionPolicy", "strategy=1 workspace_limit:u64=-1"},
    {56, "AssertEqual", "maxerr:f32=0.0001 verbose:bool"},
    {57, "Retired57", ""},
    {58, "CollectiveComm", "mode"},
    {59, "CondExecPred", "mode eps:f32=0.0001"},
    {60, "CondExecPredLogical", "mode"},
    {61, "CondExecMark", "grad_mode static_infer"},
    {62, "CondExecMerge", "nr_output=1 mode"},
    {63, "Host2DeviceCopy", "enable_value_infer:bool=1 dump_default_value:bool allow_cpu_mem_fwd:bool=1"},
    {64, "Dimshuffle", "pattern:[i32] ndim"},
    {65, "AxisAddRemove", "desc:[i32*2]"},
    {66, "IndexDescMaskDump", "items:[i8*5]"},
    {68, "Remap", "imode:interpolation=1 border_type:border format:format=1 scalar:f32"},
    {69, "NMSKeep", "iou_thresh:f32 max_output"},
    {70, "AdaptivePooling", "mode:pooling format:format"},
    {71, "NvOf", "precision=1"},
    {72, "DctChannelSelect", "format:format fastImpl dct_block_size:i32=8"},
    {73, "FakeQuant", "qmin:i32=-2147483648 qmax:i32=2147483647"},
    {74, "TQT", "qmin:i32=-2147483648 qmax:i32=2147483647"},
    {75, "Correlation", "format kernel_size=1 max_displacement=1 stride1=1 stride2=1 pad_size is_multiply:bool=1"},
    {76, "LSQ", "qmin:i32=-2147483648 qmax:i32=2147483647"},
    {77, "GammaRNG", "seed:u64"},
    {78, "PoissonRNG", "seed:u64"},
    {79, "PermutationRNG", "seed:u64 dtype:i8=4"},
    {80, "BetaRNG", "seed:u64"},
    {81, "SlidingWindowTranspose",
     "out_h out_w pad_h pad_w stride_h=1 stride_w=1 dilate_h=1 dilate_w=1 window_h=3 window_w=3"},
    {82, "Padding",
     "front_offset_dim0 front_offset_dim1 front_offset_dim2 front_offset_dim3 front_offset_dim4 "
     "front_offset_dim5 front_offset_dim6 back_offset_dim0 back_offset_dim1 back_offset_dim2 back_offset_dim3 "
     "back_offset_dim4 back_offset_dim5 back_offset_dim6 padding_val:f32 padding_mode:padding=2"},
    {83, "ShuffleRNG", "seed:u64"},
    {84, "CheckNonFinite", "scale:f32=1"},
    {85, "LayerNorm", "affine:bool=1 eps:f32=1e-05 normalized_dim:u64=1 normalized_size:u64=1"},
    {86, "Dropout", "drop_prob:f32 seed:u64"},
    {87, "RNNCell", "nonlineMode"},
    {88, "RNN", "num_layers=1 bidirectional:bool bias:bool=1 hidden_size=128 dropout:f32 nonlineMode fwd_mode:phase"},
    {89, "LSTM", "num_layers=1 bidirectional:bool bias:bool=1 hidden_size=128 proj_size dropout:f32 fwd_mode:phase"},
    {90, "Softmax", "axis:i32=-1"},
    {91, "Diag", "k:i32"},
    {92, "GroupNorm", "affine:bool=1 eps:f32=1e-05 group=1 format:format"},
    {93, "Fill", "value:f32"},
    {94, "GeneralNorm", "affine:bool=1 eps:f32=1e-05 axis_start:u64 axis_end:u64"},
    {95, "MultiHeadAttn",
     "num_heads=1 embeding_size k_size v_size qproj_size kproj_size vproj_size oproj_size qbias:bool "
     "kbias:bool vbias:bool obias:bool sm_scaler:f32=1 input_order attn_mask_type tensor_combination_type "
     "add_zero_attn:bool need_weights:bool reslink:bool training:bool=1 seed:u64 attn_prob:f32 out_prob:f32"},
    {96, "Resize3D", "imode:interpolation=1 format=1 align_corners:bool"},
    {97, "Cross", "axisa:i32=-1 axisb:i32=-1 axisc:i32=-1"},
    {98, "ExponentialRNG", "seed:u64"},
    {99, "MultinomialRNG", "seed:u64 num_samples:u64=1 replacement:bool"},
});

constexpr auto enumerations = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"kernel", "CROSS_CORRELATION CONVOLUTION"},
    {"sparse", "DENSE GROUP"},
    {"format", "NCHW NHWC NHWCD4 NCHW4 NCHW8 NCHW32 NCHW88 NCHW44 NCHW44_DOT NCHW4_NCHW32 NCHW32_NCHW4 NCHW4_NCHW "
               "NHWC_NCHW NHWC_NCHW4_IC_SMALL NCHW_NCHW4_IC_SMALL CHWN4 NCHW64 NCHW4_NHWC"},
    {"precision", "DEFAULT FLOAT32"},
    {"activation", "IDENTITY RELU SIGMOID H_SWISH"},
    {"pooling", "MAX AVERAGE AVERAGE_COUNT_EXCLUDE_PADDING"},
    {"statistics", "DIM_11HW DIM_1CHW DIM_1C11 DIM_111C"},
    {"phase", "TRAINING INFERENCE"},
    {"elemwise",
     "RELU ABS ACOS ASIN CEIL COS EXP EXPM1 FLOOR LOG LOG1P NEGATE SIGMOID SIN TANH ABS_GRAD ADD FLOOR_DIV MAX"
     " MIN MOD MUL POW SIGMOID_GRAD SUB SWITCH_GT0 TANH_GRAD TRUE_DIV LOG_SUM_EXP LT LEQ EQ SHL SHR "
     "COND_LEQ_MOV FUSE_MUL_ADD3 FUSE_MUL_ADD4 FUSE_ADD_RELU FUSE_ADD_SIGMOID FUSE_ADD_TANH FAST_TANH "
     "FAST_TANH_GRAD ROUND RMULH ATAN2 ERF ERFINV ERFC ERFCINV H_SWISH H_SWISH_GRAD FUSE_ADD_H_SWISH NOT AND "
     "OR XOR SILU SILU_GRAD GELU GELU_GRAD COND_LT_MOV NEQ ISNAN ISINF SINH COSH ASINH ACOSH ATANH TAN "
     "ASINH_GRAD ACOSH_GRAD ATANH_GRAD PRELU CLIP PRELU_GRAD SOFTPLUS SOFTPLUS_GRAD RELU6 RELU6_GRAD HSIGMOID "
     "HSIGMOID_GRAD LOGSIGMOID SQRT SQUARE SIGN"},
    {"multitype",
     "FUSE_MUL_ADD3_INT16x32x32x32 FUSE_MUL_ADD3_IXxF32xF32xI8 ROUND_SHR_SATURATE_IXxI8xI8 "
     "FUSE_ADD_RMULH_ROUND_SHR_SATURATE_INT16x16x16x8 FUSE_ADD_RMULH_ROUND_SHR_SATURATE_INT32x32x32x8 "
     "ROUND_SHR_SATURATE_IXxI8xI16 QADD QFUSE_ADD_RELU QMUL QMIN QMAX QSUB QTRUE_DIV QFUSE_ADD_SIGMOID "
     "QFUSE_ADD_TANH QRELU QABS QSIGMOID QEXP QTANH QFUSE_MUL_ADD3 QFAST_TANH QNEGATE QACOS QASIN QCEIL QCOS "
     "QEXPM1 QFLOOR QLOG QLOG1P QSIN QROUND QERF QERFINV QERFC QERFCINV QABS_GRAD QFLOOR_DIV QMOD "
     "QSIGMOID_GRAD QSWITCH_GT0 QTANH_GRAD QLT QLEQ QEQ QPOW QLOG_SUM_EXP QFAST_TANH_GRAD QATAN2 QCOND_LEQ_MOV"
     " QH_SWISH QFUSE_ADD_H_SWISH QH_SWISH_GRAD FUSE_MUL_ADD3_INT16xF32xF32xF32 MUL_INT16xF32xF32 "
     "FUSE_MUL_ADD3_UINT8xF32xF32xF32 QCOND_LT_MOV EQ NEQ LT LEQ ISNAN ISINF"},
    {"reduction", "SUM SUM_SQR PRODUCT MIN MAX MEAN"},
    {"order", "ASCENDING DESCENDING"},
    {"interpolation", "NEAREST LINEAR AREA CUBIC LANCZOS4"},
    {"border", "REPLICATE REFLECT REFLECT_101 WRAP CONSTANT TRANSPARENT ISOLATED"},
    {"topk", "KTH_ONLY VALUE_IDX_NOSORT VALUE_IDX_SORTED"},
    {"padding", "REPLICATE REFLECT CONSTANT"},
});

} // namespace

const flat::Layouts& layouts() {
    static const flat::Layouts all = [] {
        flat::Layouts made(enumerations, "u32");
        made.add(containers, "<parameters>");
        made.add(parameterTables, "<parameters>");
        made.addMember("<quantization>", 1, "Quantized");
        made.addMember("<arrangement>", 1, "Empty");
        made.addMember("<arrangement>", 2, "PackedImage");
        made.addMember("<arrangement>", 3, "LowBits");
        return made;
    }();
    return all;
}

} // namespace netwright::megengine_format
