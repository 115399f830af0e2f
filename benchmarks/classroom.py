"""Thirty sessions against a real server on loopback. Run: python -m benchmarks.classroom [SECONDS]

Each speaks Streamlit's own websocket protocol, and asks for redraws on the timer that a browser would follow.
"""

import asyncio
import random
import sys
import time
from dataclasses import replace

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.browser import Server
from grncore import example
from grncore.formats.saved import to_link

STUDENTS = 30


class Student:
    def __init__(self, socket):
        self.socket, self.page, self.widgets, self.errors = socket, "", {}, []
        self.timer, self.curves, self.done = None, 0, False

    async def run(self, query="", fragment="", **numbers):
        """Ask for a rerun and read it to its end. Return the seconds that it took."""
        began, message = time.perf_counter(), BackMsg()
        request = message.rerun_script
        request.query_string, request.page_script_hash = query, self.page
        request.fragment_id, request.is_auto_rerun = fragment, bool(fragment)
        for label, value in numbers.items():
            request.widget_states.widgets.add(id=self.widgets[label], double_value=value)
        timer, self.done, self.curves = None, False, 0
        await self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await self.socket.recv())
            kind = reply.WhichOneof("type")
            if kind == "navigation":
                self.page = reply.navigation.page_script_hash
            elif kind == "auto_rerun":
                timer = reply.auto_rerun.interval, reply.auto_rerun.fragment_id
            elif kind == "delta":
                self._look_at(reply.delta.new_element)
            elif kind == "script_finished" and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                if reply.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:  # The whole page, not a fragment.
                    self.timer = timer
                return time.perf_counter() - began

    def _look_at(self, element):
        kind = element.WhichOneof("type")
        if kind == "number_input":
            self.widgets[element.number_input.label] = element.number_input.id
        elif kind == "plotly_chart" and element.plotly_chart.id.endswith("confidence"):
            self.curves = element.plotly_chart.spec.count("toself")
        elif kind == "markdown":
            self.done |= element.markdown.body.startswith("Means of")
        elif kind == "exception" or (kind == "alert" and element.alert.format == element.alert.ERROR):
            self.errors.append(str(element))

    async def watch_until(self, ready, plain_reruns):
        while not ready():
            interval, fragment = self.timer or (0.5, "")
            await asyncio.sleep(interval)
            if random.random() < 0.2:
                plain_reruns.append(await self.run())
            else:
                await self.run(fragment=fragment)


def session(server):
    return connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", max_size=None, proxy=None, open_timeout=60)


async def open_link(server, token):
    began = time.perf_counter()
    async with session(server) as socket:
        student = Student(socket)
        await student.run(f"link={token}")
        await student.watch_until(lambda: student.curves == 4, [])
        return time.perf_counter() - began


async def work(server, number, seconds, waits, reruns):
    async with session(server) as socket:
        student, end, turn = Student(socket), time.perf_counter() + seconds, 0
        await student.run()
        while time.perf_counter() < end:
            began, turn = time.perf_counter(), turn + 1
            await student.run(Seed=1000 * turn + number, Noise=random.choice((0.002, 0.01, 0.03)))
            await student.watch_until(lambda: student.curves == 4, reruns)
            waits.append(time.perf_counter() - began)
            await student.watch_until(lambda: student.done or time.perf_counter() > end, reruns)
            await asyncio.sleep(random.uniform(0, 3))
        return student.errors


async def lesson(server, seconds):
    process, project = psutil.Process(server.process.pid), example("p53-four-unknowns")
    await open_link(server, to_link(project))
    token = to_link(project.changed(settings=replace(project.settings, seed=77)))
    opened = await asyncio.gather(*(open_link(server, token) for _ in range(STUDENTS)))
    print(f"{STUDENTS} open one link: all four curves within {max(opened):.1f} s")

    waits, reruns, memory = [], [], 0
    students = asyncio.gather(*(work(server, number, seconds, waits, reruns) for number in range(STUDENTS)))
    while not students.done():
        memory = max(memory, process.memory_info().rss)
        await asyncio.sleep(0.5)
    print(f"{len(waits)} trainings in {seconds} s, {sum(map(len, students.result()))} errors")
    print(f"all four curves: median {np.median(waits):.1f} s, longest {max(waits):.1f} s")
    print(
        f"{len(reruns)} plain reruns: median {np.median(reruns):.2f} s, "
        f"95th percentile {np.quantile(reruns, 0.95):.2f} s"
    )
    left = time.perf_counter()
    while process.cpu_percent(1) > 3:
        pass
    print(f"peak memory {memory / 2**20:.0f} MB; idle {time.perf_counter() - left:.0f} s after the last tab closed")


if __name__ == "__main__":
    with Server() as running:
        asyncio.run(lesson(running, int(sys.argv[1]) if sys.argv[1:] else 300))
