"""What the vendors' compilers make of intrinsics, where there is no device to run them."""
import pathlib

import gpus
import tools

HERE = pathlib.Path(__file__).parent


class Intrinsics(gpus.GpuTest):
    def assembly(self, target, *words, arch="gfx942"):
        """That of the output of one command."""
        self.require(target)
        source = "out" + gpus.EXTENSIONS[target]
        self.succeeds(*words, "--target", target, "-o", source)
        compiler = [gpus.NVCC, "-ptx"] if target == "cuda" else [*gpus.hip_command(arch), "-S", "-O2"]
        tools.must_run(*compiler, source, "-o", "out.s", cwd=self.folder)
        return (self.folder / "out.s").read_text()

    def test_hip_has_warps_of_both_sizes(self):
        for source, arch in (("warps.cu", "gfx942"), ("wavefronts.hip", "gfx942"),
                             ("wavefronts.hip", "gfx1100")):
            text = self.assembly("hip", "grad", HERE.parent / "threads" / source, "-f", "segments",
                                 "--arch", arch, arch=arch)
            self.assertIn("ds_bpermute_b32", text)
            self.assertNotIn("atomic", text)

    def test_targets_that_lack_such_warps(self):
        self.write("k.hip", "__global__ void k(float *x) {\n"
                            "x[threadIdx.x] = __shfl_xor(x[threadIdx.x], warpSize / 2); }")
        self.fails(1, r"k\.hip:2:\d+: error: OpenCL has no warps", "grad", "k.hip", "-f", "k",
                   "--target", "opencl")
        self.assertIn(", 16)", self.succeeds("lower", "k.hip", "--target", "cuda"))

    def test_cuda_fuses_no_rounded_operation(self):
        text = self.assembly("cuda", "lower", HERE / "rounded.cu")
        self.assertNotIn("fma.", text)
        self.assertIn("mul.rn.f32", text)
        self.assertIn("mul.rn.f64", text)

    def test_hip_fuses_no_rounded_operation(self):
        self.assertNotRegex(self.assembly("hip", "lower", HERE / "rounded.cu"), "v_(pk_)?(fma|mad_f|mac_f)")
