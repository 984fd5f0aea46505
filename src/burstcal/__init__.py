"""Calibrated probabilities, decisions and totals for camera-trap sequences.

The names in `burstcal.__all__` and `burstcal.stats.__all__` are the whole public surface.
They are listed in `__init__.pyi` and load on first use, so that `burstcal --help` is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
