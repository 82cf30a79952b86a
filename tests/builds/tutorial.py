"""Follows docs/tutorial.md: saves each listing that names its file, and runs each command."""
import re

import tools
from installed import InstalledTest


class Tutorial(InstalledTest):
    def test_commands_print_what_is_shown(self):
        page = (tools.ROOT / "docs" / "tutorial.md").read_text()
        count = 0
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M):
            if language != "console":
                self.put(re.match(r"(?://|#) (\S+)\n", block)[1], block)
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
                printed = self.shell(f"({command}) 2>&1" + (" || true" * ("error: " in shown)))
                pattern = re.escape(shown).replace(re.escape("...\n"), "(?s:.*)")
                self.assertRegex(printed, rf"\A{pattern}\Z", command)
                count += 1
        self.assertGreater(count, 5)
