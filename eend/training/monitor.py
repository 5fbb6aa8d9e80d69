"""How a training is going: a bar on a terminal, plain lines in a log, and TensorBoard."""

import logging
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tqdm import tqdm

logger = logging.getLogger(__name__)

_LINE_EVERY_S = 30.0


class Monitor:
    def __init__(self, directory: Path, step: int, total_steps: int) -> None:
        self._events = EventFileWriter(str(directory / "tensorboard"))
        self._bar = tqdm(total=total_steps, initial=step, unit="step", disable=None)
        self._total_steps = total_steps
        self._last_line_s = time.monotonic()

    def steps(
        self, step: int, loss: float, rate: float, hours_per_s: float, waiting: float
    ) -> None:
        speed = f"{hours_per_s:.3g} h of audio/s, {waiting:.0%} waiting for data"
        figures = {
            "loss": loss,
            "learning_rate": rate,
            "hours_per_second": hours_per_s,
            "waiting_for_data": waiting,
        }
        self._scalars(step, {f"step/{name}": value for name, value in figures.items()})
        self._bar.set_postfix_str(f"loss {loss:.4f}, {speed}", refresh=False)
        self._bar.update(step - self._bar.n)
        first = step <= 50
        if self._bar.disable and (first or time.monotonic() - self._last_line_s > _LINE_EVERY_S):
            self._last_line_s = time.monotonic()
            logger.info(
                "step %d/%d: loss %.4f, rate %.2e, %s", step, self._total_steps, loss, rate, speed
            )

    def epoch(self, record: dict[str, float]) -> None:
        line = f"epoch {record['epoch']}: loss {record['train_loss']:.4f}"
        if "valid_der" in record:
            line += f", validation loss {record['valid_loss']:.4f}"
            line += f" and DER {record['valid_der']:.2f}% (no collar)"
        with self._bar.external_write_mode():
            logger.info(
                "%s; %.3g h of audio in %.1f s", line, record["audio_hours"], record["seconds"]
            )
        self._scalars(int(record["step"]), {f"epoch/{key}": value for key, value in record.items()})

    def close(self) -> None:
        self._bar.close()
        self._events.close()

    def _scalars(self, step: int, values: dict[str, float]) -> None:
        summary = Summary(value=[Summary.Value(tag=k, simple_value=v) for k, v in values.items()])
        self._events.add_event(Event(wall_time=time.time(), step=step, summary=summary))
