"""Conversions of narrow formats: which instructions each chipset gets, and the codes they give.

CUDA's conversions also run on a host. AMD's do not, so there the software stands in for them, which
tests what adc builds around them.
"""
import re

import gpus
import tools

MODEL = "float scale(float x, float y) { return x * y; }\n"

# Compares device_* with host_* on every float that has few bits, and on its neighbours.
COMPARE = r"""
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

template <typename Real, typename Code, typename Pack>
static int compare(const char *name, Pack device_pack, void host_pack(size_t, const Real *, Code *),
                   void device_unpack(size_t, const Code *, Real *),
                   void host_unpack(size_t, const Code *, Real *)) {
    for (uint32_t top = 0; top < 1 << 20; top += top % 64 == 2 ? 30 : top % 64 == 32 ? 32 : 1) {
        uint32_t bits = top << 12;
        float middle;
        memcpy(&middle, &bits, sizeof middle);
        Real x[3] = {middle, nextafter((Real)middle, (Real)INFINITY),
                     nextafter((Real)middle, (Real)0)};
        Real got[3], want[3];
        Code device[3], host[3];
        device_pack(3, x, device);
        host_pack(3, x, host);
        device_unpack(3, device, got);
        host_unpack(3, host, want);
        for (int i = 0; i < 3; i++) {
            if ((isnan(got[i]) && isnan(want[i])) || (device[i] == host[i] && got[i] == want[i]))
                continue;
            printf("%s of %a is %a, not %a\n", name, x[i], got[i], want[i]);
            return 1;
        }
    }
    return 0;
}
#define COMPARE(name, pack) \
    compare(#name, device_##name##_##pack, host_##name##_##pack, device_##name##_unpack, \
            host_##name##_unpack)
"""

DEVICE_MAIN = r"""
#include "check.h"
#include "device.h"
#include "host.h"
#include "kernel.h"

int main(void) {
    enum { COUNT = 4000 };
    static float x[COUNT], y[COUNT], got[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = ldexpf(1 + (float)(i % 37) / 32, i % 23 - 12), y[i] = (float)(i % 7 - 3) / 1.7f;
    void *stream = open_device(), *result = upload(stream, NULL, sizeof got);
    require_success(scale_truncate_batch(COUNT, upload(stream, x, sizeof x),
                                         upload(stream, y, sizeof y), result, NULL, stream));
    download(stream, got, result, sizeof got);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(got[i], scale_truncate(x[i], y[i]));
}
"""


