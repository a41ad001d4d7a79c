"""What the user feels: start-up, stalls, Pause, pointing, sliding, the cost of watching, memory.

python -m tests.benchmarks.window [CASE...]

It needs a display. Each case runs in a fresh process, with settings and runs of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import median


class Desk:
    """The real window, with a timer that measures how long the event loop keeps it waiting."""

    def __init__(self, clock=time.perf_counter):
        from PySide6.QtCore import Qt, QTimer
        from PySide6.QtWidgets import QApplication

        from ufldl_gui.app import configure
        from ufldl_gui.main_window import MainWindow

        self.application = QApplication([])
        configure(self.application)
        self.window = MainWindow(Path("unsaved"))
        self.session, self.clock = self.window.session, clock
        self.stall, self._tick = 0.0, clock()
        self.window.begin([])
        self._timer = QTimer(interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._note_tick)
        self._timer.start()
        self.wait(lambda: self.window.windowHandle().isExposed())

    def _note_tick(self):
        now = self.clock()
        self.stall, self._tick = max(self.stall, now - self._tick), now

    def wait(self, condition):
        from PySide6.QtCore import QEventLoop, QTimer

        began, loop, timer = time.perf_counter(), QEventLoop(), QTimer(interval=10)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()
        return time.perf_counter() - began

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    def settle(self):
        from ufldl_gui.panels.live import LivePanel

        session, panels = self.session, self.window.findChildren(LivePanel)
        return self.wait(
            lambda: (
                session.workers.idle
                and not session.patch_loader.loading
                and all(panel.settled for panel in panels)
            )
        )

    def use(self, preset, **values):
        self.session.settings_model.use(preset, values)
        self.settle()
        self.stall = 0.0

    def train(self):
        """Seconds until the new run's first trained frame."""
        before, basis = self.session.entry, self.window.basis
        self.session.train()
        return self.wait(
            lambda: (
                self.session.entry is not before
                and basis.shown
                and basis.shown.iteration
                and basis.shown.snapshots[0] is self.session.run.snapshots[0]
            )
        )

    def watch(self):
        """Seconds from Train to the run's end, with none of this script's own timers in the way."""
        from PySide6.QtCore import QEventLoop

        loop, began = QEventLoop(), time.perf_counter()
        self._timer.stop()
        self.session.train()
        link = self.session.run_changed.connect(
            lambda: self.session.run.stop_reason and loop.quit()
        )
        loop.exec()
        self.session.disconnect(link)
        return time.perf_counter() - began

    def answer(self, gesture, panels):
        """Seconds until each of `panels` has painted what was requested after the gesture."""
        from PySide6.QtCore import QEventLoop

        self.rest(0.03)
        loop, asked, waiting = QEventLoop(), set(), set(panels)

        def request(panel):
            asked.add(panel)
            return type(panel).request(panel)

        def present(panel, result):
            type(panel).present(panel, result)
            waiting.difference_update(asked & {panel})
            if not waiting:
                loop.quit()

        for panel in panels:
            panel.request, panel.present = partial(request, panel), partial(present, panel)
        began = time.perf_counter()
        gesture()
        loop.exec()
        self.application.processEvents()
        for panel in panels:
            del panel.request, panel.present
        return time.perf_counter() - began

    def pauses(self, count):
        """The longest time until the worker has let go of a step."""
        longest = 0
        for _ in range(count):
            self.rest(0.7)
            self.session.pause()
            longest = max(longest, self.wait(lambda: self.session.workers.kernels.idle))
            self.session.resume()
        return longest


def start():
    desk = Desk()
    shown = time.time() - float(os.environ["STARTED"])
    ready = shown + desk.settle()
    print(f"window {shown:.2f} s, ready {ready:.1f} s (longest stall {desk.stall:.2f} s),", end=" ")
    print(f"first frame {desk.train():.2f} s after Train")
    return desk


def first_launch():
    os.environ["NUMBA_CACHE_DIR"] = str(Path("kernels").absolute())
    from ufldl_core.kernels.head_start import give_head_start

    give_head_start()  # as `ufldl-gui` does
    return start()


def watching():
    import ufldl_core
    from ufldl_core.runs.driver import finish

    desk = Desk()
    for preset in ("ica", "sparse", "topographic"):
        desk.use(preset)
        alone, watched, frames = [], [], []
        present = desk.window.basis.present
        desk.window.basis.present = lambda result, show=present, seen=frames: (
            seen.append(1),
            show(result),
        )
        for _ in range(5):
            training = ufldl_core.start(preset=preset)
            began = time.perf_counter()
            finish(training, "run.npz", overwrite=True)  # the command line's loop
            alone.append(time.perf_counter() - began)
            desk.rest(0.05)
            watched.append(desk.watch())
            desk.settle()
        desk.window.basis.present = present
        print(
            f"{preset}: {median(watched) / median(alone) - 1:+.0%} for watching, "
            f"{len(frames) / sum(watched):.0f} frames/s"
        )
    return desk


