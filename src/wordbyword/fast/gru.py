"""The twin of nn.GRU, with a backward pass written by hand because that is faster on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F


class GRU(nn.GRU):
    def forward(self, input: Any, hx: Tensor | None = None) -> Any:
        batched = isinstance(input, Tensor) and input.ndim == 3
        if not (batched and input.is_cpu and self.bias):  # packed, say, or on a GPU
            return super().forward(input, hx)
        directions = 2 if self.bidirectional else 1
        if hx is None:
            hx = input.new_zeros(self.get_expected_hidden_size(input, None))
        self.check_forward_args(input, hx, None)
        x, last = input.transpose(0, 1) if self.batch_first else input, []  # (T, B, I)
        for layer in range(self.num_layers):
            x, outputs = F.dropout(x, self.dropout, self.training) if layer else x, []
            for direction, suffix in enumerate(["", "_reverse"][:directions]):
                first = hx[layer * directions + direction]
                states = self._read(x.flip(0) if direction else x, first, f"l{layer}{suffix}")
                outputs.append(states.flip(0) if direction else states)
                last.append(states[-1])
            x = torch.cat(outputs, dim=2) if self.bidirectional else outputs[0]
        return x.transpose(0, 1) if self.batch_first else x, torch.stack(last)

    def _read(self, x: Tensor, first: Tensor, name: str) -> Tensor:
        input_weight, weight, input_bias, bias = (
            getattr(self, f"{kind}_{name}")
            for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        # The inputs' share of the gates needs no state, so one product serves every step.
        gates = F.linear(x.contiguous(), input_weight, input_bias)
        states: Tensor = _Recurrence.apply(
            gates, *(t.to(gates.dtype) for t in (first, weight, bias))
        )
        return states


class _Recurrence(torch.autograd.Function):
    """Autograd would replay some twenty operations a step; by hand the loop needs four."""

    @staticmethod
    def forward(
        ctx: Any, from_input: Tensor, first: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        steps, batch, width = len(from_input), *first.shape
        h = first.new_empty(steps + 1, batch, width)
        h[0] = first
        from_state = torch.empty_like(from_input)  # (T, B, 3D): reset, update, candidate
        ru, n = first.new_empty(steps, batch, 2 * width), torch.empty_like(h[1:])
        input_ru, input_n = from_input.split(2 * width, dim=2)
        state_ru, state_n = from_state.split(2 * width, dim=2)
        r, u = ru.chunk(2, dim=2)
        states, transposed = h.unbind(), weight.T
        for t in range(steps):
            torch.addmm(bias, states[t], transposed, out=from_state[t])
            torch.add(input_ru[t], state_ru[t], out=ru[t]).sigmoid_()
            candidate = torch.addcmul(input_n[t], r[t], state_n[t], out=n[t]).tanh_()
            torch.lerp(candidate, states[t], u[t], out=states[t + 1])
        ctx.save_for_backward(h, r, u, n, state_n, weight)
        return h[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        h, r, u, n, state_n, weight = ctx.saved_tensors
        # How each new state moves with the three sums that made it, for all steps at once.
        by_n = torch.ops.aten.tanh_backward(1 - u, n)
        by_u = torch.ops.aten.sigmoid_backward(h[:-1] - n, u)
        by_r = torch.ops.aten.sigmoid_backward(by_n * state_n, r)
        d_sums = torch.stack([by_r, by_u, by_n * r], dim=2)  # (T, B, 3, D)
        d_h, carried = torch.empty_like(n), torch.zeros_like(h[0])
        for t in reversed(range(len(n))):
            torch.add(grad[t], carried, out=d_h[t])
            d_step = d_sums[t].mul_(d_h[t, :, None]).flatten(1)
            carried = (d_step @ weight).addcmul_(d_h[t], u[t])
        flat = d_sums.view(-1, len(weight))  # (T·B, 3D)
        d_weight, d_bias = flat.T @ h[:-1].flatten(0, 1), flat.sum(0)
        torch.mul(by_n, d_h, out=d_sums[:, :, 2])  # the input's share is not gated by r
        return d_sums.flatten(2), carried, d_weight, d_bias
