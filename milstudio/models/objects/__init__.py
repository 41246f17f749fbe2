"""Find, outline and total the objects in photos. Names load on first use, as the image libraries are slow."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
