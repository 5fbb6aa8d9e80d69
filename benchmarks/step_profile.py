"""Where the time of a training step goes on a CPU, by torch's profiler."""

from collections import Counter

from torch.profiler import profile

_PRODUCTS = "aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm"
_WARM_UP_STEPS, _STEPS = 3, 3


def _kind(operator):
    if operator in _PRODUCTS:
        return "products"
    return "convolutions" if "convolution" in operator else "others"


def profile_steps(step):
    """Each kind of operator's share of the time, and the rate of the matrix products."""
    for _ in range(_WARM_UP_STEPS):
        step()
    with profile(with_flops=True) as profiler:
        for _ in range(_STEPS):
            step()
    spent_us, flops = Counter(), Counter()
    for event in profiler.key_averages():
        spent_us[_kind(event.key)] += event.self_cpu_time_total
        flops[_kind(event.key)] += event.flops
    shares = {kind: us / spent_us.total() for kind, us in spent_us.most_common()}
    return {"shares": shares, "gflops": flops["products"] / spent_us["products"] / 1e3}
