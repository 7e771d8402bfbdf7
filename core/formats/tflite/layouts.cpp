#include "core/formats/tflite/layouts.h"

#include "core/base/text.h"

namespace netwright::tflite_format {
namespace {

constexpr auto containerTables = std::to_array<flat::Row>({
    {0, "Model",
     "version codes:[Code] graphs:[Graph] description:text buffers:[Buffer] old_metadata:[i32] metadata:[Metadata] "
     "signatures:[Signature]"},
    {0, "Code", "small_code:i8 custom:text version:i32=1 code:i32"},
    {0, "Graph", "tensors:[Tensor] inputs:[i32] outputs:[i32] operators:[Operator] name:text debug_metadata:i32=-1"},
    {0, "Operator",
     "code inputs:[i32] outputs:[i32] options:<options> custom_options:range custom_format:i8 mutated:[bool] "
     "intermediates:[i32] large_options_offset:u64 large_options_size:u64 further_options:<further_options> "
     "debug_metadata:i32=-1"},
    {0, "Tensor",
     "shape:[i32] type:i8 buffer name:text quantization:Quantization is_variable:bool sparsity:Sparsity "
     "signature:[i32] "
     "has_rank:bool variants:[Variant]"},
    {0, "Variant", "shape:[i32] type:i8 has_rank:bool"},
    {0, "Quantization", "min:[f32] max:[f32] scales:[f32] zero_points:[i64] details:<details> axis:i32"},
    {0, "CustomQuantization", "content:bytes"},
    {0, "Blocks", "scales:i32 zero_points:i32 block_size:i32"},
    {0, "Sparsity", "order:[i32] block_axes:[i32] levels:[Level]"},
    {0, "Level", "is_sparse:i8 size:i32 segments:<indices> indices:<indices>"},
    {0, "Indices32", "values:[i32]"},
    {0, "Indices16", "values:[u16]"},
    {0, "Indices8", "values:[u8]"},
    {0, "Buffer", "data:range offset:u64 size:u64"},
    {0, "Metadata", "name:text buffer"},
    {0, "Signature", "inputs:[SignaturePort] outputs:[SignaturePort] key:text tag:text graph"},
    {0, "SignaturePort", "name:text tensor"},
    {0, "Empty", ""},
});

// Options keep the names that users know from the converter. The tags that are not listed have no fields.
constexpr int lastOptionsTag = 126;
constexpr auto optionTables = std::to_array<flat::Row>({
    {1, "Conv2D",
     "padding:padding stride_w:i32 stride_h:i32 fused_activation_function:activation dilation_w_factor:i32=1 "
     "dilation_h_factor:i32=1 quantized_bias_type:element"},
    {2, "DepthwiseConv2D",
     "padding:padding stride_w:i32 stride_h:i32 depth_multiplier:i32 fused_activation_function:activation "
     "dilation_w_factor:i32=1 dilation_h_factor:i32=1"},
    {3, "ConcatEmbeddings", "num_channels:i32 num_columns_per_channel:[i32] embedding_dim_per_channel:[i32]"},
    {4, "LSHProjection", "type:i8"},
    {5, "Pool2D",
     "padding:padding stride_w:i32 stride_h:i32 filter_width:i32 filter_height:i32 "
     "fused_activation_function:activation"},
    {6, "SVDF", "rank:i32 fused_activation_function:activation asymmetric_quantize_inputs:bool"},
    {7, "RNN", "fused_activation_function:activation asymmetric_quantize_inputs:bool"},
    {8, "FullyConnected",
     "fused_activation_function:activation weights_format:i8 keep_num_dims:bool asymmetric_quantize_inputs:bool "
     "quantized_bias_type:element"},
    {9, "Softmax", "beta:f32"},
    {10, "Concatenation", "axis:i32 fused_activation_function:activation"},
    {11, "Add", "fused_activation_function:activation pot_scale_int16:bool=1"},
    {12, "L2Norm", "fused_activation_function:activation"},
    {13, "LocalResponseNormalization", "radius:i32 bias:f32 alpha:f32 beta:f32"},
    {14, "LSTM",
     "fused_activation_function:activation cell_clip:f32 proj_clip:f32 kernel_type:i8 "
     "asymmetric_quantize_inputs:bool"},
    {15, "ResizeBilinear", "new_height:i32 new_width:i32 align_corners:bool half_pixel_centers:bool"},
    {16, "Call", "subgraph:u32"},
    {17, "Reshape", "new_shape:[i32]"},
    {18, "SkipGram", "ngram_size:i32 max_skip_size:i32 include_all_ngrams:bool"},
    {19, "SpaceToDepth", "block_size:i32"},
    {20, "EmbeddingLookupSparse", "combiner:i8"},
    {21, "Mul", "fused_activation_function:activation"},
    {23, "Gather", "axis:i32 batch_dims:i32"},
    {27, "Reducer", "keep_dims:bool"},
    {28, "Sub", "fused_activation_function:activation pot_scale_int16:bool=1"},
    {29, "Div", "fused_activation_function:activation"},
    {30, "Squeeze", "squeeze_dims:[i32]"},
    {31, "SequenceRNN", "time_major:bool fused_activation_function:activation asymmetric_quantize_inputs:bool"},
    {32, "StridedSlice",
     "begin_mask:i32 end_mask:i32 ellipsis_mask:i32 new_axis_mask:i32 shrink_axis_mask:i32 offset:bool"},
    {35, "Split", "num_splits:i32"},
    {37, "Cast", "in_data_type:element out_data_type:element"},
    {40, "ArgMax", "output_type:element"},
    {49, "TransposeConv",
     "padding:padding stride_w:i32 stride_h:i32 fused_activation_function:activation "
     "quantized_bias_type:element"},
    {50, "SparseToDense", "validate_indices:bool"},
    {55, "Shape", "out_type:element"},
    {57, "ArgMin", "output_type:element"},
    {58, "FakeQuant", "min:f32 max:f32 num_bits:i32 narrow_range:bool"},
    {59, "Pack", "values_count:i32 axis:i32"},
    {61, "OneHot", "axis:i32"},
    {64, "Unpack", "num:i32 axis:i32"},
    {69, "BidirectionalSequenceLSTM",
     "fused_activation_function:activation cell_clip:f32 proj_clip:f32 merge_outputs:bool time_major:bool=1 "
     "asymmetric_quantize_inputs:bool"},
    {70, "BidirectionalSequenceRNN",
     "time_major:bool fused_activation_function:activation merge_outputs:bool asymmetric_quantize_inputs:bool"},
    {71, "UnidirectionalSequenceLSTM",
     "fused_activation_function:activation cell_clip:f32 proj_clip:f32 time_major:bool "
     "asymmetric_quantize_inputs:bool diagonal_recurrent_tensors:bool"},
    {74, "ResizeNearestNeighbor", "align_corners:bool half_pixel_centers:bool"},
    {75, "LeakyRelu", "alpha:f32"},
    {77, "MirrorPad", "mode:mirroring"},
    {79, "SplitV", "num_splits:i32"},
    {80, "Unique", "idx_out_type:element=2"},
    {87, "ReverseSequence", "seq_dim:i32 batch_dim:i32"},
    {92, "If", "then_subgraph_index:i32 else_subgraph_index:i32"},
    {93, "While", "cond_subgraph_index:i32 body_subgraph_index:i32"},
    {94, "DepthToSpace", "block_size:i32"},
    {101, "BatchMatMul", "adj_x:bool adj_y:bool asymmetric_quantize_inputs:bool"},
    {102, "Cumsum", "exclusive:bool reverse:bool"},
    {103, "CallOnce", "init_subgraph_index:i32"},
    {106, "Conv3D",
     "padding:padding stride_d:i32 stride_w:i32 stride_h:i32 fused_activation_function:activation "
     "dilation_d_factor:i32=1 dilation_w_factor:i32=1 dilation_h_factor:i32=1"},
    {107, "Hashtable", "table_id:i32 key_dtype:element value_dtype:element"},
    {111, "VarHandle", "container:text shared_name:text"},
    {114, "Random", "seed:i64 seed2:i64"},
    {115, "Bucketize", "boundaries:[f32]"},
    {116, "Gelu", "approximate:bool"},
});

constexpr int lastFurtherOptionsTag = 23;
constexpr auto furtherOptionTables = std::to_array<flat::Row>({
    {1, "StablehloConcatenate", "dimension:i64"},
    {2, "StablehloBroadcastInDim", "broadcast_dimensions:[i64]"},
    {3, "StablehloSlice", "start_indices:[i64] limit_indices:[i64] strides:[i64]"},
    {4, "StablehloConvolution",
     "window_strides:[i64] padding:[i64] lhs_dilation:[i64] rhs_dilation:[i64] window_reversal:[bool] "
     "input_batch_dimension:i64 input_feature_dimension:i64 input_spatial_dimensions:[i64] "
     "kernel_input_feature_dimension:i64 kernel_output_feature_dimension:i64 kernel_spatial_dimensions:[i64] "
     "output_batch_dimension:i64 output_feature_dimension:i64 output_spatial_dimensions:[i64] "
     "feature_group_count:i64 batch_group_count:i64 precision_config:[u32]"},
    {5, "StablehloCustomCall",
     "call_target_name:text has_side_effect:bool backend_config:text api_version:i32 called_computations:[i32] "
     "custom_attributes:bytes"},
    {6, "StablehloReduce", "dimensions:[i64] body_subgraph_index:i32"},
    {7, "StablehloScatter",
     "indices_are_sorted:bool update_window_dims:[i64] inserted_window_dims:[i64] "
     "scatter_dims_to_operand_dims:[i64] index_vector_dim:i64 unique_indices:bool "
     "update_computation_subgraph_index:i32"},
    {8, "StablehloCompare", "comparison_direction:u32 compare_type:u32"},
    {9, "StablehloDynamicSlice", "slice_sizes:[i64]"},
    {10, "StablehloPad", "edge_padding_low:[i64] edge_padding_high:[i64] interior_padding:[i64]"},
    {11, "StablehloIota", "iota_dimension:i64"},
    {12, "StablehloDotGeneral",
     "lhs_batching_dimensions:[i64] rhs_batching_dimensions:[i64] lhs_contracting_dimensions:[i64] "
     "rhs_contracting_dimensions:[i64] precision_config:[u32]"},
    {13, "StablehloReduceWindow",
     "window_dimensions:[i64] window_strides:[i64] base_dilations:[i64] window_dilations:[i64] padding:[i64] "
     "body_subgraph_index:i32"},
    {14, "StablehloSort", "dimension:i64 is_stable:bool comparator_subgraph_index:i32"},
    {15, "StablehloWhile", "cond_subgraph_index:i32 body_subgraph_index:i32"},
    {16, "StablehloGather",
     "offset_dims:[i64] collapsed_slice_dims:[i64] start_index_map:[i64] index_vector_dim:i64 slice_sizes:[i64] "
     "indices_are_sorted:bool"},
    {17, "StablehloTranspose", "permutation:[i64]"},
    {19, "StablehloRngBitGenerator", "algorithm:i8"},
    {20, "ReduceWindow", "reduce_function:i32"},
    {21, "StablehloComposite",
     "name:text decomposition_subgraph_index:i32 composite_attributes:bytes composite_attributes_format:i8 "
     "version:i32"},
    {23, "StablehloCase", "branch_subgraph_indices:[i32]"},
});

constexpr auto optionEnumerations = std::to_array<flat::Layouts::Enumeration>({
    {"padding", "SAME VALID"},
    {"activation", "NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT"},
    {"mirroring", "REFLECT SYMMETRIC"},
    {"element",
     "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource variant "
     "uint32 uint16 int4 bfloat16 int2"},
});

const std::vector<std::string>& typeNames() {
    static const std::vector<std::string> names = split(optionEnumerations.back().second, ' ');
    return names;
}

} // namespace

const flat::Layouts& layouts() {
    static const flat::Layouts all = [] {
        flat::Layouts made(optionEnumerations, "i8");
        made.add(containerTables);
        for (int tag = 1; tag <= lastOptionsTag; ++tag)
            made.addMember("<options>", tag, "Empty");
        for (int tag = 1; tag <= lastFurtherOptionsTag; ++tag)
            made.addMember("<further_options>", tag, "Empty");
        made.add(optionTables, "<options>");
        made.add(furtherOptionTables, "<further_options>");
        made.addMember("<details>", 1, "CustomQuantization");
        made.addMember("<details>", 2, "Blocks");
        for (int tag = 0; const char* table : {"Indices32", "Indices16", "Indices8"})
            made.addMember("<indices>", ++tag, table);
        return made;
    }();
    return all;
}

std::span<const std::string> builtinNames() {
    static const std::vector<std::string> names = split(
        "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP "
        "FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
        "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX "
        "SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
        "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
        "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX "
        "DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER "
        "GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL "
        "LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT "
        "LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE "
        "RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N "
        "GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF "
        "WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL "
        "PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
        "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE "
        "READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL "
        "GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM "
        "ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD "
        "STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
        "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE "
        "STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL "
        "STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER "
        "STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER "
        "STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD "
        "STABLEHLO_IOTA STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE "
        "STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE "
        "STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE",
        ' ');
    return names;
}

Type typeOfCode(int code) {
    if (code < 0 || code >= std::ssize(typeNames()))
        return {};
    const std::optional<ElementType> element = elementTypeNamed(typeNames()[code]);
    return element ? Type{Type::Kind::Tensor, *element} : Type{Type::Kind::Opaque};
}

std::optional<int> codeOf(ElementType element) {
    const auto found = std::ranges::find(typeNames(), nameOf(element));
    return found == typeNames().end() ? std::nullopt : std::optional(static_cast<int>(found - typeNames().begin()));
}

} // namespace netwright::tflite_format
