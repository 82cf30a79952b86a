"""Calls a C function, and the derivatives that adc writes for it, on NumPy arrays.

    valley = adc.load("model.c", "valley", wrt=["x"], sizes={"x": "n"})
    value, gradient = valley.value_and_grad(x, 100)

docs/python.md is the manual.
"""

from .errors import BuildWarning, Error
from .function import Function
from .loading import load

__all__ = ["BuildWarning", "Error", "Function", "load"]
