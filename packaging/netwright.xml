<?xml version="1.0" encoding="UTF-8"?>
<!-- Some formats have no extension of their own: .pb, .json, .pth and .npz belong to many programs. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <icon name="netwright"/>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="text/x-onnx">
    <comment>ONNX model as text</comment>
    <sub-class-of type="text/plain"/>
    <icon name="netwright"/>
    <glob pattern="*.onnxtxt"/>
    <glob pattern="*.onnxtext"/>
  </mime-type>
  <mime-type type="application/x-paddle-program">
    <comment>Paddle program</comment>
    <icon name="netwright"/>
    <glob pattern="*.pdmodel"/>
  </mime-type>
  <mime-type type="application/x-megengine">
    <comment>MegEngine model</comment>
    <icon name="netwright"/>
    <glob pattern="*.mge"/>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TensorFlow Lite model</comment>
    <icon name="netwright"/>
    <glob pattern="*.tflite"/>
  </mime-type>
  <mime-type type="application/x-onnxruntime">
    <comment>ONNX Runtime model</comment>
    <icon name="netwright"/>
    <glob pattern="*.ort"/>
  </mime-type>
  <mime-type type="application/x-torch-export">
    <comment>Exported PyTorch program</comment>
    <icon name="netwright"/>
    <glob pattern="*.pt2"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>Safetensors weights</comment>
    <icon name="netwright"/>
    <glob pattern="*.safetensors"/>
  </mime-type>
  <mime-type type="application/x-gguf">
    <comment>GGUF weights</comment>
    <icon name="netwright"/>
    <glob pattern="*.gguf"/>
  </mime-type>
</mime-info>
