"""All that predicting needs: fitted parts, each with its ONNX form, and no code that fits them."""
