<?xml version="1.0" encoding="UTF-8"?>
<!-- Caffe2 and NNI have no extension of their own: .pb and .json belong to many programs. -->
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
</mime-info>
