"""Runs a prepared ONNX file, one back end a file."""
