"""What Pause and Step mean: they work the training or, while the run is rewound, its replay."""

from dataclasses import dataclass

from ufldl_gui.panels.timeline import Timeline
from ufldl_gui.state.session import Session, State
from ufldl_gui.state.view_state import ViewState


@dataclass
class Transport:
    """Sends Pause and Step to the training or to the replay."""

    session: Session
    view_state: ViewState
    timeline: Timeline

    @property
    def rewound(self) -> bool:
        at_rest = self.session.state in (State.IDLE, State.PAUSED)
        return at_rest and self.view_state.cursor is not None

    @property
    def moving(self) -> bool:
        return self.timeline.playing or self.session.state is State.RUNNING

    @property
    def can_go_on(self) -> bool:
        return not self.moving and (self.rewound or self.session.can_resume)

    def pause_or_go_on(self) -> None:
        if self.timeline.playing or self.rewound:
            self.timeline.toggle()
        elif self.session.state is State.RUNNING:
            self.session.pause()
        else:
            self.session.resume()

    def step(self) -> None:
        if self.rewound:
            self.timeline.step()
        else:
            self.session.step()
