"""onnxruntime without its telemetry. Import it from here and nowhere else.

On import it stores a device identifier and reports to its maker, unless a variable says not to.
`disable_telemetry_events` comes too late for that.
"""

import os

from milstudio.errors import explained

_SWITCH = "ORT_DISABLE_TELEMETRY"
_before = os.environ.get(_SWITCH)
os.environ[_SWITCH] = "1"
try:
    import onnxruntime
except ImportError as error:
    raise explained(error) from error.__cause__
finally:  # the environment belongs to the program that uses us
    if _before is None:
        del os.environ[_SWITCH]
    else:
        os.environ[_SWITCH] = _before
onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
