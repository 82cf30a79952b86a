"""A loaded function under PyTorch's autograd."""

import numpy
import scipy.optimize
import torch

from loaded import ROD, ROD_OPTIONS, LoadedTest, adc


def variable(value):
    return torch.tensor(value, dtype=torch.float64, requires_grad=True)


class Torch(LoadedTest):
    def test_one_number(self):
        valley = self.load_valley().torch()
        points = numpy.linspace(-1, 1, 12).reshape(3, 4)
        gradients = torch.vmap(torch.func.grad(valley), (0, None))(torch.tensor(points), 100)
        self.close(gradients.numpy(), list(map(scipy.optimize.rosen_der, points)))
        self.close(
            torch.func.hessian(valley)(torch.tensor(points[0]), 100).numpy(),
            scipy.optimize.rosen_hess(points[0]),
        )
        single = torch.tensor(points[0], dtype=torch.float32, requires_grad=True)
        valley(single, steep=torch.tensor(100.0)).backward()
        self.close(single.grad.numpy(), gradients[0].numpy(), 1e-4)
        self.raises(adc.Error, "by 'steep'.*wrt", valley(single, variable(1)).backward)
        self.raises(adc.Error, "steep > 0", valley, single, -1)

    def test_types_and_products(self):
        valley = self.load_valley().torch()
        for dtype in torch.float32, torch.bfloat16:
            value = valley(torch.zeros(3, dtype=dtype), 100)
            self.assertEqual((value.dtype, value.item()), (dtype, 2))
        self.assertEqual(torch.vmap(valley, (0, None))(torch.ones(0, 3), 1).shape, (0,))
        x, v = variable([0.1, 0.2, 0.3]), torch.tensor([1.0, -2, 3], dtype=torch.float64)
        product = torch.autograd.functional.hvp(lambda x: valley(x, 100), x, v, True)[1]
        self.close(product.detach().numpy(), scipy.optimize.rosen_hess_prod(x.tolist(), v.numpy()))
        self.raises(NotImplementedError, "third", product.sum().backward)
        for outer in torch.func.jacfwd, torch.func.jacrev:
            self.raises(NotImplementedError, "adc gives", outer(torch.func.hessian(valley)), x, 100)

    def test_a_struct_and_an_output(self):
        heat = self.load(ROD, "heat", **ROD_OPTIONS).torch()

        def call(kappa, source, u):
            return heat({"kappa": kappa, "source": source}, torch.tensor([2, 0, 1]), u)

        point = variable(0.7), variable([1, 2, 3]), variable([0.1, 0.2, 0.3])
        self.assertTrue(torch.autograd.gradcheck(call, point, check_forward_ad=True))
        self.assertTrue(torch.autograd.gradgradcheck(call, point, check_fwd_over_rev=True))
