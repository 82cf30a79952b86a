"""The rest of the table in hints.py."""
import pathlib
import runpy

HINTS = runpy.run_path(str(pathlib.Path(__file__).parent.parent / "hints.py"))


class AllHints(HINTS["FollowsHints"]):
    def test_rarer_hints(self):
        self.follow_all(HINTS["SLOW"])
