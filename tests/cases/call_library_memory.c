/* Later calls change memory that a library handed out or kept, after it has chosen the inputs. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <string.h>
#include <time.h>

double f(const double *x) {
    double result = 1;
    for (int day = 0; day < 3 + (x[0] > 1); day++) {
        const struct tm *date = gmtime(&(time_t){86400L * day});
        for (int i = 0; i < x[1] * 3; i++)
            result = result * x[date->tm_mday] + 1;
    }
    char digits[] = "01,23,45";
    strtok(digits, ",");
    for (int i = 0; i < 7 + (x[0] > 1); i++)
        result = result * x[digits[i] % 6] + 1;
    return strtok(NULL, ",") ? result : 0;
}
