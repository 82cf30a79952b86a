"""What adc tells a person: help, guesses at mistyped names, colour and completion."""
import os
import pty
import re
import select
import shlex
import subprocess

import tools
from cli import SQUARE, CliTest

MODEL = """double loss(int n, const double *x) { return n * x[0] * x[n - 1]; }
void step(int n, const double *x, double *y) { for (int i = 0; i < n; i++) y[i] = x[i] * x[0]; }
#include <adc/trace.h>
double noisy(AdcRandom *random, double mean) {
    return ADC_SAMPLE(adc_normal, adc_normal_logpdf, "x", random, mean, 1);
}
"""


class Guidance(CliTest):
    def commands(self):
        return re.findall(r"^  ([a-z]+)  ", self.succeeds("--help"), re.M)

    def test_each_command_has_an_example_that_runs(self):
        self.write("model.c", MODEL)
        self.assertIn("hessian", self.commands())
        for command in self.commands():
            with self.subTest(command):
                text = self.succeeds(command, "--help")
                self.assertEqual(text, self.succeeds("help", command))
                self.assertEqual("--uniform" in text.split("Example")[0], command == "batch")
                self.succeeds(*shlex.split(re.search(f"^  adc ({command} .*)", text, re.M)[1]))

    def test_guesses(self):
        self.write("m.c", "double energy(double mass, double speed) { return mass * speed; }")
        for status, guess, words in [
            (2, "jacobian", "jacobain m.c"),
            (2, "grad", "gradient m.c"),
            (2, "hessian", "Hessian --help"),
            (2, "--header", "grad m.c --haeder=m.h"),
            (2, "--wrt", "grad m.c -wrt mass"),
            (1, "energy", "grad m.c -f enrgy"),
            (1, "speed", "grad m.c --wrt sped"),
            (1, "energy", "grad m.c --rule like:enegry=energy"),
        ]:
            with self.subTest(words):
                self.fails(status, f"; did you mean '{guess}'\\?\n", *words.split())
        for words in ("frobnicate m.c", "grad m.c --frobnicate", "grad square.c --wrt y"):
            self.assertNotIn("did you mean", self.run_adc(*words.split()).stderr)

    def on_terminal(self, **variables):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([tools.ADC, "grad", "square.c", "--wrt", "y"], cwd=self.folder, check=False,
                       stderr=terminal, env={"TERM": "xterm", **variables})
        return self.read_screen(screen, r"\^.*\n").replace("\r", "")

    def test_a_long_run_shows_its_stage_only_on_a_terminal(self):
        """Each run waits for its source, which comes once the stage has been shown twice."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        runs = {}
        for name, stderr in (("piped.c", subprocess.PIPE), ("shown.c", terminal)):
            os.mkfifo(self.folder / name)
            runs[name] = subprocess.Popen([tools.ADC, "grad", name, "--wrt", "y"], cwd=self.folder,
                                          stderr=stderr, env={"TERM": "xterm", "NO_COLOR": "1"})
            self.addCleanup(runs[name].kill)
        text = self.read_screen(screen, "(?s)source.*source")
        for name in runs:
            self.write(name, SQUARE)
        text += self.read_screen(screen, "error: .*\n")
        self.assertRegex(runs["piped.c"].communicate()[1].decode(), "^piped.c:1:8: error: ")
        self.assertEqual(runs["shown.c"].wait(), 1)
        erase = re.escape("\r\033[K")
        self.assertRegex(text, rf"^({erase}adc: \d+ s: [^\r\n]*){{2,}}{erase}shown.c:1:8: error: ")
        self.assertRegex(text, r"adc: \d+ s: reading the source")
        self.assertNotRegex(text, "adc: [0-2] s")

    def read_screen(self, screen, pattern):
        text = ""
        while not re.search(pattern, text):
            self.assertTrue(select.select([screen], [], [], tools.TIMEOUT_SECONDS)[0], text)
            text += os.read(screen, 4096).decode()
        return text

    def test_colour_only_on_a_terminal(self):
        plain = self.run_adc("grad", "square.c", "--wrt", "y", env={"TERM": "xterm"}).stderr
        self.assertNotIn("\033", plain)
        coloured = self.on_terminal(NO_COLOR="")
        self.assertIn("\033[31merror:", coloured)
        self.assertEqual(re.sub("\033[^m]*m", "", coloured), plain)
        self.assertEqual(self.on_terminal(NO_COLOR="1"), plain)
        self.assertEqual(self.on_terminal(TERM="dumb"), plain)

    def test_bash_completion(self):
        self.succeeds("--describe", "bash", "-o", "adc.bash")
        script = ('. ./adc.bash; COMP_WORDS=(adc "$@"); COMP_CWORD=$#;'
                  '_adc adc "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        for typed, offered in {"jac": "jacobian", "grad sq": "square.c", "batch --un": "--uniform",
                               "grad --un": "", "jacobian --direction r": "reverse"}.items():
            result = tools.must_run("bash", "-c", script, "-", *typed.split(), cwd=self.folder)
            self.assertEqual(result.stdout.strip(), offered)

    def test_zsh_completion(self):
        self.succeeds("--describe", "zsh", "-o", "_adc")
        script = '_arguments() { print -rl -- "$@" }; words=(adc jacobian -); CURRENT=3; . ./_adc'
        specifications = tools.must_run("zsh", "-fc", script, cwd=self.folder).stdout
        self.assertRegex(specifications, r"--direction\[.*Jacobian's.*\]:.*:\(forward reverse\)\n")

    def test_manual_page(self):
        self.succeeds("--describe", "man", "-o", "adc.1")
        page = tools.must_run("groff", "-man", "-ww", "-Tascii", "-P-cbou", self.folder / "adc.1")
        self.assertEqual(page.stderr, "")
        for term in re.findall(r"^  (\S+)", self.succeeds("--help"), re.M):
            self.assertIn(term, page.stdout)
        self.fails(2, "--describe is man, bash or zsh, not 'pdf'", "--describe", "pdf")
