"""What the panels share that show a scene under the run on screen."""

from ufldl_core.runs.run import Run
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.worker import Work


class ScenePanel(LivePanel):
    """Follows training, the timeline, the scene and the λ slider. Subclasses give `work_for`."""

    without_run = ""  # what to do while there is none

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.exploration = self.view_state.exploration
        self.view_state.moved.connect(self.follow_run)
        self.exploration.turned.connect(self.answer)
        self.exploration.tuned.connect(self.answer)

    def work_for(self, run: Run, scene: Scene) -> Work:
        """As `request`, once there is a run and its scene."""
        raise NotImplementedError

    def request(self) -> Work | str:
        run = self.view_state.run
        if run is None:
            return self.without_run
        scene = self.exploration.scene_of(run)
        return scene if isinstance(scene, str) else self.work_for(run, scene)
