"""One version of a model, with all that can be done with it. The methods for edits are generated, in _edits.py."""

from __future__ import annotations

import copy
import html
import importlib
import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from netwright import _engine
from netwright._edits import Edits
from netwright.arguments import (
    Inputs,
    NodeLike,
    Nodes,
    Samples,
    StepWriter,
    ValueLike,
    Values,
    parameter_types,
    refuse_empty_selections,
)
from netwright.arrays import fits_tensor_object, from_datum, to_tensor_object
from netwright.elements import Graph, Node, Value
from netwright.errors import Error
from netwright.findings import Blame, Cost, Diff, NonFinite, Order, Problem, Verification
from netwright.jobs import perform
from netwright.places import PROGRAM, StrPath, TemporaryFolder, absolute, temporary_root
from netwright.run_settings import VERIFICATION_SECONDS, RunOptions, settings_for


class Model(Edits):
    """A model at one moment, from netwright.load. It never changes: each edit returns a new version.

    Versions share what an edit has not touched, so keeping an old one costs little, and is the way to undo.
    """

    def __init__(self, version: _engine.Version, name: str, folders: Iterable[TemporaryFolder] = ()) -> None:
        self._version = version
        self._first = version
        # Versions that share this share their ids.
        self._numbering = object()
        self._steps: tuple[dict[str, Any], ...] = ()
        self._folders = tuple(folders)
        self.name = name
        self.verification: Verification | None = None
        """What running the last edit has shown. It is None if there was none, or if it was made in the window."""
        self.notes: list[str] = []
        """What the last edit has changed, as sentences."""

    # Looking

    @property
    def format(self) -> str:
        """Such as "ONNX" or "TensorFlow Lite"."""
        return self._version.format

    @property
    def graph(self) -> Graph:
        """The main graph."""
        return Graph(self, self._version.main_graph)

    @property
    def functions(self) -> list[Graph]:
        return [Graph(self, number) for number in self._version.functions]

    @property
    def nodes(self) -> list[Node]:
        """Those of the main graph, in the file's order."""
        return self.graph.nodes

    @property
    def inputs(self) -> list[Value]:
        return self.graph.inputs

    @property
    def outputs(self) -> list[Value]:
        return self.graph.outputs

    @property
    def weights(self) -> list[Value]:
        return self.graph.weights

    @property
    def problems(self) -> list[Problem]:
        """What `netwright check` lists."""
        return [Problem(**(one | {"nodes": self._nodes(one["nodes"])})) for one in self._version.problems()]

    def node(self, address: NodeLike) -> Node:
        """By its name or address or, for a node of another version, the one that stands for it here."""
        return Node(self, self._version.node_at(self._address(address, Node)))

    def value(self, address: ValueLike) -> Value:
        """By its name or address or, for a value of another version, the one that stands for it here."""
        return Value(self, self._version.value_at(self._address(address, Value)))

    def select(self, query: str) -> list[Node]:
        """The nodes that match a search such as "op:Conv kernel_shape=3,3", in subgraphs and functions too."""
        return self._nodes(perform("Searching", lambda _: self._version.select(query)))

    def order(
        self,
        by: Literal["file", "priority", "depth-first", "breadth-first", "low-memory"] = "file",
        *,
        sizes: Mapping[str, int] | None = None,
    ) -> Order:
        """The nodes of the main graph in an execution order, with its `peak_bytes`. To store it, use `sort`."""
        found = perform("Sorting", lambda job: self._version.order(job, by, dict(sizes or {})))
        return Order(self._nodes(found["nodes"]), found["peak_bytes"], found["estimated"])

    def cost(self, nodes: Nodes | None = None, *, sizes: Mapping[str, int] | None = None) -> Cost:
        """Of some nodes or the whole model, with `sizes` as the numbers of its dynamic dimensions."""
        chosen = self.nodes if nodes is None else map(self.node, [nodes] if isinstance(nodes, Node | str) else nodes)
        numbers = sorted({node._id for node in chosen})
        return Cost(**perform("Counting", lambda job: self._version.cost(job, numbers, dict(sizes or {}))))

    # Editing

    def apply(
        self, recipe: StrPath | Iterable[Mapping[str, Any]], *, verify: bool | Inputs = True, draft: bool = False
    ) -> Model:
        """Makes the steps of a recipe, or of its file, all or not at all. Only the last result is checked.

        Args:
            verify: False skips running the two models. Inputs, as for `run`, are used in place of generated ones.
            draft: Takes the result as it is, even with new problems, for later edits to complete.
        """
        writer = StepWriter(self)
        if isinstance(recipe, str | os.PathLike):
            steps = _engine.read_recipe(absolute(recipe))
        else:
            steps = [writer.step(step) for step in ([recipe] if isinstance(recipe, Mapping) else recipe)]
        return self._take(steps, writer.folders, verify, draft) if steps else self

    @property
    def recipe(self) -> list[dict[str, Any]]:
        """The steps that lead here from the model that was loaded, for `apply` or `netwright edit --recipe`.

        Arrays are written out in it. A model or a target that was given as an object is a temporary file, so use
        `save_recipe` to keep such a recipe.
        """
        steps = [self._with_arrays_written_out(step) for step in self._steps]
        if steps:
            steps[0]["recipe_version"] = _engine.RECIPE_VERSION
        return steps

    def save_recipe(self, path: StrPath) -> None:
        """Writes the recipe as JSON. Arrays and models that were given as objects go into a folder beside it."""
        steps, temporary = list(self._steps), str(temporary_root())
        perform("Saving", lambda job: _engine.save_recipe(job, absolute(path), steps, temporary))

    # Running

    def run(
        self, inputs: Inputs | None = None, outputs: Values | None = None, **options: Unpack[RunOptions]
    ) -> dict[str, Any]:
        """Runs the model with ONNX Runtime, in a process of its own, and returns its outputs by name.

        Args:
            inputs: Arrays in a dict by name or Value, or in a tuple by position, or just one. With none, they are
                generated.
            outputs: Any values, in place of the model's outputs. Only what they need is run.
        """
        wanted = (
            self.outputs
            if outputs is None
            else [self.value(one) for one in ([outputs] if isinstance(outputs, Value | str) else outputs)]
        )
        settings = settings_for(self, inputs, options)
        numbers = [] if outputs is None else sorted({value._id for value in wanted})
        made = perform("Running", lambda job: _engine.run(job, self._version, settings, numbers))
        results = {number: from_datum(datum) for number, datum in made}
        return {value.address: results[value._id] for value in wanted}

    def first_nonfinite(self, inputs: Inputs | None = None, **options: Unpack[RunOptions]) -> NonFinite | None:
        """Runs the model as `run` does, and returns the node to blame for a NaN or an Inf, or None if there is none."""
        settings = settings_for(self, inputs, options)
        found = perform("Running", lambda job: _engine.first_nonfinite(job, self._version, settings))
        return None if found is None else NonFinite(self, found)

    def diff(
        self, other: Model, inputs: Inputs | None = None, *, tolerance: float = 1e-4, **options: Unpack[RunOptions]
    ) -> Diff:
        """How another model differs from this one. With inputs or a seed, both are run and their values compared."""
        settings = None if inputs is None and not options else settings_for(self, inputs, options)
        found = perform("Comparing", lambda job: _engine.diff(job, self._version, other._version, settings, tolerance))
        divergence = found["first_divergence"]
        return Diff(
            added=other._nodes(found["added"]),
            removed=self._nodes(found["removed"]),
            changed={Node(self, one["node"]): one["reasons"] for one in found["changed"]},
            notes=found["notes"],
            first_divergence=None if divergence is None else Value(self, divergence),
            summary=found["summary"],
        )

    def blame(self, other: Model, samples: Samples) -> Blame:
        """Ranks this model's layers by the error that their counterparts make, such as in its quantised version."""
        writer = StepWriter(self)
        path = writer.samples(samples)
        found = perform("Comparing", lambda job: _engine.blame(job, self._version, other._version, path))
        return Blame(
            outputs={Value(self, one["value"]): one["sqnr"] for one in found["outputs"]},
            layers={Node(self, one["node"]): one["own_sqnr"] for one in found["layers"]},
            summary=found["summary"],
        )

    # Writing

    def save(self, path: StrPath, *, weights: Literal["inline", "external"] | None = None) -> None:
        """Writes the model in its own format, whole or not at all. By default, weights are stored as they were."""
        if weights not in (None, "inline", "external"):
            raise Error(f"weights is 'inline' or 'external', not {weights!r}.")
        if Path(path).suffix.lower() == ".onnx" and not _engine.is_onnx(self._version):
            raise Error(f"This is a {self.format} model. To save it as ONNX, convert it first with to_onnx().")
        external = None if weights is None else weights == "external"
        perform("Saving", lambda job: _engine.save(job, self._version, absolute(path), external))

    def to_onnx(self) -> Model:
        """The same computation as an ONNX model, which takes every edit. Its recipe starts afresh."""
        if _engine.is_onnx(self._version):
            return self
        version = perform("Converting", lambda job: _engine.to_onnx(job, self._version))
        return Model(version, Path(self.name).stem + ".onnx", self._folders)

    def to_bytes(self) -> bytes:
        """The model as one ONNX file of under 2 GB, converted if need be, as an InferenceSession takes it."""
        folder = TemporaryFolder()
        self.to_onnx().save(folder.path / "model.onnx", weights="inline")
        return (folder.path / "model.onnx").read_bytes()

    def to_proto(self) -> Any:
        """The model as an onnx.ModelProto, for which the onnx package is needed."""
        return importlib.import_module("onnx").load_model_from_string(self.to_bytes())

    def export_pytorch(self, path: StrPath) -> None:
        """Writes the model as a PyTorch script, with its weights beside it."""
        perform("Exporting", lambda job: _engine.export_pytorch(job, self._version, absolute(path)))

    def export_weights(self, path: StrPath) -> None:
        """Writes all weights by name to a .safetensors or an .npz file."""
        perform("Exporting", lambda job: _engine.export_weights(job, self._version, absolute(path)))

    def render(self, path: StrPath, *, flat: bool = False, weights: bool = False) -> None:
        """Draws the overview or, if `flat`, every node, to an .svg, .png, .pdf or .html file.

        A web page has groups that open, search and the details of nodes. It holds the `weights` only if asked.
        """
        target = absolute(path)
        if Path(target).suffix.lower() in (".html", ".htm"):
            perform("Drawing", lambda job: _engine.write_web_page(job, self._version, self.name, target, flat, weights))
            return
        if weights:
            raise Error("Only a web page can hold weights.")
        # Images are painted with Qt, which stays in the program's own process.
        folder = TemporaryFolder()
        command = [str(PROGRAM), "render", self._file(lambda: folder), "--flat" if flat else "--overview", "-o", target]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise Error(done.stderr.strip().removeprefix("netwright: "))

    def _repr_html_(self) -> str:
        try:
            page = perform("Drawing", lambda job: _engine.notebook_view(job, self._version, self.name))
        except Error as error:
            page = f"<pre>{html.escape(repr(self))}\n{html.escape(str(error))}</pre>"
        # A notebook is JSON, which has no way to spell a name that is not UTF-8.
        return page.encode(errors="replace").decode()

    def __repr__(self) -> str:
        count = len(self._version.nodes_of(self._version.main_graph))
        status = f", last edit: {self.verification.status}" if self.verification else ""
        return f"<Model {self.name!r}: {self.format}, {count:,} node{'' if count == 1 else 's'}{status}>"

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def _nodes(self, numbers: Iterable[int]) -> list[Node]:
        return [Node(self, number) for number in numbers]

    def _address(self, given: NodeLike | ValueLike, kind: type[Node] | type[Value]) -> str:
        if not isinstance(given, str | kind):
            raise Error(f"A {kind.__name__} or its name is needed here, not {given!r}.")
        return given if isinstance(given, str) else StepWriter(self).address(given)

    def _edit(self, step: dict[str, Any], verify: bool | Inputs, draft: bool) -> Model:
        writer = StepWriter(self)
        written = writer.step(step)
        refuse_empty_selections(written)
        return self._take([written], writer.folders, verify, draft)

    def _take(
        self, steps: list[dict[str, Any]], folders: list[TemporaryFolder], verify: bool | Inputs, draft: bool
    ) -> Model:
        is_flag = verify is None or isinstance(verify, bool | np.bool_)
        settings = settings_for(self, None if is_flag else verify, {"time_limit": VERIFICATION_SECONDS})
        verifies = not is_flag or bool(verify)
        activity = str(steps[0].get("edit")) if len(steps) == 1 else "Editing"
        version, report = perform(
            activity, lambda job: _engine.apply(job, self._version, steps, settings, verifies, draft)
        )
        edited = self._followed_by(version, report["steps"], folders)
        edited.verification = Verification(report["status"], report["reason"])
        edited.notes = report["notes"]
        return edited

    def _followed_by(
        self, version: _engine.Version, steps: Iterable[dict[str, Any]], folders: Iterable[TemporaryFolder]
    ) -> Model:
        later = Model(version, self.name, (*self._folders, *folders))
        later._first = self._first
        later._numbering = self._numbering
        later._steps = (*self._steps, *steps)
        return later

    def _descends_from(self, other: Model) -> bool:
        last = len(other._steps) - 1
        return self._numbering is other._numbering and (
            last < 0 or (last < len(self._steps) and self._steps[last] is other._steps[last])
        )

    def _file(self, make_folder: Callable[[], TemporaryFolder]) -> str:
        """A file that holds this version: its own, or else a new one."""
        own = None if self._steps else _engine.current_file(self._version)
        if own is not None:
            return own
        folder = make_folder()
        version = self._version if _engine.can_be_saved(self._version) else self.to_onnx()._version
        return perform("Saving", lambda job: _engine.save_into(job, version, str(folder.path), Path(self.name).stem))

    @staticmethod
    def _with_arrays_written_out(step: dict[str, Any]) -> dict[str, Any]:
        written = copy.deepcopy(step)
        for name, held in step.items():
            is_file_of_array = parameter_types()[step["edit"]].get(name) == "Data" and isinstance(held, str)
            if is_file_of_array and Path(held).is_relative_to(temporary_root()):
                array = np.load(held)
                written[name] = to_tensor_object(array) if fits_tensor_object(array) else held
        return written
