"""`torch.optim.Optimizer`, most of a second sooner."""

import inspect

import torch


class Optimizer(torch.optim.Optimizer):
    """These methods are wrapped to hide them from torch.compile, and the wrapper imports it."""

    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    zero_grad = inspect.unwrap(torch.optim.Optimizer.zero_grad)
    state_dict = inspect.unwrap(torch.optim.Optimizer.state_dict)
    load_state_dict = inspect.unwrap(torch.optim.Optimizer.load_state_dict)
