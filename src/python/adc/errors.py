"""What the package raises and warns with, besides TypeError and ValueError for bad arguments."""


class Error(Exception):
    """adc or the C compiler has refused the code, or the code has failed as it ran."""


class BuildWarning(UserWarning):
    """A warning of adc about the C code."""
