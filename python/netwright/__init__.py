"""View, edit and run neural-network graphs.

model = netwright.load("resnet50.onnx")
small = model.simplify()        # every edit is a method, returns a new version, and is verified by running it
small.save("small.onnx")
netwright.show(small)           # opens the window
"""

from netwright._engine import VERSION
from netwright.elements import Graph, Node, Value
from netwright.errors import Error
from netwright.findings import Blame, Cost, Diff, NonFinite, Order, Problem, Verification
from netwright.jobs import set_progress
from netwright.loading import load
from netwright.model import Model
from netwright.window import show

__version__: str = VERSION
__all__ = [
    "Blame",
    "Cost",
    "Diff",
    "Error",
    "Graph",
    "Model",
    "Node",
    "NonFinite",
    "Order",
    "Problem",
    "Value",
    "Verification",
    "load",
    "set_progress",
    "show",
]
