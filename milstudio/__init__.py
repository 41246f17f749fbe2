"""MIL Studio: sort photos with multiple-instance learning, and see which regions decided."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, because numba and scikit-learn take seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
