from .collection import Collection as Collection, load_model as load_model
from .errors import MilStudioError as MilStudioError
from .imaging import read_photo as read_photo
from .learners import HSRMIL as HSRMIL, Bag as Bag, ConMIL as ConMIL, GraphSVM as GraphSVM, Mark as Mark, load_learner as load_learner, read_bags as read_bags, save_learner as save_learner, tune as tune

__version__: str
