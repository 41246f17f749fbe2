"""An open folder: its session, the scheduler of its background work, and start-up."""

from milstudio.live.additions import Additions
from milstudio.live.browsing import piles
from milstudio.live.browsing.listed import Listed, Pile, by_class
from milstudio.live.camera import watch
from milstudio.live.lecture import Lecture, Setup
from milstudio.live.opening import Opened, Opener
from milstudio.live.process import tune_process
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.search import search
from milstudio.live.session import Session, Task
from milstudio.live.start_up import compiling, is_prepared

__all__ = [
    "Additions",
    "Job",
    "Lecture",
    "Listed",
    "Opened",
    "Opener",
    "Pile",
    "Scheduler",
    "Session",
    "Setup",
    "Task",
    "by_class",
    "compiling",
    "is_prepared",
    "piles",
    "search",
    "tune_process",
    "watch",
]
