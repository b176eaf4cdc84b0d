"""The twin of nn.GRU, with a backward pass written by hand because that is faster on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from wordbyword.fast.layers import in_precision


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
        kinds = "weight_ih", "bias_ih", "weight_hh", "bias_hh"
        parts = [x.contiguous(), first, *(getattr(self, f"{kind}_{name}") for kind in kinds)]
        states: Tensor = _Recurrence.apply(*map(in_precision, parts))
        return states


def _linear_once(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Embeddings repeat as their tokens do. Multiply each different row only once."""
    rows = x.flatten(0, -2)
    if len(rows) >= 64:
        keys, places = rows[:, 0].unique(return_inverse=True)
        if len(keys) < 0.75 * len(rows):
            different = rows.new_empty(len(keys), rows.shape[1]).index_copy_(0, places, rows)
            if torch.equal(different.index_select(0, places), rows):
                products = F.linear(different, weight, bias).index_select(0, places)
                return products.view(*x.shape[:-1], -1)
    return F.linear(x, weight, bias)


class _Recurrence(torch.autograd.Function):
    """Autograd would replay some twenty operations a step; by hand the loop needs three."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, first: Tensor, *weights: Tensor) -> Tensor:
        (input_weight, input_bias, weight, bias), (batch, width) = weights, first.shape
        h = first.new_empty(len(x) + 1, batch, width)
        h[0] = first
        # The inputs' share of the sums needs no state, so one product serves every step.
        linear = _linear_once if torch.is_inference_mode_enabled() else F.linear
        sums = linear(x, input_weight, input_bias + F.pad(bias[:-width], (0, width)))  # (T, B, 3D)
        # Each step adds the state's share, and turns two of them into the reset and update gates.
        r, u, state_n = sums.chunk(3, dim=2)
        n, transposed = state_n.clone(), weight.T
        state_n.copy_(bias[-width:])  # the candidate keeps its two shares apart
        steps = zip(sums, sums[..., : 2 * width], r, u, state_n, n, h[:-1], h[1:])
        for sums_t, gates, r_t, u_t, state_n_t, n_t, before, after in steps:
            sums_t.addmm_(before, transposed)
            gates.sigmoid_()
            torch.lerp(n_t.addcmul_(r_t, state_n_t).tanh_(), before, u_t, out=after)
        ctx.save_for_backward(x, h, r, u, n, state_n, input_weight, weight)
        return h[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        x, h, r, u, n, state_n, input_weight, weight = ctx.saved_tensors
        # How each new state moves with the three sums that made it, for all steps at once.
        d_sums = n.new_empty(*n.shape[:2], 3, n.shape[2])  # (T, B, 3, D)
        by_r, by_u, by_state_n = d_sums.unbind(2)
        by_n = torch.ops.aten.tanh_backward(1 - u, n)
        torch.ops.aten.sigmoid_backward(h[:-1] - n, u, grad_input=by_u)
        torch.ops.aten.sigmoid_backward(by_n * state_n, r, grad_input=by_r)
        torch.mul(by_n, r, out=by_state_n)
        d_h = torch.empty_like(h)
        d_h[0], d_h[1:] = 0, grad
        steps = zip(d_sums, d_sums.flatten(2), u, d_h[:-1], d_h[1:], d_h[1:, :, None])
        for d_step, d_row, u_t, before, after, for_each_sum in reversed(list(steps)):
            d_step.mul_(for_each_sum)
            before.addmm_(d_row, weight).addcmul_(after, u_t)
        flat = d_sums.view(-1, len(weight))  # (T·B, 3D)
        d_weight, d_bias = flat.T @ h[:-1].flatten(0, 1), flat.sum(0)
        torch.mul(by_n, d_h[1:], out=by_state_n)  # the input's share is not gated by r
        d_x, d_input_weight = (flat @ input_weight).view_as(x), flat.T @ x.flatten(0, 1)
        d_input_bias = torch.cat([d_bias[: -n.shape[2]], by_state_n.sum((0, 1))])
        return d_x, d_h[0], d_input_weight, d_input_bias, d_weight, d_bias
