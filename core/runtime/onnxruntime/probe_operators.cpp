#include "core/runtime/onnxruntime/probe_operators.h"

#include "core/base/error.h"
#include "core/runtime/onnxruntime/values.h"

#include <mutex>

namespace netwright {
namespace {

constexpr auto anyElement = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
constexpr auto visitElement = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;

struct Audience {
    std::mutex mutex;
    Observer* observer = nullptr;
};

Audience& audience() {
    static Audience shared;
    return shared;
}

std::int64_t visitIn(Ort::ConstValue input) {
    if (input.GetTensorSizeInBytes() != sizeof(std::int64_t) || !audience().observer)
        refuse("The operators of '{}' are Netwright's own.", probeDomain);
    return *input.GetTensorData<std::int64_t>();
}

void writeOutput(const Ort::KernelContext& context, const Tensor& outline, std::string_view packed) {
    Ort::UnownedValue output = context.GetOutput(0, outline.sizes);
    if (output.GetTensorSizeInBytes() != packed.size())
        refuse("A probe was given {} data.", nameOf(outline.element));
    std::ranges::copy(packed, static_cast<char*>(output.GetTensorMutableRawData()));
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): The runtime's names.
struct EnterKernel {
    static constexpr const char* name = "Enter";
    static constexpr std::array inputs{visitElement};

    explicit EnterKernel(Ort::ConstKernelInfo info) {
        const auto numbers = info.GetAttributes<std::int64_t>("site");
        site = {{static_cast<std::uint32_t>(numbers.at(0))},
                {static_cast<std::uint32_t>(numbers.at(1))},
                numbers.at(2),
                numbers.at(3) != 0};
    }

    void Compute(OrtKernelContext* raw) const {
        const Ort::KernelContext context(raw);
        const std::scoped_lock lock(audience().mutex);
        const std::int64_t outer = visitIn(context.GetInput(0));
        *context.GetOutput(0, nullptr, 0).GetTensorMutableData<std::int64_t>() =
            audience().observer->enter(outer, site);
    }

    Level site;
};

struct RoundKernel {
    static constexpr const char* name = "Round";
    static constexpr std::array inputs{anyElement};

    explicit RoundKernel(Ort::ConstKernelInfo) {}

    static void Compute(OrtKernelContext* raw) {
        const Ort::KernelContext context(raw);
        writeOutput(context, outlineOf(context.GetInput(0)), bytesOf(context.GetInput(0)));
    }
};

struct WatchKernel {
    static constexpr const char* name = "Watch";
    static constexpr std::array inputs{anyElement, visitElement};

    explicit WatchKernel(Ort::ConstKernelInfo info)
        : label{static_cast<std::uint32_t>(info.GetAttribute<std::int64_t>("label"))} {}

    void Compute(OrtKernelContext* raw) const {
        const Ort::KernelContext context(raw);
        const Tensor outline = outlineOf(context.GetInput(0));
        // In another call of its function, a value may have another type.
        if (outline.element == ElementType::String)
            refuse("A probe was given strings.");
        const std::string_view packed = bytesOf(context.GetInput(0));
        const std::scoped_lock lock(audience().mutex);
        const std::int64_t visit = visitIn(context.GetInput(1));
        if (const TensorPtr replacement = audience().observer->see(visit, label, outline, packed))
            writeOutput(context, *replacement, replacement->packed());
        else
            writeOutput(context, outline, packed);
    }

    ValueId label;
};

/// Its one output has the type of its first input.
template <class Kernel>
struct ProbeOperator : Ort::CustomOpBase<ProbeOperator<Kernel>, Kernel> {
    static void* CreateKernel(const OrtApi&, const OrtKernelInfo* info) {
        return new Kernel(Ort::ConstKernelInfo(info));
    }
    static const char* GetName() { return Kernel::name; }
    static std::size_t GetInputTypeCount() { return Kernel::inputs.size(); }
    static ONNXTensorElementDataType GetInputType(std::size_t slot) { return Kernel::inputs.at(slot); }
    static std::size_t GetOutputTypeCount() { return 1; }
    static ONNXTensorElementDataType GetOutputType(std::size_t) { return Kernel::inputs.front(); }
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

} // namespace

void addProbeOperators(Ort::SessionOptions& options) {
    static const ProbeOperator<EnterKernel> enter;
    static const ProbeOperator<RoundKernel> round;
    static const ProbeOperator<WatchKernel> watch;
    static const Ort::CustomOpDomain domain = [] {
        Ort::CustomOpDomain made(probeDomain);
        made.Add(&enter);
        made.Add(&round);
        made.Add(&watch);
        return made;
    }();
    options.Add(domain);
}

Observing::Observing(Observer& observer) {
    audience().observer = &observer;
}

Observing::~Observing() {
    audience().observer = nullptr;
}

} // namespace netwright
