"""Torch modules: instance encoders, label embedders and the losses that join them."""