class NarrowFormats(gpus.GpuTest):
    def arrays(self, name, arch, *words):
        return self.succeeds("truncate", "--arrays", "--to", name, "--arch", arch, "--verify",
                             *words)

    def assemble(self, source, arch):
        self.write("narrow.hip", source)
        return tools.run(*gpus.hip_command(arch), "-O1", "-S", "narrow.hip", "-o", "-",
                         cwd=self.folder)

    def instructions(self, source, arch):
        result = self.assemble(source, arch)
        self.assertEqual(result.returncode, 0, result.stderr)
        return set(re.findall(r"v_cvt_(\w*(?:fp8|bf8|fp4|pkrtz|bf16)\w*?)(?:_e32|_e64|_sdwa)?\s",
                              result.stdout))

    def test_fp8_instructions_are_only_for_a_chipset_s_own_formats(self):
        self.require("hip")
        for name, arch, wanted in (("e4m3fnuz", "gfx942", {"pk_fp8_f32", "f32_fp8"}),
                                   ("e5m2fnuz", "gfx942", {"pk_bf8_f32", "f32_bf8"}),
                                   ("e4m3fn", "gfx1200", {"pk_fp8_f32", "f32_fp8"}),
                                   ("e4m3fn", "gfx942", set()),
                                   ("e4m3fnuz", "gfx90a", set()),
                                   ("f16", "gfx90a", {"pkrtz_f16_f32"})):
            with self.subTest(name=name, arch=arch):
                self.assertEqual(self.instructions(self.arrays(name, arch, "--saturate"), arch),
                                 wanted)
        for name, arch in (("e4m3fnuz", "gfx950"), ("e5m2fnuz", "gfx1200"), ("e5m2", "gfx90a")):
            self.assertNotIn("__builtin_amdgcn_cvt", self.arrays(name, arch))

    def test_gfx950_scales_as_it_converts(self):
        self.require("hip")
        if self.assemble("", "gfx950").returncode != 0:
            self.skipTest("gfx950 needs Clang 20 or later")
        source = "".join(re.sub(r"adc_(bit_cast|clampf)", rf"\g<0>_{name}",
                                self.arrays(name, "gfx950"))
                         for name in ("e4m3fn", "e5m2", "e2m1fn", "bf16"))
        scaled = {f"scalef32_pk_{pair}" for kind in ("fp8", "bf8", "fp4")
                  for pair in (f"{kind}_f32", f"f32_{kind}")}
        self.assertEqual(self.instructions(source, "gfx950"),
                         scaled | {"pk_fp8_f32", "f32_fp8", "pk_bf8_f32", "f32_bf8", "pk_bf16_f32"})

    def test_output_for_one_format_of_fp8_does_not_compile_into_the_other(self):
        self.require("hip")
        for name, made_for, other in (("e4m3fnuz", "gfx942", "gfx1200"),
                                      ("e5m2", "gfx950", "gfx942")):
            result = self.assemble(self.arrays(name, made_for), other)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(f"adc wrote this {name} conversion for {made_for}", result.stderr)

    def test_a_truncated_function_uses_the_instructions_too(self):
        self.require("hip")
        self.write("scale.c", MODEL.replace("float", "double"))
        source = self.succeeds("truncate", "scale.c", "--to", "e4m3fnuz", "--arch", "gfx942")
        self.assertIn("pk_fp8_f32", self.instructions(source, "gfx942"))

    def test_cuda_has_its_own_instruction(self):
        self.require("cuda")
        self.write("narrow.cu", self.arrays("e4m3fn", "sm_90"))
        gpus.nvcc("-ptx", "-rdc=true", "narrow.cu", cwd=self.folder)
        self.assertIn("cvt.rn.satfinite.e4m3x2.f32", self.read("narrow.ptx"))

    def compare_on_host(self, variants, arch, prelude, *flags):
        """Runs device code as the host's C++, and compares it with adc's C."""
        parts, checks = [], []
        for i, (name, pack, *words) in enumerate(variants):
            self.succeeds("truncate", "--arrays", "--to", name, "--name", f"host_{i}", *words,
                          "-o", f"host_{i}.c", "--header", f"host_{i}.h")
            source = self.arrays(name, arch, "--name", f"device_{i}", *words)
            source = re.sub(r'^#include.*|^extern "C" __device__ \w+ __.*|extern "C" ', "", source,
                            flags=re.M)
            parts.append(f'#include "host_{i}.h"\nnamespace n{i} {{\n{source}}}\n'
                         f"using namespace n{i};\n")
            checks.append(f"COMPARE({i}, {pack})")
        self.write("main.cc", COMPARE + prelude + "".join(parts)
                   + f"int main() {{ return {' + '.join(checks)}; }}\n")
        tools.must_run(tools.GCC, "-c", *(f"host_{i}.c" for i in range(len(variants))),
                       cwd=self.folder)
        tools.must_run(tools.GXX, *flags, "main.cc", *self.folder.glob("*.o"), "-o", "program",
                       cwd=self.folder)
        self.assertEqual(gpus.run(self.folder), "")

    def test_cuda_s_conversions_give_the_codes_of_the_software(self):
        self.require("cuda")
        prelude = """#include <cuda_bf16.h>
            #include <cuda_fp8.h>
            #define __nv_fabsf fabsf
            #define __nv_fminf fminf
            #define __nv_fmaxf fmaxf
            #define __nv_finitef isfinite
            """
        self.compare_on_host([("e4m3fn", "pack"), ("e5m2", "pack"),
                              ("e4m3fn", "pack", "--saturate"),
                              ("e5m2", "pack", "--saturate", "--from", "f64"),
                              ("f16", "pack", "--from", "f64"), ("f16", "pack_toward_zero"),
                              ("bf16", "pack", "--saturate", "--from", "f64")],
                             "sm_90", prelude, "-isystem", gpus.cuda_path("include"))

    def test_the_clamp_around_amd_s_conversions(self):
        self.succeeds("truncate", "--arrays", "--to", "e4m3fnuz", "--name", "chip", "-o", "chip.c",
                      "--header", "chip.h")
        tools.must_run(tools.GCC, "-c", "chip.c", cwd=self.folder)
        prelude = """#include "chip.h"
            #define __global__
            #define __device__
            #define __ocml_fmin_f32 fminf
            #define __ocml_fmax_f32 fmaxf
            #define __ocml_isfinite_f32 isfinite
            static int __builtin_amdgcn_cvt_pk_fp8_f32(float x, float y, int, bool) {
                float pair[2] = {x, y};
                uint8_t codes[2];
                chip_pack(2, pair, codes);
                return codes[0] | codes[1] << 8;
            }
            static float __builtin_amdgcn_cvt_f32_fp8(uint8_t code, int) {
                float x;
                chip_unpack(1, &code, &x);
                return x;
            }
            """
        self.compare_on_host([("e4m3fnuz", "pack", "--saturate"),
                              ("e4m3fnuz", "pack", "--from", "f64")],
                             "gfx942", prelude)

    def check_products(self, target, name):
        source = "kernel" + gpus.EXTENSIONS[target]
        self.write("scale.c", MODEL)
        self.write("main.c", DEVICE_MAIN)
        self.succeeds("truncate", "scale.c", "--to", name, "--saturate", "-o", "host.c",
                      "--header", "host.h")
        self.succeeds("batch", "host.c", "--target", target, "-o", source, "--header", "kernel.h")
        self.run_on(target, ["main.c", "host.c"], [source], name)

    def test_opencl_rounds_in_software(self):
        self.check_products("opencl", "e4m3fn")

    def test_cuda_rounds_as_the_cpu_does(self):
        for name in ["e4m3fn", "e5m2", "f16", "bf16"] if gpus.KIT or gpus.has_gpu() else ["f16"]:
            self.check_products("cuda", name)
