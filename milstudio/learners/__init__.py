"""Multiple-instance learners: they take bags of feature vectors, give class scores and know no photos.

Names load on first use, since numba and scikit-learn are slow to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
