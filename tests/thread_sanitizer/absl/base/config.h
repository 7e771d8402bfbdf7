// Found before Abseil's own header in a build with the thread sanitizer. Told of that, protobuf would add a member to
// every message, which its library and onnx's do not have.
#pragma GCC system_header

#include_next <absl/base/config.h>

#undef ABSL_HAVE_THREAD_SANITIZER
