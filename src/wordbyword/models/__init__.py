"""The models, in stock PyTorch. They know tensors and nothing else, and each file stands alone.

Shapes are written with B sentences in a batch, S source positions, T target positions,
D features per position (the width) and V tokens in a vocabulary.
"""