def exploring():
    """From a move of the pointer, a tile or the λ slider until its answer has been painted."""
    desk = Desk()
    window, random = desk.window, Random(0)
    window.navigation.reveal("picture")
    exploration, picture = window.view_state.exploration, window.picture
    gestures = {
        "pointing": (
            lambda: exploration.point_at((random.randrange(400), random.randrange(400))),
            [window.rebuild, window.code],
        ),
        "a tile": (lambda: window.view_state.select(random.randrange(64)), [picture.original]),
        "sliding": (lambda: exploration.tune(10 ** random.uniform(-1.5, 0.7)), [picture.rebuilt]),
    }
    print("median / longest, in ms")
    for preset in ("sparse", "ica", "topographic", "topographic-large", "sparse-textbook"):
        desk.use(preset, max_iterations=10**6, tolerance=0)
        desk.train()
        desk.rest(1)
        for _ in ("training", "paused"):
            figures = []
            for name, (gesture, panels) in gestures.items():
                times = [1000 * desk.answer(gesture, panels) for _ in range(10)]
                figures.append(f"{name} {median(times):.0f} / {max(times):.0f}")
            print(f"  {preset}, {desk.session.state.value.lower()}:", ", ".join(figures))
            desk.session.pause()
            desk.settle()
    return desk


def lessons():
    """The same for Tracing and Two dimensions. Without a panel to wait for, until it is painted."""
    desk, random = Desk(), Random(0)
    window = desk.window
    step, plane, timeline = window.step, window.plane, window.timeline.slider

    def slide(slider):
        slider.setValue(
            (slider.value() + random.randint(1, slider.maximum() or 1)) % (slider.maximum() + 1)
        )

    def painted(gesture):
        desk.rest(0.03)
        began = time.perf_counter()
        gesture()
        desk.application.processEvents()
        return time.perf_counter() - began

    gestures = {
        "inference": (step, partial(slide, step.inference.stage), []),
        "timeline to objective": (step, partial(slide, timeline), [window.objective]),
        "timeline to step": (step, partial(slide, timeline), [step]),
        "dragging": (plane, lambda: plane.view.turned.emit(0, random.uniform(0, 180)), []),
        "whitening": (plane, partial(slide, plane.amount), []),
        "its curve": (plane, partial(slide, plane.amount), [plane]),
    }
    print("median / longest, in ms")
    for preset in ("sparse", "ica-textbook", "sparse-textbook"):
        desk.use(preset, max_iterations=10**6, tolerance=0)
        window.navigation.reveal("basis")
        desk.train()
        for _ in ("training", "paused"):
            figures = []
            for name, (panel, gesture, waits) in gestures.items():
                window.navigation.reveal(panel.objectName())
                desk.wait(lambda panel=panel: not panel.placeholder.hint.text())
                measure = partial(desk.answer, panels=waits) if waits else painted
                times = [1000 * measure(gesture) for _ in range(5)]
                figures.append(f"{name} {median(times):.0f} / {max(times):.0f}")
            print(f"  {preset}, {desk.session.state.value.lower()}:", ", ".join(figures))
            desk.session.pause()
            desk.settle()
    return desk


def large():
    desk = Desk()
    for preset, colour in (("ica", "keep"), ("sparse", "keep"), ("topographic", "grey")):
        desk.use(preset, features=1024, patch_size=32, patches=20_000, colour=colour)
        desk.train()
        pause, run = desk.pauses(12), desk.session.run
        print(
            f"{preset}, 1,024 features of {run.shape}: Pause {pause:.3f} s, longest "
            f"stall {desk.stall:.3f} s, {run.seconds / run.iteration:.2f} s per iteration"
        )
        desk.session.remove([desk.session.entry])
    return desk


def long_history():
    import numpy as np

    desk = Desk()
    desk.use("sparse", tolerance=0, max_iterations=10**6)
    desk.train()
    desk.session.stop()
    run = desk.session.run
    history = {name: np.resize(column, 100_000) for name, column in run.history.items()}
    desk.session.show(desk.session.library.add(replace(run, history=history)))
    desk.session.resume()
    desk.wait(lambda: desk.session.run.iteration > 100_000)
    desk.stall = 0
    print(f"100,000 points: Pause {desk.pauses(10):.3f} s, longest stall {desk.stall:.3f} s")
    return desk


def _megabytes():
    import psutil

    return round(psutil.Process().memory_info().rss / 1e6)


def many_runs():
    desk, sizes = Desk(), []
    for seed in range(50):
        desk.use("ica", seed=seed)
        desk.train()
        desk.settle()
        sizes.append(_megabytes())
    print("MB after runs 10, 20, 30, 40 and 50:", sizes[9::10])
    return desk


def ten_minutes():
    desk, sizes = Desk(), []
    desk.use("sparse", tolerance=0, max_iterations=10**7, threads=1)
    desk.train()
    for _ in range(5):
        desk.rest(120)
        sizes.append(_megabytes())
    print(f"MB every two minutes: {sizes}, over {desk.session.run.iteration:,} iterations")
    return desk


CASES = {
    each.__name__: each
    for each in (
        first_launch,
        start,
        watching,
        exploring,
        lessons,
        large,
        long_history,
        many_runs,
        ten_minutes,
    )
}

if __name__ == "__main__":
    if "STARTED" in os.environ:
        CASES[sys.argv[1]]().window.close()
    else:
        for name in sys.argv[1:] or CASES:
            print(f"{name}:", end=" ", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                own = {"STARTED": str(time.time()), "XDG_CONFIG_HOME": folder}
                script = Path(__file__).absolute()
                subprocess.run(
                    [sys.executable, "-P", script, name],
                    cwd=folder,
                    env=os.environ | own,
                    check=True,
                )
