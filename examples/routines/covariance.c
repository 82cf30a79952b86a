/* a holds m columns of n observations, a leading dimension apart. Centres them in place, and leaves
 * their means in b and their covariance in c. */
// size: n=600 m=120 a=(n+5)*m b=m c=m*m
// small: n=37 m=11
typedef double real;

struct job {
    int n, m;
    real *a, *b, *c;
    real result;
};

void routine(struct job *job) {
    int n = job->n, m = job->m, lead = n + 5;
    for (int p = 0; p < m; p++) {
        real total = 0;
        for (int i = 0; i < n; i++)
            total += job->a[i + p * lead];
        job->b[p] = total / n;
        for (int i = 0; i < n; i++)
            job->a[i + p * lead] -= job->b[p];

        for (int q = 0; q <= p; q++) {
            real moment = 0;
            for (int i = 0; i < n; i++)
                moment += job->a[i + p * lead] * job->a[i + q * lead];
            job->c[p + q * m] = job->c[q + p * m] = moment / (n - 1);
        }
    }
}
