"""--signature, as docs/signature.md defines it."""

import json

from cli import CliTest

ROD = """enum { DIM = 3 };
typedef struct { int n; double kappa, *work; } Rod;
double loss(Rod *rod, const float *u, double *y) {
    for (int i = 0; i < DIM * rod->n; i++) y[i] = rod->kappa * u[i];
    return y[0] * y[1];
}
"""
ROLES = [
    "--wrt",
    "u,rod->kappa",
    "--out",
    "y",
    "--size",
    "u[DIM * rod->n]",
    "--size",
    "y[DIM * rod->n]",
]


def roles_of(function):
    return [(one["name"], one["role"], one.get("of")) for one in function["parameters"]]


class Signatures(CliTest):
    def signature(self, command, *options):
        self.write("rod.c", ROD)
        words = [command, "rod.c", *options]
        self.assertEqual(self.succeeds(*words, "--signature", "rod.json"), self.succeeds(*words))
        return json.loads(self.read("rod.json"))

    def test_roles_types_and_sizes(self):
        signature = self.signature("vjp", *ROLES)
        (function,), source = signature["functions"], signature["sources"]["loss"]
        self.assertEqual((signature["version"], function["name"]), (1, "loss_vjp"))
        self.assertEqual(
            roles_of(function),
            [
                ("rod", "primal", "rod"),
                ("d_kappa", "shadow", "rod.kappa"),
                ("u", "primal", "u"),
                ("d_u", "shadow", "u"),
                ("y", "primal", "y"),
                ("d_y", "shadow", "y"),
                ("d_return", "shadow", "return"),
            ],
        )
        self.assertEqual(
            [one.get("preset") for one in function["parameters"][3::2]], ["zero", "seed"]
        )
        self.assertEqual(
            (function["inputs"], function["outputs"]), (["u", "rod.kappa"], ["return", "y"])
        )
        self.assertEqual(
            function["parameters"][2]["type"]["element"],
            {"c": "const float", "kind": "float", "const": True, "bytes": 4},
        )
        rod = signature["structs"][function["parameters"][0]["type"]["element"]["struct"]]
        self.assertEqual(
            [(one["name"], one["offset"]) for one in rod["members"]],
            [("n", 0), ("kappa", 8), ("work", 16)],
        )
        self.assertEqual(source["sizes"]["u"]["c"], "DIM * rod->n")
        self.assertRegex(
            json.dumps(source["sizes"]["u"]["formula"]), r'"mul", (3, "rod.n"|"rod.n", 3)'
        )
        self.assertEqual(
            {one["path"]: one["writes"] for one in source["accesses"]},
            {"rod": False, "u": False, "y": True},
        )

    def test_derivatives_of_several_functions(self):
        forward, reverse, free = self.signature("vjp", "--split", *ROLES)["functions"]
        self.assertEqual(
            [roles_of(one)[place][1] for one, place in ((forward, -1), (reverse, 0), (free, 0))],
            ["tape"] * 3,
        )
        pattern, values, free = self.signature("hessian", "--sparse", "csr", *ROLES)["functions"]
        self.assertEqual(
            [role for _, role, _ in roles_of(values)[3:]], ["weight", "weight", "pattern", "matrix"]
        )
        self.assertEqual(pattern["result"], free["parameters"][0]["type"])

    def test_refusals(self):
        self.fails(
            2, "--signature does not apply to 'batch'", "batch", "square.c", "--signature", "s"
        )
        self.fails(2, "would overwrite the input", "grad", "square.c", "--signature", "square.c")
        self.fails(2, "name the same file", "grad", "square.c", "--signature", "s", "-o", "s")
        self.fails(
            1, "only to --target c", "grad", "square.c", "--signature", "s", "--target", "cuda"
        )
