"""Outputs are written whole or not at all, to wherever a user would expect."""
import fcntl
import os
import resource
import signal
import stat
import subprocess
import time
import unittest

import tools
from cli import CliTest

GRAD = ("grad", "square.c")


class Outputs(CliTest):
    def setUp(self):
        super().setUp()
        self.text = self.succeeds(*GRAD)
        self.assertIn("square_grad", self.text)

    def mode(self, name):
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def test_files_and_nothing_else(self):
        self.assertEqual(self.succeeds(*GRAD, "-o", "out.c", "--header", "out.h"), "")
        self.assertEqual(self.read("out.c"), self.text)
        self.assertIn("square_grad", self.read("out.h"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.c", "out.h", "square.c"])

    def test_permissions(self):
        self.write("old.c", "old " * 10000).chmod(0o604)
        self.succeeds(*GRAD, "-o", "old.c", "--header", "new.h", preexec_fn=lambda: os.umask(0o027))
        self.assertEqual((self.mode("old.c"), self.mode("new.h")), (0o604, 0o640))
        self.assertEqual(self.read("old.c"), self.text)

    def test_links_are_followed(self):
        self.write("sub/real.c", "old")
        for link, target in (("sub/link.c", "real.c"), ("sub/dangling.c", "new.c")):
            (self.folder / link).symlink_to(target)
            self.succeeds(*GRAD, "-o", link)
            self.assertTrue((self.folder / link).is_symlink())
            self.assertEqual(self.read(f"sub/{target}"), self.text)

    def test_streams(self):
        self.assertEqual(self.succeeds(*GRAD, "-o", "-"), self.text)
        self.assertEqual(self.succeeds(*GRAD, "-o", "/dev/stdout"), self.text)
        self.assertEqual(self.succeeds(*GRAD, "-o", "/dev/null", "--header", "/dev/null"), "")

    def test_standard_output_may_append(self):
        with self.write("log", "first\n").open("a") as log:
            self.succeeds(*GRAD, "-o", "/dev/stdout", stdout=log)
        self.assertEqual(self.read("log"), "first\n" + self.text)

    def test_unwritable_paths(self):
        self.write("out.c", "precious")
        (self.folder / "loop").symlink_to("loop")
        for path, reason in (("absent/a", "No such file"), (".", "Is a directory"),
                             ("out.c/a", "Not a directory"), ("loop", "Too many levels")):
            with self.subTest(path):
                self.fails(1, f"cannot write '{path}': {reason}", *GRAD, "-o", path)
                self.fails(1, f"cannot write '{path}'", *GRAD, "-o", "out.c", "--header", path)
                self.fails(1, f"cannot write '{path}'", *GRAD, "--header", path)

    @unittest.skipIf(os.geteuid() == 0, "root may write anything")
    def test_read_only_file(self):
        self.write("out.c", "precious").chmod(0o444)
        self.fails(1, "cannot write 'out.c': Permission denied", *GRAD, "-o", "out.c")

    def test_running_out_of_room(self):
        self.write("out.c", "precious")
        self.fails(1, "cannot write 'out.c': File too large", *GRAD, "-o", "out.c",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))

    def test_interrupt_while_a_draft_waits(self):
        self.write("out.c", "precious")
        before = self.snapshot()
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))  # So the header must wait.
        for ending in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen([tools.ADC, *GRAD, "-o", "out.c", "--header", "-"], stdout=writer,
                                  cwd=self.folder,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as adc:
                while not list(self.folder.glob(".adc-*")) and adc.poll() is None:
                    time.sleep(0.01)
                adc.send_signal(ending)
                self.assertEqual(adc.wait(tools.TIMEOUT_SECONDS), -ending)
            self.assertEqual(self.snapshot(), before)

    def test_closed_standard_output(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.fails(1, "cannot write to standard output", *GRAD, "--header", "out.h", stdout=writer)
        self.fails(1, "cannot write to standard output", "--help", stdout=writer)

    def test_an_input_is_never_overwritten(self):
        (self.folder / "link.c").symlink_to("square.c")
        for words in (["-o", "square.c"], ["-o", "./link.c"], ["--header", "square.c"]):
            self.fails(2, "would overwrite the input 'square.c'", *GRAD, *words)

    def test_source_and_header_must_differ(self):
        self.fails(2, "name the same file", *GRAD, "-o", "out.c", "--header", "./out.c")
