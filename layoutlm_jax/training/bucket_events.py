"""TensorBoard events for a bucket, where an object cannot be appended to."""

import io
import itertools
import logging
import queue
import threading
import time

from etils import epath
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

log = logging.getLogger(__name__)


class BucketEventWriter:
    """A thread of its own writes the new events as a new file, every so many `seconds`."""

    def __init__(self, folder: epath.Path, seconds: float = 60) -> None:
        self._folder, self._seconds = folder, seconds
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._upload_until_closed, daemon=True)
        self._thread.start()

    def add_event(self, event: Event) -> None:
        self._events.put(event)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _upload_until_closed(self) -> None:
        started, unsent = time.time(), list[Event]()
        for number in itertools.count():
            is_last = self._closed.wait(self._seconds)
            unsent += [self._events.get() for _ in range(self._events.qsize())]
            # TensorBoard reads the files in the order of their names.
            name = f"events.out.tfevents.{started:017.6f}.{number:06}"
            try:
                if unsent:
                    (self._folder / name).write_bytes(_as_file(unsent))
                unsent.clear()
            except Exception as error:  # Each kind of bucket has its own; none should end a run.
                log.warning("Could not write TensorBoard's events to %s: %s", self._folder, error)
            if is_last:
                return


def _as_file(events: list[Event]) -> bytes:
    content = io.BytesIO()
    for event in (Event(wall_time=time.time(), file_version="brain.Event:2"), *events):
        RecordWriter(content).write(event.SerializeToString())
    return content.getvalue()
