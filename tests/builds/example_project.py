"""Each build system builds examples/project with an installed adc, and only as often as needed."""
from installed import InstalledTest


class ExampleProject(InstalledTest):
    def setUp(self):
        super().setUp()
        self.copy_example()

    def test_cmake_with_ninja(self):
        self.shell("cmake -G Ninja -B build")
        self.assert_example_follows_its_header("cmake --build build", "build/springs")
        self.assertIn("0 tests failed out of 1", self.shell("ctest --test-dir build"))

    def test_cmake_with_make(self):
        self.shell("cmake -G 'Unix Makefiles' -B build")
        self.assert_example_follows_its_header("cmake --build build", "build/springs")

    def test_make(self):
        self.assert_example_follows_its_header("make -j2", "./springs")

    def test_meson(self):
        self.shell("meson setup build")
        self.assert_example_follows_its_header("ninja -C build", "build/springs")
