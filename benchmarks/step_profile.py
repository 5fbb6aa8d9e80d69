"""Where the time of a training step goes on a CPU, by torch's profiler."""

from collections import Counter

from torch.profiler import profile

_PRODUCTS = "aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm"
_STEPS = 6


def _kind(operator):
    if operator in _PRODUCTS:
        return "products"
    return "convolutions" if "convolution" in operator else "others"


def _profile(step):
    with profile(with_flops=True) as profiler:
        step()
    spent_us, flops = Counter(), Counter()
    for event in profiler.key_averages():
        spent_us[_kind(event.key)] += event.self_cpu_time_total
        flops[_kind(event.key)] += event.flops
    return spent_us, flops


def profile_steps(step):
    """Each kind of operator's share of the quickest step, and the rate of its matrix products."""
    spent_us, flops = min((_profile(step) for _ in range(_STEPS)), key=lambda p: p[0].total())
    shares = {kind: us / spent_us.total() for kind, us in spent_us.most_common()}
    return {"shares": shares, "gflops": flops["products"] / spent_us["products"] / 1e3}
