#include "core/formats/format.h"

#include "core/formats/caffe2/caffe2.h"
#include "core/formats/json_file.h"
#include "core/formats/megengine/megengine.h"
#include "core/formats/nni/nni.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/ort/ort.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/tflite/tflite.h"
#include "core/formats/torch_export/torch_export.h"
#include "core/formats/weights/weights.h"

namespace netwright {

std::span<const Format> formats() {
    // Paddle comes before Caffe2, whose nets may start with the same byte.
    static const std::vector all{tflite_format::format(),
                                 ort_format::format(),
                                 torch_export_format::format(),
                                 weights_format::ggufFormat(),
                                 weights_format::safetensorsFormat(),
                                 weights_format::checkpointFormat(),
                                 weights_format::npzFormat(),
                                 megengine_format::format(),
                                 paddle_format::format(),
                                 paddle_format::pirFormat(),
                                 nni_format::format(),
                                 caffe2_format::format(),
                                 onnx_format::format()};
    return all;
}

const Format& formatOf(const Model& model) {
    return *std::ranges::find(formats(), model.dialect, [](const Format& format) { return &format.dialect(); });
}

const Format* formatOfContent(std::string_view start) {
    const auto found = std::ranges::find_if(formats(), [&](const Format& format) { return format.recognises(start); });
    return found == formats().end() ? nullptr : &*found;
}

Model readAs(std::string_view kind, const SourceFile& file, const std::function<Model()>& read) {
    std::string cause;
    try {
        return read();
    } catch (const Refusal& refusal) {
        cause = refusal.what();
    } catch (const Json::exception& error) {
        cause = "It is damaged: " + errorTextOf(error);
    } catch (const std::out_of_range&) {
        cause = "It is damaged: it refers to a part that it does not have";
    }
    if (cause.starts_with("its "))
        cause = "It is truncated or damaged: " + cause;
    refuse("'{}' cannot be read as {}. {}{}", file.path().string(), kind, cause, cause.ends_with('.') ? "" : ".");
}

std::string startOf(const SourceFile& file) {
    return file.read(0, std::min<std::int64_t>(file.size(), 4096));
}

} // namespace netwright
