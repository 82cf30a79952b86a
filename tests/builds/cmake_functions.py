"""adc_add_derivative reads a source as the target's compiler does, and can stand in for it."""
import tools
from installed import InstalledTest

START = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nfind_package(adc 0.1 REQUIRED)\n"
MAIN = """#include "model_grad.h"
#include <stdio.h>
int main(void) { double d = 0; f_grad((real)1, &d); printf("%g", d); }
"""


class CMakeFunctions(InstalledTest):
    def setUp(self):
        super().setUp()
        self.put("main.c", MAIN)
        self.put("src/real.h", "#pragma once\ntypedef double real;\n")

    def test_every_way_to_give_a_flag(self):
        self.put("forced.h", "#define FORCED 32\n")
        self.put("src/model.c", """#include "real.h"
            #include <adc/annotate.h>
            #ifndef NDEBUG
            #define NDEBUG 0
            #endif
            _Static_assert(__STDC_VERSION__ == 199901 && sizeof TEXT == 4, "");
            double f(real x) { return x * (NDEBUG + LINKED + ONLY_C + LATE + OWN + FORCED); }""")
        self.put("CMakeLists.txt", START + """
            add_library(base INTERFACE)
            target_compile_definitions(base INTERFACE LINKED=2 "TEXT=\\"a b\\"")
            add_library(model src/model.c)
            adc_add_derivative(model SOURCES src/model.c)
            target_link_libraries(model PRIVATE base)
            target_compile_options(model PRIVATE $<$<COMPILE_LANGUAGE:C>:-DONLY_C=4> -fno-tree-pre
                                   "SHELL:-include \\"${PROJECT_SOURCE_DIR}/forced.h\\"")
            target_compile_definitions(model PRIVATE LATE=8)
            set_target_properties(model PROPERTIES C_STANDARD 99)
            set_source_files_properties(src/model.c PROPERTIES COMPILE_DEFINITIONS OWN=16)
            add_executable(main main.c)
            target_link_libraries(main model)
            """)
        self.shell("cmake -G 'Ninja Multi-Config' -B build")
        for configuration, slope in (("Debug", "62"), ("Release", "63")):
            self.shell(f"cmake --build build --config {configuration}")
            self.assertEqual(self.shell(f"build/{configuration}/main"), slope)
        self.edit("CMakeLists.txt", "LATE=8", "LATE=108")
        self.shell("cmake --build build --config Debug")
        self.assertEqual(self.shell("build/Debug/main"), "162")

    def test_flags_that_no_property_has(self):
        self.put("src/model.c", '#include "real.h"\n'
                 "double f(real x) { return x * (ONE + TWO + __OPTIMIZE__ + sizeof TEXT); }")
        self.put("src/CMakeLists.txt", """add_library(model model.c)
            adc_add_derivative(model SOURCES model.c)
            add_definitions(-O1)""")
        self.put("CMakeLists.txt", START + """add_definitions(-Wp,-DONE=10,-DTWO=200)
            set(CMAKE_C_FLAGS [['-DTEXT="a b"']])
            add_subdirectory(src)
            add_executable(main main.c)
            target_link_libraries(main model)""")
        for number, generator in enumerate(("Ninja", "Unix Makefiles")):
            build = f"cmake --build {number}"
            self.shell(f"cmake -G '{generator}' -B {number} -Werror=dev && {build}")
            self.assertEqual(self.shell(f"{number}/main"), "215")
            self.assert_nothing_to_do(build)
            self.edit("CMakeLists.txt", "TWO=200", "TWO=300")
            self.assertEqual(self.shell(f"{build} >&2 && {number}/main"), "315")
            self.edit("CMakeLists.txt", "TWO=300", "TWO=200")

    def test_embedding_from_another_directory(self):
        self.put("src/model.c", '#include "real.h"\n#include "model_grad.h"\nstatic int calls;\n'
                 "double f(real x) { return x * (++calls + 6); }\n")
        self.put("src/CMakeLists.txt", "adc_add_derivative(main SOURCES model.c OPTIONS --embed)\n")
        self.put("CMakeLists.txt", START + "add_executable(main main.c)\nadd_subdirectory(src)\n"
                 "target_sources(main PRIVATE src/model.c)\n")
        self.shell("cmake -G Ninja -B build && cmake --build build")
        self.assertEqual(self.shell("build/main"), "7")
        self.edit("src/model.c", "+ 6", "+ 7")
        self.shell("cmake --build build")
        self.assertEqual(self.shell("build/main"), "8")
        self.assert_nothing_to_do("cmake --build build")

    def test_paths_to_members(self):
        self.put("model.h", "typedef struct { int n; double *w, *work; struct { double m; } *b; } S;")
        self.put("model.c", """#include "model.h"
            double f(void *p) { S *s = p; s->work[0] = s->w[1] * s->b[1].m; return s->work[s->n - 2]; }""")
        self.put("main.c", """#include "model.h"
            #include "model_grad.h"
            int main(void) {
                double w[2] = {1, 3}, work[2], d_w[2] = {0}, d_m[2] = {0};
                f_grad(&(S){2, w, work, (void *)(double[]){0, 5}}, d_w, d_m);
                return d_w[1] != 5 || d_m[1] != 3;
            }""")
        self.put("CMakeLists.txt", START + """add_executable(main main.c model.c)
            set(paths --as p=S --wrt p->w,p->b[].m --scratch p->work --size "p->work[p->n > 0 ? p->n : 0]"
                      --size p->b[p->n] --size p->w[p->n])
            adc_add_derivative(main SOURCES model.c FUNCTIONS f OPTIONS ${paths})
            enable_testing()
            adc_add_check(main SOURCES model.c FUNCTIONS f OPTIONS ${paths} --set p->n=2)
            """)
        self.shell("cmake -G Ninja -B build && cmake --build build && build/main")
        self.shell("ctest --test-dir build --output-on-failure")
        self.assert_nothing_to_do("cmake --build build")

    def test_generated_inputs(self):
        self.put("first.h", "#define FIRST 3\n")
        self.put("made.in", "#define MADE 5\n")
        self.put("src/model.c", """#include "made.h"
            #include "model_grad.h"
            #include "model_jvp.h"
            #ifndef model_EXPORTS
            #error
            #endif
            double f(double x) { return FIRST * MADE * fabs(x); }
            int both(void) { double d = 0, t; f_grad(1, &d); f_jvp(1, 1, &t); return d + t; }""")
        self.put("main.c", """#include "model_grad_truncate.h"
            #include <adc/trace.h>
            int both(void);
            int main(void) {
                double d = 0;
                f_grad_truncate(1, &d);
                return d != 16 || both() != 30;
            }""")
        self.put("CMakeLists.txt", START + """set(CMAKE_INCLUDE_CURRENT_DIR ON)
            add_custom_command(OUTPUT made.h COMMAND cp "${PROJECT_SOURCE_DIR}/made.in" made.h)
            add_library(model SHARED src/model.c)
            target_precompile_headers(model PRIVATE <math.h> first.h)
            adc_add_derivative(model SOURCES src/model.c DEPENDS made.h)
            adc_add_derivative(model SOURCES src/model.c DEPENDS made.h COMMAND jvp)
            adc_add_derivative(model SOURCES model_grad.c COMMAND truncate OPTIONS --to e5m2)
            add_executable(m main.c)
            target_link_libraries(m model)
            """)
        self.shell("cmake -G Ninja -B build && cmake --build build && build/m")
        self.assert_nothing_to_do("cmake --build build")

    def test_expanding(self):
        self.put("src/slope.c", '#include "real.h"\n#include <stdio.h>\n'
                 "real __enzyme_autodiff(void *, real);\n"
                 "real f(real x) { return FACTOR * x; }\n"
                 'int main(void) { printf("%g", __enzyme_autodiff(f, 1)); }\n')
        self.put("CMakeLists.txt", START + """add_executable(slope src/slope.c)
            target_compile_definitions(slope PRIVATE FACTOR=5)
            adc_add_derivative(slope SOURCES src/slope.c COMMAND expand)
            """)
        self.shell("cmake -G Ninja -B build && cmake --build build")
        self.assertEqual(self.shell("build/slope"), "5")
        self.assert_nothing_to_do("cmake --build build")

    def test_cross_build(self):
        self.put("ekf.c", (tools.ROOT / "examples" / "ekf.c").read_text())
        self.put("CMakeLists.txt", START + """add_library(filter ekf.c)
            adc_add_derivative(filter SOURCES ekf.c COMMAND jacobian FUNCTIONS predict observe
                               OPTIONS --wrt state --out next,reading --freestanding)
            """)
        self.shell(f"cmake -G Ninja -B build -Werror=dev -DCMAKE_SYSTEM_NAME=Generic "
                   f"-DCMAKE_C_COMPILER={tools.CLANG} "
                   "'-DCMAKE_C_FLAGS=--target=arm-none-eabi -mcpu=cortex-m4' "
                   "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY "
                   f"-Dadc_DIR={next(self.prefix.rglob('adcConfig.cmake')).parent}")
        self.shell("cmake --build build")
        self.assertIn("T observe_jacobian", self.shell("nm build/libfilter.a"))

    def test_a_check_links_the_libraries_of_its_target(self):
        self.put("model/f.c", "int inches(int), late(void), outer(void), plain(void);\n"
                 "double f(double x) { return (inches(2) + late() + outer() + plain()) * x * x; }")
        self.put("model/units.c", "int dozen(void); int inches(int feet) { return dozen() * feet; }")
        self.put("model/dozen.c", "int dozen(void) { return 12; }")
        for name in ("late", "outer", "plain"):
            self.put(f"{name}.c", f"int {name}(void) {{ return 1; }}")
        self.shell("cc -c outer.c plain.c && ar rc libouter.a outer.o && ar rc libplain.a plain.o")
        self.put("model/CMakeLists.txt", """
            add_library(model f.c)
            adc_add_check(model SOURCES f.c FUNCTIONS f OPTIONS --seed 1 -- -DUNUSED)
            add_library(units units.c)
            add_library(dozen dozen.c)
            add_library(far::outer STATIC IMPORTED)
            set_target_properties(far::outer PROPERTIES
                                  IMPORTED_LOCATION "${PROJECT_SOURCE_DIR}/libouter.a")
            target_link_libraries(units PRIVATE dozen)
            target_link_libraries(dozen PRIVATE units)
            target_link_directories(model PRIVATE "${PROJECT_SOURCE_DIR}")
            target_link_libraries(model PRIVATE dozen late far::outer optimized plain debug absent)
            """)
        self.put("CMakeLists.txt", START + """enable_testing()
            add_subdirectory(model)
            add_library(late SHARED late.c)
            """)
        self.shell("cmake -G Ninja -B build -Werror=dev && cmake --build build")
        self.assertIn("f: ok", self.shell("ctest --test-dir build --no-tests=error -V"))

    def test_the_compilers_target_picks_the_branch(self):
        self.put("f.c", "double f(double x) {\n#if __aarch64__ && __OPTIMIZE__\nx *= 7;\n#endif\n"
                        "return x; }")
        self.put("CMakeLists.txt", START + "add_library(p OBJECT f.c)\n"
                                           "adc_add_derivative(p SOURCES f.c)\n")
        self.shell(f"cmake -G Ninja -B build -Werror=dev -DCMAKE_SYSTEM_NAME=Linux "
                   f"-DCMAKE_C_COMPILER={tools.CLANG} -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu "
                   "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_BUILD_TYPE=Release "
                   f"-Dadc_DIR={next(self.prefix.rglob('adcConfig.cmake')).parent}")
        self.shell("cmake --build build")
        self.put("real.h", "typedef double real;\n")
        self.put("main.c", MAIN.replace("model_grad", "build/adc_generated/p/f_grad"))
        self.assertEqual(self.shell(f"{tools.GCC} -include real.h main.c "
                                    "build/adc_generated/p/f_grad.c && ./a.out"), "7")

    def test_mistakes(self):
        for calls, message in {
            "adc_add_check(absent SOURCES a.c)": "adc_add_check: 'absent' is not a target",
            "adc_add_derivative(main)": "name the files to read after SOURCES",
            "adc_add_derivative(main a.c)": "unknown arguments: a.c",
            "adc_add_derivative(main SOURCES a.c)\n" * 2: "already has 'a_grad.c'",
        }.items():
            self.put("CMakeLists.txt", f"{START}add_executable(main main.c)\n{calls}\n")
            with self.assertRaisesRegex(tools.Failure, message):
                self.shell("cmake -G Ninja -B build")
