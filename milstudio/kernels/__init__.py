"""Numba kernels over plain arrays: the compiled inner loops of the learners and the features.

A kernel calls only kernels of its own file: numba's cache does not notice a change in another.
"""
