// A library of one custom operator, test.Triple, which prints as such libraries often do.

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <iostream>

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): The runtime's names.
namespace {

struct TripleKernel {
    static void Compute(OrtKernelContext* raw) {
        const Ort::KernelContext context(raw);
        const auto info = context.GetInput(0).GetTensorTypeAndShapeInfo();
        const auto* from = context.GetInput(0).GetTensorData<float>();
        auto* to = context.GetOutput(0, info.GetShape()).GetTensorMutableData<float>();
        for (std::size_t at = 0; at < info.GetElementCount(); ++at)
            to[at] = 3 * from[at];
        std::cout << "Tripled.\n" << std::flush;
    }
};

struct Triple : Ort::CustomOpBase<Triple, TripleKernel> {
    static void* CreateKernel(const OrtApi&, const OrtKernelInfo*) { return new TripleKernel; }
    static const char* GetName() { return "Triple"; }
    static std::size_t GetInputTypeCount() { return 1; }
    static ONNXTensorElementDataType GetInputType(std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
    static std::size_t GetOutputTypeCount() { return 1; }
    static ONNXTensorElementDataType GetOutputType(std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
};

} // namespace

extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
    Ort::InitApi(base->GetApi(ORT_API_VERSION));
    static const Triple triple;
    static Ort::CustomOpDomain domain = [] {
        Ort::CustomOpDomain made("test");
        made.Add(&triple);
        return made;
    }();
    return Ort::GetApi().AddCustomOpDomain(options, domain);
}
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
