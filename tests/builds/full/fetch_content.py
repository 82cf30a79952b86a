"""A project with flags of its own builds adc from a git URL, and gets none of its tests or files."""
import shutil

import tools
from installed import InstalledTest

FETCH = """set(CMAKE_C_STANDARD 90)
set(CMAKE_UNITY_BUILD ON)
add_compile_options($<$<CONFIG:Release>:-ffast-math>)
add_compile_definitions(Context=1)
enable_testing()
include(FetchContent)
FetchContent_Declare(adc GIT_REPOSITORY "file://{}" GIT_TAG main)
FetchContent_MakeAvailable(adc)
set(CMAKE_C_STANDARD 11)
set(CMAKE_UNITY_BUILD OFF)
"""


class FetchContent(InstalledTest):
    def test_example(self):
        shutil.rmtree(self.prefix)
        origin = self.folder / "origin"
        for name in ("cmake", "include", "src", "tests"):
            shutil.copytree(tools.ROOT / name, origin / name)
        shutil.copy(tools.ROOT / "CMakeLists.txt", origin)
        self.shell(f"cd '{origin}'; git init -qb main; git add -A;"
                   "git -c user.name=adc -c user.email=adc@example.invalid commit -qm adc")
        self.copy_example()
        self.edit("CMakeLists.txt", "find_package(adc REQUIRED)\n", FETCH.format(origin))
        self.shell("cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON "
                   "-DCMAKE_C_FLAGS='-Werror -Wconversion -Wno-double-promotion' "
                   "-DADC_OPTIMIZATION=-O0")
        self.assertNotRegex(self.shell("ninja -C build -t commands adc"), "fast-math|NDEBUG|Werror")
        tools.TIMEOUT_SECONDS = 1200
        self.assert_example_follows_its_header("cmake --build build", "build/springs")
        self.assertIn("0 tests failed out of 1", self.shell("ctest --test-dir build"))
        self.shell("cmake --install build --prefix installed")
        self.assertFalse((self.work / "installed").exists())
