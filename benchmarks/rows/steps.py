"""A training step: forward, loss, backward, clipping and Adam, with dropout, on 8 x 50 s.

Both sides always compute in the same precision: fp32, and also bf16 where that is fast.
"""

from ..bench import CONF, our_worker, peer_worker
from ..hardware import has_fast_bf16
from ..table import comparison

STACKED = "model.subsampling=stack", "model.context=7"  # the input that ESPnet's encoder takes
_PLAIN = "plain `nn.Conv2d` and stock layers"


def step_line(name, ours, peer, theirs, least_ratio, note=""):
    precision = ours.facts["precision"]
    assert theirs.facts["precision"] == precision, "the two sides differ in precision"
    sizes = f"{ours.facts['parameters']:,} parameters, the peer {theirs.facts['parameters']:,}."
    note = f"ours has {sizes} {note}".rstrip()
    return comparison(f"{name}, both in {precision}", ours, peer, theirs, least_ratio, note=note)


def _what_is_left(bench, arguments):
    """In a process of its own, so that the profiler adds to no time and no peak memory."""
    [timing] = bench.race(our_worker("step", steps=1, profiled=True, **arguments), rounds=1)
    shares = ", ".join(f"{kind} {share:.0%}" for kind, share in timing.facts["shares"].items())
    return f"Our time: {shares}; the products run at {timing.facts['gflops']:.0f} GFLOP/s."


def _step(bench, name, model, peer, least_ratio, kind="stock", changes=(), peer_steps=1):
    fast = ["fp32", "bf16"] if has_fast_bf16() else ["fp32"]
    for precision in [bench.options.precision] if bench.options.precision else fast:
        same = {
            "config": CONF / f"{model}.yaml",
            "changes": [*changes, f"training.precision={precision}"],
        }
        ours, theirs = bench.race(
            our_worker("step", steps=bench.sized(3), **same),
            peer_worker("step", kind=kind, steps=bench.sized(peer_steps), **same),
        )
        yield step_line(name, ours, peer, theirs, least_ratio, _what_is_left(bench, same))


def sa_step(bench):
    return _step(bench, "sa_step", "SA", "`nn.TransformerEncoder`", 2, peer_steps=2)


def cb_stacked_step(bench):
    return _step(bench, "cb_stacked_step", "CB", "ESPnet's Conformer", 2, "espnet", STACKED, 2)


def tb_step(bench):
    return _step(bench, "tb_step", "TB", _PLAIN, 4)


def cb_step(bench):
    return _step(bench, "cb_step", "CB", _PLAIN, 4)
