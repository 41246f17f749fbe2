"""Turn a photo's pixels into regions and their features.

Names load on first use, since the image libraries are slow to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
