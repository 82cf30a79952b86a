"""Runs the adc program that the package holds."""

import os
import sys

from .build import find_adc


def main() -> None:
    os.execv(find_adc(), ["adc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
