#include "core/formats/format.h"

#include "core/formats/caffe2/caffe2.h"
#include "core/formats/megengine/megengine.h"
#include "core/formats/nni/nni.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/paddle/paddle.h"

namespace netwright {

std::span<const Format> formats() {
    // Paddle comes before Caffe2, whose nets may start with the same byte.
    static const std::vector all{megengine_format::format(), paddle_format::format(), paddle_format::pirFormat(),
                                 nni_format::format(),       caffe2_format::format(), onnx_format::format()};
    return all;
}

const Format& formatOf(const Model& model) {
    return *std::ranges::find(formats(), model.dialect, [](const Format& format) { return &format.dialect(); });
}

const Format* formatOfContent(std::string_view start) {
    const auto found = std::ranges::find_if(formats(), [&](const Format& format) { return format.recognises(start); });
    return found == formats().end() ? nullptr : &*found;
}

std::string startOf(const SourceFile& file) {
    return file.read(0, std::min<std::int64_t>(file.size(), 4096));
}

} // namespace netwright
