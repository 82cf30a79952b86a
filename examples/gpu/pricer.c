// pricer.c: two option pricers, as plain C that knows nothing of derivatives or of GPUs.
#include <math.h>

static double normal_below(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

// A European call, by the formula of Black and Scholes.
double european(double spot, double strike, double rate, double volatility, double years) {
    double spread = volatility * sqrt(years);
    double above = (log(spot / strike) + rate * years) / spread + 0.5 * spread;
    return spot * normal_below(above) - strike * exp(-rate * years) * normal_below(above - spread);
}

// An American put, on a binomial tree of that many steps.
double american(int steps, double spot, double strike, double rate, double volatility,
                double years) {
    double step = years / steps, up = exp(volatility * sqrt(step)), discount = exp(-rate * step);
    double rise = (1 / discount - 1 / up) / (up - 1 / up);
    double values[steps + 1];
    for (int i = 0; i <= steps; i++)
        values[i] = fmax(strike - spot * pow(up, 2 * i - steps), 0);
    for (int level = steps - 1; level >= 0; level--) {
        double price = spot * pow(up, -level);
        for (int i = 0; i <= level; i++) {
            double held = discount * (rise * values[i + 1] + (1 - rise) * values[i]);
            values[i] = fmax(held, strike - price);
            price *= up * up;
        }
    }
    return values[0];
}
