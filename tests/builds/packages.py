"""The installed library works as docs/library.md says, and CPack packs the same files."""
import re

import tools
from installed import BUILD, InstalledTest


class Packages(InstalledTest):
    def test_the_manuals_program(self):
        manual = (tools.ROOT / "docs" / "library.md").read_text()
        self.put("host.c", re.search(r"```c\n(.*?)```", manual, re.S)[1])
        self.put("model.c", "double f(double x) { return x * x; }\n")
        self.put("broken.c", "\ndouble f(double x) { return y; }\n")
        self.shell(f"{tools.GCC} -Wall -Wextra -Werror host.c $(pkg-config --cflags --libs adc) "
                   "-Wl,-rpath,$(pkg-config --variable=libdir adc) -o host")
        self.assertRegex(self.shell("./host model.c 2>&1"), r"(?s)^read model.c\n.*double f_grad\(")
        self.assertRegex(self.shell("! ./host broken.c 2>&1"), r"^error on line 2: .*'y'\n$")

    def test_the_library_exports_only_its_header(self):
        header = (self.prefix / "include" / "adc" / "adc.h").read_text()
        exported = self.shell(f"nm -Dj --defined-only {next(self.prefix.rglob('libadc.so'))}")
        self.assertEqual(set(exported.split()), set(re.findall(r"(adc_\w+)\(", header)))

    def test_cmake_links_the_library_from_cplusplus(self):
        self.put("host.cc", "#include <adc/adc.h>\n#include <stdio.h>\n"
                 'int main() { printf("adc %s\\n", adc_version()); }\n')
        self.put("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\n"
                 "find_package(adc REQUIRED)\nadd_executable(host host.cc)\n"
                 "target_link_libraries(host adc::libadc)\n")
        self.shell("cmake -G Ninja -B build && cmake --build build")
        self.assertEqual(self.shell("build/host"), self.shell("adc --version"))

    def test_deb_and_tarball(self):
        self.shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -B .")
        self.shell("dpkg-deb -x adc*.deb deb && mkdir tar && tar xf adc*.tar.gz -C tar --strip 1")
        self.assertRegex(self.shell("dpkg-deb -f adc*.deb Depends"), "libclang1")
        for root in ("deb/usr", "tar"):
            names = {path.name for path in (self.work / root).rglob("*")}
            self.assertLessEqual({"libadc.so", "adc.h", "annotate.h", "adc.pc", "adcConfig.cmake",
                                  "adc.1", "_adc", "bash-completion", "cli.md", "copyright"}, names)
            self.assertIn("square_grad", self.shell(f"{root}/bin/adc grad ../square.c"))
