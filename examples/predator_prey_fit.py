"""Fits the four rates of the ODE in predator_prey.c to noisy counts with SciPy, and plots the fit.

pip install . scipy matplotlib
python examples/predator_prey_fit.py fit.png
"""

import pathlib
import sys

import adc
import numpy
import scipy.optimize
from matplotlib.figure import Figure

SOURCE = pathlib.Path(__file__).with_name("predator_prey.c")
TRUE_RATES = [0.55, 0.028, 0.8, 0.024]
YEARS = 20

# The declarations give the sizes of the arrays.
advance_year = adc.load(SOURCE, "advance_year", out="count")
misfit = adc.load(SOURCE, "misfit", wrt="rates")


def simulate(rates, first_count):
    counts = [first_count]
    while len(counts) < YEARS:
        counts.append(advance_year(rates, list(counts[-1])))
    return numpy.array(counts)


def fit(counted, guess):
    """It varies the logarithms of the rates, which keeps them positive and alike in scale."""

    def objective(logarithms):
        rates = numpy.exp(logarithms)
        value, gradient = misfit.value_and_grad(rates, counted)
        return value, gradient * rates

    found = scipy.optimize.minimize(
        objective,
        numpy.log(guess),
        jac=True,
        method="L-BFGS-B",
        bounds=[(numpy.log(g / 2), numpy.log(g * 2)) for g in guess],
    )
    return numpy.exp(found.x)


def plot(counted, guess, rates, path):
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for species, (name, colour) in enumerate([("prey", "C0"), ("predators", "C1")]):
        axes.plot(counted[:, species], "o", color=colour, label=f"{name}, counted")
        axes.plot(simulate(guess, counted[0])[:, species], ":", color=colour, label="first guess")
        axes.plot(simulate(rates, counted[0])[:, species], color=colour, label="fit")
    axes.set(xlabel="year", ylabel="animals", xticks=range(0, YEARS, 2))
    figure.legend(loc="outside right upper")
    figure.savefig(path)


def main():
    counted = simulate(TRUE_RATES, [30, 4])
    counted[1:] *= numpy.random.default_rng(0).lognormal(sigma=0.1, size=counted[1:].shape)
    guess = [0.5, 0.02, 0.7, 0.03]
    rates = fit(counted, guess)
    print("fitted rates:", *(f"{rate:.4f}" for rate in rates))
    print("true rates:  ", *(f"{rate:.4f}" for rate in TRUE_RATES))
    plot(counted, guess, rates, sys.argv[1] if len(sys.argv) > 1 else "fit.png")


if __name__ == "__main__":
    main()
